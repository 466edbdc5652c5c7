package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkSubtask;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/**
 * One of the sink's tasks. It reports failures in the way of the run's {@link SinkKind}, and fails
 * the test if it is given a batch that a real sink must never get.
 */
final class FakeSubtask implements SinkSubtask<RawRecord> {
  /** How long the adapter waits for a call into the sink before it returns to the worker. */
  private static final long CALL_WAIT_MS = 200;

  private static final long GAUGE_INTERVAL_MS = 200;
  private static final int START_DEADLINE_MS = 500;

  private final Simulation sim;
  private final SimulatedTask task;
  private final FakeSink sink;
  private final FakeDatabase database;

  /** The batch that has no result yet, or an empty list. */
  private List<RawRecord> buffered = List.of();

  /** The records of the last batch that the sink has confirmed, and will report as bad. */
  private final Set<RecordAddress> refusedLate = new HashSet<>();

  private long since;
  private long startedAt;
  private long callBeganAt;
  private long callEndsAt;
  private long flushAt;
  private boolean wasPut;
  private boolean inCall;
  private boolean failed;
  private boolean resultIgnored;

  /** When the sink first and last answered that its call is blocked, or 0. */
  private long firstBlockedAt;

  private long lastBlockedAt;

  /** The result of a concurrent call that wrote its batch as it began, or null. */
  private BatchResult earlyResult;

  FakeSubtask(Simulation sim, SimulatedTask task, FakeSink sink) {
    this.sim = sim;
    this.task = task;
    this.sink = sink;
    this.database = sim.database;
  }

  @Override
  public BatchResult probe(RawRecord record) {
    return deliver(List.of(record));
  }

  @Override
  public BatchResult deliver(List<RawRecord> batch) {
    task.step();
    sim.require(!isInCall(), "a batch was put while a call was under way");
    sim.require(sink.hasStarted, "a batch was put before the sink's first start");
    checkContract(batch);
    sink.checkBesideOthers(this, batch);
    if (!task.zombie) {
      batch.forEach(record -> sim.maybeDelivered.beforePut(record.origin().topicPartition()));
    }
    batch.forEach(record -> task.confirmed.remove(record.origin()));
    dropBatch();
    buffered = batch;
    since = sim.now();
    wasPut = false;
    resultIgnored = false;
    boolean hangs = sink.hasHabitOneIn(SinkHabit.HANGING_START, 6);
    startedAt = since + (hangs ? sim.random.nextInt(2 * START_DEADLINE_MS) : sim.startMs);
    return putOrPollConfirmation();
  }

  private void checkContract(List<RawRecord> batch) {
    Map<Integer, Long> last = new HashMap<>();
    for (RawRecord record : batch) {
      RecordAddress origin = record.origin();
      Long before = last.put(origin.partition(), origin.offset());
      sim.require(before == null || before < origin.offset(), "a batch is out of order");
      sim.require(origin.topic().equals(batch.get(0).origin().topic()), "a batch mixes topics");
      sim.require(task.has(origin.topicPartition()), "the sink got a partition that is not open");
    }
    sim.require(!sim.paused, "a paused connector delivered");
  }

  @Override
  public BatchResult pollWithoutPutting() {
    return wasPut ? putOrPollConfirmation() : BatchResult.UNCONFIRMED;
  }

  @Override
  public BatchResult stopUnconfirmedWrites() {
    sim.require(!isInCall(), "a batch was given up while its call was under way");
    if (wasPut && sim.faultOneIn(2)) {
      writeWithoutConfirming(buffered);
    }
    dropBatch();
    return sim.faultOneIn(4) ? BatchResult.IN_CALL : BatchResult.CONFIRMED;
  }

  @Override
  public BatchResult putOrPollConfirmation() {
    sim.require(!buffered.isEmpty(), "the sink was asked about a batch that it does not have");
    if (!wasPut && !putOnceStarted()) {
      if (sim.now() - since < START_DEADLINE_MS) {
        return BatchResult.UNCONFIRMED;
      }
      buffered = List.of();
      return new BatchResult.Failed(FakeDatabase.NOT_STARTED, BatchResult.Failed.NO_HINT);
    }
    if (inCall) {
      long waitMs = sim.now() == callBeganAt ? sim.settings.firstWaitMs : CALL_WAIT_MS;
      sim.advanceClock(isConcurrent() ? 0 : Math.min(waitMs, callMsLeft()));
      if (sim.now() < callEndsAt) {
        return stillInCall();
      }
      inCall = false;
      firstBlockedAt = 0;
    }
    if (sim.now() < flushAt) {
      if (buffered.size() == 1
          && sim.now() - since >= SimulationSettings.CONFIRM_TIMEOUT.toMillis()) {
        // A lone record that the sink does not confirm in time has failed alone, so the promises
        // allow it to be retried.
        sim.history.retriable.add(buffered.get(0).origin());
      }
      return BatchResult.UNCONFIRMED;
    }
    BatchResult outcome = earlyResult == null ? write() : earlyResult;
    earlyResult = null;
    buffered = List.of();
    failed = outcome instanceof BatchResult.Failed;
    task.step();
    return outcome;
  }

  private boolean isConcurrent() {
    return sim.settings.concurrency > 1;
  }

  private BatchResult write() {
    Runnable meanwhile = sim.duringNextPut;
    sim.duringNextPut = () -> {};
    meanwhile.run();
    sim.advanceClock(isConcurrent() ? 0 : sim.putMs);
    BatchResult outcome = flush(buffered);
    noteWhatMayBeWritten(buffered, outcome);
    if (sim.tracing()) {
      sim.trace(task + " put " + buffered.stream().map(RawRecord::origin).toList() + outcome);
    }
    return outcome;
  }

  private boolean putOnceStarted() {
    if (sim.now() < startedAt || startedAt - since >= START_DEADLINE_MS) {
      return false;
    }
    wasPut = true;
    failed = false;
    sim.puts.add(new Simulation.Put(sim.now(), buffered.stream().map(RawRecord::origin).toList()));
    long callMs =
        sink.hasHabitOneIn(SinkHabit.SLOW_PUT, 6)
            ? SimulationSettings.pick(sim.random, 300, 300, 1_100, 2_000, 7_000)
            : usualCallMs();
    inCall = callMs > 0;
    callBeganAt = sim.now();
    callEndsAt = callBeganAt + callMs;
    flushAt =
        callEndsAt
            + switch (sim.settings.sink) {
              case DEFERRED -> sim.random.nextInt(40);
              case OWNS_OFFSETS -> sim.random.nextInt(sim.faultFree ? 50 : 1_500);
              default -> sim.confirmMs;
            };
    // A concurrent call may meet the target long before delivery sees its result, and other
    // subtasks' results come in between.
    if (isConcurrent() && flushAt == callEndsAt && (sim.writesAsCallBegins || sim.faultOneIn(2))) {
      earlyResult = write();
    }
    return true;
  }

  /** A concurrent subtask never has a result at once. */
  private long usualCallMs() {
    long ofRows =
        buffered.stream().mapToLong(record -> sim.rowMs.getOrDefault(record.origin(), 0L)).sum();
    return sim.callMs
        + ofRows
        + (!isConcurrent() ? 0 : sim.faultFree ? sim.putMs : 1 + sim.random.nextInt(30));
  }

  private BatchResult stillInCall() {
    task.step();
    if (sim.settings.sabotage == Sabotage.HIDE_SLOW_CALLS) {
      return BatchResult.UNCONFIRMED;
    } else if (sim.now() - callBeganAt < sim.settings.blockedAfterMs) {
      return BatchResult.IN_CALL;
    }
    lastBlockedAt = sim.now();
    firstBlockedAt = firstBlockedAt == 0 ? lastBlockedAt : firstBlockedAt;
    return new BatchResult.Blocked(FakeDatabase.BLOCKED);
  }

  boolean isInCall() {
    return inCall && !buffered.isEmpty();
  }

  long callMsLeft() {
    return isInCall() ? Math.max(0, callEndsAt - sim.now()) : Long.MAX_VALUE;
  }

  boolean mayStillWrite() {
    return !buffered.isEmpty();
  }

  boolean isPuttingInPlace() {
    return isInCall() && buffered.stream().anyMatch(sink::keepsPlace);
  }

  /** Whether the sink has said for a while that its call is blocked, so that a hold must show. */
  boolean hasBeenBlocked() {
    return isInCall() && firstBlockedAt > 0 && lastBlockedAt - firstBlockedAt >= GAUGE_INTERVAL_MS;
  }

  /** Ends the call that is under way, as when another session lets go of a row lock. */
  void unblock() {
    flushAt -= Math.max(0, callEndsAt - sim.now());
    callEndsAt = Math.min(callEndsAt, sim.now());
  }

  @Override
  public boolean wasLastBatchPut() {
    return switch (sim.settings.sabotage) {
      case ALWAYS_PUT -> true;
      case NEVER_PUT -> wasPut && !failed;
      default -> wasPut;
    };
  }

  /** Notes that the consumer has gone back in the partition, so that delivery drops its batch. */
  void noteConsumerReset(TopicPartition partition) {
    if (hasRecordsOf(List.of(partition))) {
      resultIgnored = true;
      buffered.forEach(record -> sim.maybeDelivered.outcomeIgnored(record.origin()));
    }
  }

  void awaitCall() {
    sim.advanceClock(isInCall() ? callMsLeft() : 0);
  }

  void close(List<TopicPartition> partitions, boolean flushes) {
    boolean writes = flushes || isInCall();
    if (hasRecordsOf(partitions)) {
      List<RawRecord> unconfirmed = writes && wasPut ? buffered : List.of();
      dropBatch();
      if (sim.settings.sabotage == Sabotage.HAND_OVER_BEFORE_CLOSE) {
        sim.unfinishedCloses.add(() -> writeWithoutConfirming(unconfirmed));
      } else {
        writeWithoutConfirming(unconfirmed);
      }
    }
  }

  /** Ends with the task's process. The target may still finish a call that is under way. */
  void kill() {
    if (isInCall() && sim.random.nextBoolean()) {
      writeWithoutConfirming(buffered);
    }
    dropBatch();
  }

  private void writeWithoutConfirming(List<RawRecord> records) {
    records.stream()
        .filter(record -> database.writeError(record) == null)
        .forEach(record -> sim.recordSinkWrite(record, task));
  }

  private void dropBatch() {
    if (wasPut) {
      buffered.forEach(record -> sim.maybeDelivered.mayHaveWritten(record.origin(), task));
    }
    buffered = List.of();
    earlyResult = null;
    inCall = false;
    firstBlockedAt = 0;
  }

  private boolean hasRecordsOf(List<TopicPartition> partitions) {
    return buffered.stream()
        .anyMatch(record -> partitions.contains(record.origin().topicPartition()));
  }

  /** Applies the manual's rule for which records of a put count as put before from now on. */
  private void noteWhatMayBeWritten(List<RawRecord> batch, BatchResult outcome) {
    for (int i = 0; i < batch.size(); i++) {
      ClassifiedError own = null;
      boolean tried = true;
      if (outcome instanceof BatchResult.Reported reported) {
        own = reported.failures().get(i);
        tried = !reported.skipped().contains(i);
      } else if (outcome instanceof BatchResult.Failed failure && batch.size() == 1) {
        own = failure.classifiedError();
      }
      if (refusedLate.remove(batch.get(i).origin())) {
        sim.maybeDelivered.outcomeIgnored(batch.get(i).origin());
      } else if (tried && (own == null || own.verdict() != Verdict.DEAD_LETTER)) {
        sim.maybeDelivered.mayHaveWritten(batch.get(i).origin(), task);
      }
    }
  }

  private BatchResult flush(List<RawRecord> batch) {
    Map<Integer, ClassifiedError> errors = new TreeMap<>();
    for (int i = 0; i < batch.size(); i++) {
      ClassifiedError error = database.writeError(batch.get(i));
      if (error == FakeDatabase.DUPLICATE_KEY) {
        errors.put(i, sim.maybeDelivered.errorFor(batch.get(i).origin(), task));
      } else if (error != null) {
        errors.put(i, error);
      }
    }
    SinkKind kind = sim.settings.sink;
    if (kind == SinkKind.REWINDING && !sim.faultFree && sim.random.nextInt(6) == 0) {
      applySome(batch, errors);
      return new BatchResult.Failed(FakeDatabase.REWIND, BatchResult.Failed.NO_HINT);
    } else if (errors.isEmpty()) {
      batch.forEach(this::confirm);
      return BatchResult.CONFIRMED;
    } else if (sim.reportAfterMs > 0 || sink.hasHabitOneIn(SinkHabit.LATE_REPORT, 3)) {
      confirmAndReportLater(batch, errors);
      return BatchResult.CONFIRMED;
    } else if (kind == SinkKind.REWIND_ONLY) {
      applySome(batch, errors);
      if (batch.size() == 1) {
        database.recordRewoundAlone(batch.get(0));
      }
      return new BatchResult.Failed(FakeDatabase.REWIND_WITHOUT_ERROR, BatchResult.Failed.NO_HINT);
    } else if (kind == SinkKind.REPORTING || kind == SinkKind.REPORTING_ORDERED) {
      return report(batch, errors, kind == SinkKind.REPORTING_ORDERED);
    }
    int first = errors.keySet().iterator().next();
    ClassifiedError error = errors.get(first);
    if (batch.size() == 1) {
      database.recordFailedAlone(batch.get(0), error);
    } else if (sim.settings.sabotage == Sabotage.REPORT_WHOLE_BATCH) {
      IntStream.range(0, batch.size()).forEach(i -> errors.put(i, error));
      return new BatchResult.Reported(errors, Set.of());
    }
    if (kind == SinkKind.REPORTING_THEN_THROWING) {
      IntStream.range(0, batch.size())
          .filter(i -> !errors.containsKey(i))
          .forEach(i -> sim.recordSinkWrite(batch.get(i), task));
      return new BatchResult.Failed(error, first);
    } else if (kind == SinkKind.PARTIAL || kind == SinkKind.DEFERRED) {
      applySome(batch, errors);
    }
    int hint = sim.faultFree || sim.random.nextInt(4) > 0 ? first : sim.random.nextInt(10);
    return new BatchResult.Failed(
        error, kind == SinkKind.POINTING ? hint : BatchResult.Failed.NO_HINT);
  }

  private void confirmAndReportLater(List<RawRecord> batch, Map<Integer, ClassifiedError> errors) {
    for (int i = 0; i < batch.size(); i++) {
      RawRecord record = batch.get(i);
      ClassifiedError error = errors.get(i);
      if (error == null) {
        confirm(record);
      } else {
        sink.lateReports.schedule(record, MaybeDeliveredCheck.asLateReport(error));
        sim.history.confirmedDuringOutage |= database.hasOutage();
        if (error.verdict() == Verdict.DEAD_LETTER) {
          refusedLate.add(record.origin());
        }
        if (!resultIgnored) {
          task.confirmed.add(record.origin());
        }
      }
    }
  }

  private BatchResult report(
      List<RawRecord> batch, Map<Integer, ClassifiedError> errors, boolean ordered) {
    Map<Integer, ClassifiedError> named = new HashMap<>();
    Set<Integer> skipped = new HashSet<>();
    for (int i = 0; i < batch.size(); i++) {
      if (ordered && !named.isEmpty()) {
        skipped.add(i);
      } else if (errors.containsKey(i)) {
        named.put(i, errors.get(i));
        database.recordFailedAlone(batch.get(i), errors.get(i));
      } else {
        confirm(batch.get(i));
        if (followsFailedRecordOfItsKey(batch, i, named.keySet())) {
          // Delivery must put this record again, so later records of its key still wait for it.
          task.confirmed.remove(batch.get(i).origin());
        }
      }
    }
    return new BatchResult.Reported(named, skipped);
  }

  private boolean followsFailedRecordOfItsKey(
      List<RawRecord> batch, int index, Set<Integer> failures) {
    RawRecord record = batch.get(index);
    return sim.settings.ordering != Ordering.NONE
        && record.bytes().key() != null
        && failures.stream()
            .map(batch::get)
            .anyMatch(
                earlier ->
                    earlier.origin().partition() == record.origin().partition()
                        && Arrays.equals(earlier.bytes().key(), record.bytes().key()));
  }

  private void applySome(List<RawRecord> batch, Map<Integer, ClassifiedError> errors) {
    for (int i = 0; i < batch.size(); i++) {
      if (!errors.containsKey(i) && sim.random.nextBoolean()) {
        sim.recordSinkWrite(batch.get(i), task);
      }
    }
  }

  private void confirm(RawRecord record) {
    sim.recordSinkWrite(record, task);
    if (resultIgnored) {
      return;
    }
    if (task.zombie) {
      sim.history.confirmedToFormerOwner(record.origin());
    } else {
      sim.history.confirmed(record.origin());
      task.confirmed.add(record.origin());
    }
  }
}
