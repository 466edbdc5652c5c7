package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * One task's converters and sink. It fails the test if its subtasks have batches at the same time
 * that must not be in the sink together.
 */
final class FakeSink implements SinkAdapter<RawRecord> {
  final LateReports lateReports;
  boolean hasStarted;
  int firstStartRetries;

  private final Simulation sim;
  private final FakeDatabase database;
  private final List<FakeSubtask> subtasks;

  /** The subtask that has been given each key. */
  private final Map<ByteBuffer, FakeSubtask> keys = new HashMap<>();

  FakeSink(Simulation sim, SimulatedTask task) {
    this.sim = sim;
    this.database = sim.database;
    this.lateReports = new LateReports(sim);
    subtasks =
        Stream.generate(() -> new FakeSubtask(sim, task, this))
            .limit(sim.settings.concurrency)
            .toList();
  }

  @Override
  public FirstStart pollFirstStart() {
    sim.require(!sim.paused, "a paused connector called its sink");
    if (sim.now() < sim.firstStartHangsUntil || hasHabitOneIn(SinkHabit.HANGING_START, 3)) {
      return new Starting(FakeDatabase.NOT_STARTED);
    } else if (sim.now() < sim.firstStartFailsUntil || hasHabitOneIn(SinkHabit.HANGING_START, 3)) {
      return new StartFailed(FakeDatabase.WRONG_PASSWORD);
    }
    hasStarted = true;
    return new Started();
  }

  @Override
  public void retryFirstStart() {
    firstStartRetries++;
  }

  @Override
  public Prepared<RawRecord> convertAndTransform(RawRecord record) {
    Runnable meanwhile = sim.duringNextConversion;
    sim.duringNextConversion = () -> {};
    meanwhile.run();
    ClassifiedError error = database.conversionError(record);
    if (error != null) {
      database.recordFailedAlone(record, error);
      return new Refused<>(error, false);
    }
    if (database.kindOf(record) == RecordKind.FILTERED) {
      sim.history.givenUp(record.origin());
      return new Filtered<>();
    }
    return new Ready<>(record, keepsPlace(record), false);
  }

  boolean keepsPlace(RawRecord record) {
    return database.keepsPlace(record) && sim.settings.sabotage != Sabotage.NOTHING_IN_PLACE;
  }

  @Override
  public Placement placementOf(RawRecord record) {
    if (database.conversionError(record) != null) {
      return Placement.UNKNOWN;
    }
    return keepsPlace(record) ? Placement.IN_PLACE : Placement.BY_KEY;
  }

  @Override
  public String sinkTopicOf(RawRecord record) {
    return sim.targets.getOrDefault(record.origin(), record.origin().topic());
  }

  @Override
  public Operation operationOf(RawRecord record) {
    return record.bytes().value() == null ? Operation.TOMBSTONE : Operation.WRITE;
  }

  @Override
  public List<FakeSubtask> subtasks() {
    return subtasks;
  }

  @Override
  public void awaitAnyCall(long timeoutMs) {
    long untilFirstEnd = subtasks.stream().mapToLong(FakeSubtask::callMsLeft).min().orElseThrow();
    sim.advanceClock(Math.min(timeoutMs, untilFirstEnd));
  }

  @Override
  public List<LateReport> takeLateReports() {
    return lateReports.takeDue();
  }

  boolean hasHabitOneIn(SinkHabit habit, int oneIn) {
    return sim.settings.habits.contains(habit) && sim.faultOneIn(oneIn);
  }

  /** Checks a new batch against those that the other subtasks have, or have had. */
  void checkBesideOthers(FakeSubtask subtask, List<RawRecord> batch) {
    for (RawRecord record : batch) {
      byte[] key = record.bytes().key();
      sim.require(
          key == null || keys.computeIfAbsent(ByteBuffer.wrap(key), same -> subtask) == subtask,
          "a key went to two subtasks");
    }
    boolean inPlace = batch.stream().anyMatch(this::keepsPlace);
    for (FakeSubtask other : subtasks) {
      sim.require(
          other == subtask || !((inPlace && other.mayStillWrite()) || other.isPuttingInPlace()),
          "a record that keeps its place was not alone in the sink");
    }
  }

  /** How many subtasks have a call under way. */
  long callsUnderWay() {
    return subtasks.stream().filter(FakeSubtask::isInCall).count();
  }

  /** Whether the sink has said for a while that a call is blocked, so that a hold must show. */
  boolean hasBeenBlocked() {
    return subtasks.stream().anyMatch(FakeSubtask::hasBeenBlocked);
  }

  /** Ends the calls that are under way, as when another session lets go of a row lock. */
  void unblock() {
    subtasks.forEach(FakeSubtask::unblock);
  }

  /** Notes that the consumer has gone back in the partition, so that delivery drops its batches. */
  void noteConsumerReset(TopicPartition partition) {
    subtasks.forEach(subtask -> subtask.noteConsumerReset(partition));
  }

  /**
   * Closes the partitions as the real adapter does: it waits for the calls that are under way, and
   * drops each batch that has records of them. The sink may write such a batch before it has
   * closed.
   */
  void close(List<TopicPartition> partitions) {
    subtasks.forEach(FakeSubtask::awaitCall);
    boolean flushes = sim.closeMs > 0 || hasHabitOneIn(SinkHabit.FLUSH_IN_CLOSE, 1);
    if (flushes) {
      sim.advanceClock(
          sim.faultFree ? sim.closeMs : SimulationSettings.pick(sim.random, 10, 25_000));
    }
    if (sim.faultFree || sim.random.nextBoolean()) {
      lateReports.flush();
    }
    subtasks.forEach(subtask -> subtask.close(partitions, flushes));
  }

  /** Ends with the task's process. */
  void kill() {
    subtasks.forEach(FakeSubtask::kill);
  }
}
