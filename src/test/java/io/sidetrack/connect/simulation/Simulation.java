package io.sidetrack.connect.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.promises.RunHistory;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * One simulated connector: its tasks, Kafka, the target database, an operator and a clock.
 *
 * <p>Everything runs on the caller's thread, and every random choice comes from {@link #random}, so
 * one seed always gives the same run. Adding, removing or reordering a use of {@link #random}
 * changes what every seed does. The clock moves only when the simulation advances it.
 *
 * <p>{@link RandomSchedule} and {@link ScriptedScheduleBase} drive a simulation. What happens is
 * recorded in {@link #history}, where the promises are checked.
 */
final class Simulation implements InstantSource {
  static final TopicPartition ORDERS = new TopicPartition("orders", 0);
  static final TopicPartition MORE_ORDERS = new TopicPartition("orders", 1);
  static final TopicPartition REFUNDS = new TopicPartition("refunds", 0);

  /** One batch that was put to a sink. */
  record Put(long time, List<RecordAddress> records) {}

  /** Ends a task in the middle of a call, as {@code kill -9} does. */
  static final class Crash extends Error {
    private static final long serialVersionUID = 1L;

    Crash() {
      super(null, null, false, false);
    }
  }

  final SimulationSettings settings;
  final Random random;
  final RunHistory history;
  final FakeKafka kafka = new FakeKafka(this);
  final FakeDatabase database = new FakeDatabase(this);
  final SimulatedOperator operator = new SimulatedOperator(this);
  final MaybeDeliveredCheck maybeDelivered = new MaybeDeliveredCheck(this);
  final List<Put> puts = new ArrayList<>();

  /** The records that a transform routes to another topic, each with that topic's name. */
  final Map<RecordAddress, String> targets = new HashMap<>();

  /** The tasks that are members of the consumer group. */
  final List<SimulatedTask> tasks = new ArrayList<>();

  /** The tasks that have lost their partitions without noticing, and are still running. */
  final List<SimulatedTask> zombies = new ArrayList<>();

  /** The Kafka clients of tasks that have ended. Their last writes may still reach the broker. */
  final List<FakeStore> deadTasksStores = new ArrayList<>();

  /** While this is true, no random fault happens. */
  boolean faultFree = true;

  boolean paused;
  long putMs = 1;
  long confirmMs;

  /** How long each put lasts on the sink's own thread, while the task goes on polling. */
  long callMs;

  /** How much longer a put lasts for each of these records. */
  final Map<RecordAddress, Long> rowMs = new HashMap<>();

  /** Whether a concurrent call meets the target as it begins, and not as it ends. */
  boolean writesAsCallBegins;

  /** How long each batch waits for the sink's task to start. */
  long startMs;

  /** Until this time, the first start of each task's sink fails. */
  long firstStartFailsUntil;

  /** Until this time, the first start of each task's sink does not return. */
  long firstStartHangsUntil;

  /** If positive, the sink takes this long to close, and writes its unconfirmed batch meanwhile. */
  long closeMs;

  /** If positive, the sink confirms its failed records, and reports them this much later. */
  long reportAfterMs;

  boolean lateReportsHaveBytes = true;

  /** The writes of sinks whose partitions changed hands before {@code close} had returned. */
  final List<Runnable> unfinishedCloses = new ArrayList<>();

  Runnable duringNextPut = () -> {};
  Runnable duringNextConversion = () -> {};
  int crashes;
  boolean hasHadZombie;

  private final boolean tracing = Boolean.getBoolean("sim.trace");
  private long now = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
  private int stepsUntilAction;
  private Runnable scheduledAction;
  private int tasksStarted;

  Simulation(SimulationSettings settings, Random random) {
    this.settings = settings;
    this.random = random;
    history = new RunHistory(settings.ordering);
    settings.partitions.forEach(partition -> kafka.sources.put(partition, new TreeMap<>()));
  }

  @Override
  public Instant instant() {
    return Instant.ofEpochMilli(now);
  }

  @Override
  public long millis() {
    return now;
  }

  long now() {
    return now;
  }

  void advanceClock(long ms) {
    now += ms;
  }

  /**
   * Returns true with a probability of 1 in {@code oneIn}, and never while {@link #faultFree} is
   * set.
   */
  boolean faultOneIn(int oneIn) {
    return !faultFree && random.nextInt(oneIn) == 0;
  }

  boolean tracing() {
    return tracing;
  }

  void trace(String line) {
    if (tracing) {
      System.out.println(now % 100_000_000 + " " + line);
    }
  }

  void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise);
    }
  }

  /**
   * Sends a record to the first partition. The sink refuses an early record until the test calls
   * {@link FakeDatabase#accept}.
   */
  RecordAddress send(String key, RecordKind kind) {
    return send(ORDERS, key, "row", kind, Long.MAX_VALUE);
  }

  RecordAddress send(
      TopicPartition partition, String key, String value, RecordKind kind, long readyAt) {
    List<Header> headers =
        List.of(new RecordHeader("h", new byte[] {0, -1}), new RecordHeader("h", (byte[]) null));
    RawRecord record = append(partition, new RecordBytes(bytes(key), bytes(value), headers));
    history.sent.put(record.origin(), record);
    database.expect(record.origin(), kind, readyAt);
    if (database.keepsPlace(record)) {
      history.inPlace.add(record.origin());
    }
    if (tracing) {
      trace("sent %s key %s value %s %s".formatted(record.origin(), key, value, kind));
    }
    return record.origin();
  }

  /**
   * Appends a record to a source partition. Now and then it leaves a gap in the offsets, as a
   * transaction marker does.
   */
  RawRecord append(TopicPartition partition, RecordBytes recordBytes) {
    long offset = end(partition) + (faultOneIn(10) ? 1 : 0);
    RawRecord record =
        new RawRecord(
            new RecordAddress(partition, offset), offset, TimestampType.CREATE_TIME, recordBytes);
    kafka.sources.get(partition).put(offset, record);
    history.inSource.add(record.origin());
    return record;
  }

  static byte[] bytes(String text) {
    return text == null ? null : text.getBytes(UTF_8);
  }

  long end(TopicPartition partition) {
    NavigableMap<Long, RawRecord> log = kafka.sources.get(partition);
    return log.isEmpty() ? 0 : log.lastKey() + 1;
  }

  void recordSinkWrite(RawRecord record, SimulatedTask by) {
    history.writes.add(new RunHistory.Write(record, by != null && by.zombie));
  }

  void commit(TopicPartition partition, StateStore.Commit commit) {
    if (commit.offset() > kafka.committed(partition)) {
      history.committed(partition, commit.offset());
    }
    kafka.commits.put(partition, commit);
    if (tracing) {
      trace("commit " + partition + " " + commit);
    }
  }

  /** Starts a task with no partitions. */
  SimulatedTask startTask() {
    SimulatedTask task = new SimulatedTask(this, tasksStarted++);
    tasks.add(task);
    return task;
  }

  /**
   * Assigns each partition that has no owner to a random task, and starts a task if there is none.
   */
  void assignPartitions() {
    for (TopicPartition partition : settings.partitions) {
      if (tasks.stream().noneMatch(task -> task.has(partition))) {
        SimulatedTask task =
            tasks.isEmpty() ? startTask() : tasks.get(random.nextInt(tasks.size()));
        trace(task + " opens " + partition);
        task.open(partition);
      }
    }
  }

  void revoke(SimulatedTask task, List<TopicPartition> partitions) {
    trace(task + " gives up " + partitions);
    run(task, () -> task.revoke(partitions));
  }

  /** Stops the connector, as its REST API does. */
  void stopConnector() {
    for (SimulatedTask task : List.copyOf(tasks)) {
      revoke(task, task.partitions());
      if (tasks.contains(task)) {
        task.sink.lateReports.flush();
        run(task, task.delivery::stop);
        end(task);
      }
    }
  }

  void crash(SimulatedTask task) {
    trace(task + " crashes");
    crashes++;
    end(task);
  }

  private void end(SimulatedTask task) {
    if (tasks.remove(task) || zombies.remove(task)) {
      task.sink.kill();
      deadTasksStores.add(task.store);
    }
  }

  /**
   * Removes a task from the consumer group without telling it, as a session timeout does. The task
   * runs on as a zombie.
   */
  void expel(SimulatedTask task) {
    trace(task + " is expelled");
    tasks.remove(task);
    zombies.add(task);
    hasHadZombie = true;
    task.zombie = true;
  }

  /**
   * Schedules a crash after that many more steps, in whichever task takes the last step. Zero
   * cancels the crash. See {@link SimulatedTask#step}.
   */
  void crashAfter(int steps) {
    afterSteps(
        steps,
        () -> {
          throw new Crash();
        });
  }

  /**
   * Schedules an action after that many more steps. It runs in the middle of the call of whichever
   * task takes the last step.
   */
  void afterSteps(int steps, Runnable action) {
    stepsUntilAction = steps;
    scheduledAction = action;
  }

  void countStep() {
    if (stepsUntilAction > 0 && --stepsUntilAction == 0) {
      scheduledAction.run();
    }
  }

  void iterate(SimulatedTask task) {
    run(task, task::iterate);
  }

  private void run(SimulatedTask task, Runnable call) {
    try {
      call.run();
    } catch (Crash e) {
      crash(task);
    } catch (ConnectException e) {
      history.taskFailures.add(e);
      end(task);
    }
    advanceClock(1);
  }

  /**
   * Runs one round of a healthy cluster: every task that is due polls once, and its calls to Kafka
   * complete. If every task then sleeps, the clock jumps to the first wake-up.
   */
  void tick() {
    deadTasksStores.forEach(store -> store.completeOneCall(true));
    deadTasksStores.clear();
    assignPartitions();
    for (SimulatedTask task : List.copyOf(tasks)) {
      if (task.isPollDue()) {
        iterate(task);
      }
      if (!task.writesStalled && tasks.contains(task)) {
        task.store.completeAllCalls();
      }
    }
    if (tasks.stream().noneMatch(SimulatedTask::isPollDue)) {
      now = tasks.stream().mapToLong(task -> task.wakeAt).min().orElse(now);
    }
  }

  void runFor(long ms) {
    for (long until = now + ms; now < until; ) {
      tick();
    }
  }

  void runUntil(BooleanSupplier outcome) {
    for (long until = now + 300_000; !outcome.getAsBoolean(); tick()) {
      require(now < until, "the condition was not met in five simulated minutes");
    }
  }
}
