package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/**
 * One simulated connector in buffered mode. It takes Kafka, the operator, the clock and the crashes
 * from a {@link Simulation}, and has its own tasks and target.
 */
final class BufferedCluster {
  static final TopicPartition REPLAY = new TopicPartition(FakeKafka.REPLAY, 0);

  /** A rule of the mode that a run breaks on purpose, to show that the checks notice. */
  enum BrokenRule {
    NONE,
    DISCARD_AFTER_THROW,
    REWIND_AFTER_DISCARD,
    COMMIT_NOTHING_AFTER_FIRST_PUT
  }

  final Simulation sim;
  final BufferedSinkKind kind;
  final BufferedTarget target = new BufferedTarget();
  final List<BufferedWorkerTask> tasks = new ArrayList<>();
  final List<BufferedWorkerTask> zombies = new ArrayList<>();

  /** The Kafka clients of tasks that have ended. Their last writes may still reach the broker. */
  final List<FakeStore> deadTasksStores = new ArrayList<>();

  final Map<RecordAddress, RawRecord> sent = new LinkedHashMap<>();

  /** How often a worker has polled each record. */
  final Map<RecordAddress, Integer> polls = new HashMap<>();

  BrokenRule brokenRule = BrokenRule.NONE;
  int sinkStarts;

  /** How many outages have begun whose error does not say that it is one. */
  int doubtfulOutages;

  /** The task that is in the middle of a call, which no other step may enter. */
  BufferedWorkerTask calling;

  private int tasksStarted;

  BufferedCluster(BufferedSinkKind kind, SimulationSettings settings, Random random) {
    this.kind = kind;
    settings.ordering = Ordering.NONE;
    sim = new Simulation(settings, random);
    sim.kafka.sources.put(REPLAY, new TreeMap<>());
  }

  boolean breaks(BrokenRule rule) {
    return brokenRule == rule;
  }

  RecordAddress send(TopicPartition partition, BufferedTarget.Flaw flaw) {
    List<Header> headers = List.of(new RecordHeader("h", new byte[] {0, -1}));
    RawRecord record =
        sim.append(
            partition,
            new RecordBytes(
                Simulation.bytes("k"), Simulation.bytes("row " + sent.size()), headers));
    sent.put(record.origin(), record);
    target.flaws.put(record.origin(), flaw);
    if (sim.tracing()) {
      sim.trace("sent " + record.origin() + " " + flaw);
    }
    return record.origin();
  }

  void commit(TopicPartition partition, StateStore.Commit commit) {
    sim.kafka.commits.put(partition, commit);
    if (sim.tracing()) {
      sim.trace("commit " + partition + " " + commit);
    }
  }

  void setDowntime(BufferedTarget.Downtime downtime) {
    sim.trace("the target's downtime is " + downtime);
    target.downtime = downtime;
    doubtfulOutages +=
        downtime == BufferedTarget.Downtime.UNKNOWN || downtime == BufferedTarget.Downtime.AMBIGUOUS
            ? 1
            : 0;
  }

  BufferedWorkerTask startTask() {
    BufferedWorkerTask task = new BufferedWorkerTask(this, tasksStarted++);
    tasks.add(task);
    return task;
  }

  /**
   * Assigns each partition that has no owner to a random task, and starts a task if there is none.
   */
  void assignPartitions() {
    List<TopicPartition> free = new ArrayList<>(sim.settings.partitions);
    free.add(REPLAY);
    tasks.forEach(task -> free.removeAll(task.partitions()));
    if (!free.isEmpty() && tasks.isEmpty()) {
      startTask();
    }
    Map<BufferedWorkerTask, List<TopicPartition>> assignment = new LinkedHashMap<>();
    free.forEach(
        partition ->
            assignment
                .computeIfAbsent(
                    tasks.get(sim.random.nextInt(tasks.size())), task -> new ArrayList<>())
                .add(partition));
    assignment.forEach(this::assign);
  }

  void assign(BufferedWorkerTask task, List<TopicPartition> partitions) {
    sim.trace(task + " opens " + partitions);
    run(task, () -> task.open(partitions));
  }

  void revoke(BufferedWorkerTask task, List<TopicPartition> partitions) {
    sim.trace(task + " gives up " + partitions);
    run(task, () -> task.revoke(partitions));
  }

  void stopConnector() {
    for (BufferedWorkerTask task : List.copyOf(tasks)) {
      revoke(task, task.partitions());
      if (tasks.contains(task)) {
        run(task, task.engine::stop);
        end(task);
      }
    }
  }

  void end(BufferedWorkerTask task) {
    if (tasks.remove(task) || zombies.remove(task)) {
      sim.trace(task + " ends");
      deadTasksStores.add(task.store);
    }
  }

  /**
   * Freezes the calling task until the group has expelled it, and lets the others run meanwhile.
   */
  void freezeCallingTask(long forMs) {
    BufferedWorkerTask frozen = calling;
    if (tasks.remove(frozen)) {
      sim.trace(frozen + " freezes");
      frozen.zombie = true;
      sim.advanceClock(6_000);
      runFor(forMs);
      zombies.add(frozen);
      calling = frozen;
      sim.trace(frozen + " wakes");
    }
  }

  void iterate(BufferedWorkerTask task) {
    run(task, task::iterate);
    if (task.sink.running && tasks.contains(task)) {
      task.sink.runInBackground();
    }
  }

  private void run(BufferedWorkerTask task, Runnable call) {
    calling = task;
    try {
      call.run();
    } catch (Simulation.Crash e) {
      end(task);
    }
    sim.advanceClock(1);
  }

  /** Runs one round of a healthy cluster, as {@link Simulation#tick} does. */
  void tick() {
    deadTasksStores.forEach(store -> store.completeOneCall(true));
    deadTasksStores.clear();
    assignPartitions();
    for (BufferedWorkerTask task : List.copyOf(tasks)) {
      if (task.isPollDue()) {
        iterate(task);
      }
      if (!task.writesStalled && tasks.contains(task)) {
        task.store.completeAllCalls();
      }
    }
    if (tasks.stream().noneMatch(BufferedWorkerTask::isPollDue)) {
      sim.advanceClock(tasks.stream().mapToLong(task -> task.wakeAt - sim.now()).min().orElse(0));
    }
  }

  void runFor(long ms) {
    for (long until = sim.now() + ms; sim.now() < until; ) {
      tick();
    }
  }

  void runUntil(BooleanSupplier outcome) {
    for (long until = sim.now() + 3_600_000; !outcome.getAsBoolean(); tick()) {
      sim.require(sim.now() < until, "the condition was not met in a simulated hour");
    }
  }

  /** Whether every source record is committed by the sink or set aside, as the journal says. */
  boolean isCaughtUp() {
    return sim.settings.partitions.stream()
        .allMatch(partition -> checkpointOf(partition) >= sim.end(partition));
  }

  boolean isReplayTopicCommitted() {
    return sim.kafka.validJournal.attempts.keySet().stream()
        .allMatch(offset -> offset < checkpointOf(REPLAY));
  }

  long checkpointOf(TopicPartition partition) {
    JournalEntry.Progress progress = sim.kafka.validJournal.progress.get(partition);
    return progress == null ? -1 : progress.offset();
  }

  long rowsOf(RecordAddress origin) {
    return target.allRows().stream().filter(row -> row.record().origin().equals(origin)).count();
  }
}
