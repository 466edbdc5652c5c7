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

/** A connector's tasks and all that surrounds them, on one thread and one seeded clock. */
final class Simulation implements InstantSource {
  static final TopicPartition ORDERS = new TopicPartition("orders", 0);
  static final TopicPartition REFUNDS = new TopicPartition("refunds", 0);

  /** One window that a sink was given. */
  record Put(long time, List<RecordAddress> records) {}

  /** Ends a task in the middle of a call, as {@code kill -9} does. */
  private static final class Crash extends Error {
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
  final List<Put> puts = new ArrayList<>();

  /** The topics that a transform gives some records in place of their own. */
  final Map<RecordAddress, String> targets = new HashMap<>();

  /** The group's members. */
  final List<SimulatedTask> tasks = new ArrayList<>();

  /** The tasks that have lost their partitions and run on. */
  final List<SimulatedTask> zombies = new ArrayList<>();

  /** The clients of dead tasks, whose last writes may still arrive. */
  final List<FakeStore> deadTasksStores = new ArrayList<>();

  /** Whether nothing goes wrong by chance. */
  boolean faultFree = true;

  boolean paused;
  long putMs = 1;
  long confirmMs;
  Runnable duringNextPut = () -> {};
  Runnable duringNextConversion = () -> {};
  int crashes;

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

  /** True once in so many times, and never while it is calm. */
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

  /** Sends a record to the first partition. One that is early stays so until it is accepted. */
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

  /** Now and then an offset is skipped, as for a transaction marker. */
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

  /** Gives each partition that has no owner to a member, starting one if there is none. */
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
      deadTasksStores.add(task.store);
    }
  }

  /** The group gives up on a task that has not noticed. */
  void expel(SimulatedTask task) {
    trace(task + " is expelled");
    tasks.remove(task);
    zombies.add(task);
    task.zombie = true;
  }

  /** Whichever task takes that many more steps dies at the last. */
  void crashAfter(int steps) {
    afterSteps(
        steps,
        () -> {
          throw new Crash();
        });
  }

  /** Runs the action in the middle of whichever task takes that many more steps. */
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

  /** One moment of a healthy cluster. Time passes only when every task has asked to sleep. */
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
      require(now < until, "the outcome never came");
    }
  }
}
