package io.sidetrack.connect.simulation;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.promises.Promise;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;

/**
 * Ends a run and checks it. It stops all faults, runs the tasks until they are idle, has the
 * operator replay or discard every dead case, and checks the promises. A run that never becomes
 * idle fails with an {@link AssertionError}.
 */
final class RecoveryCheck {
  private static final int MAX_ROUNDS = 20_000;
  private static final int QUICK_OPERATOR_PASSES = 100;
  private static final int MAX_OPERATOR_PASSES = 500;
  private static final long SKIP_AFTER_MS = 5_000;

  private final Simulation sim;
  private final FakeKafka kafka;

  RecoveryCheck(Simulation sim) {
    this.sim = sim;
    this.kafka = sim.kafka;
  }

  Map<Promise, List<String>> recoverAndCheck() {
    endAllFaults();
    sim.history.stuck.addAll(new LivenessCheck(sim).awaitDeliveries());
    if (!sim.history.stuck.isEmpty()) {
      return brokenPromises();
    }
    runUntilIdle();
    sim.unfinishedCloses.forEach(Runnable::run);
    Map<Promise, List<String>> broken = brokenPromises();
    if (!broken.isEmpty()) {
      return broken;
    }
    List.copyOf(sim.tasks).forEach(task -> task.sink.lateReports.check());
    compactAndRestart();
    int passes = 0;
    do {
      sim.require(++passes < MAX_OPERATOR_PASSES, "the operator never got to the end of the cases");
      kafka.validJournal.cases.forEach(this::replayOrDiscard);
      runUntilIdle();
      if (passes > QUICK_OPERATOR_PASSES) {
        // At the case limit a run counts as idle while a replayed record is still being retried.
        // If its error may be an outage, those retries go on for a day.
        sim.advanceClock(Duration.ofHours(1).toMillis());
      }
    } while (!kafka.validJournal.cases.isEmpty()
        || kafka.validJournal.holds.values().stream().anyMatch(RecoveryCheck::waitsForDeadCase));
    sim.require(isSourceFullyCommitted(), "the source is stuck with no case open");
    sim.maybeDelivered.check();
    new RequestOutcomeCheck(sim).check();
    return brokenPromises();
  }

  private void endAllFaults() {
    sim.trace("all faults end");
    sim.faultFree = true;
    sim.paused = false;
    sim.crashAfter(0);
    sim.database.setOutage(Outage.NONE);
    kafka.refusing.clear();
    List.copyOf(sim.zombies).forEach(sim::crash);
    sim.callMs = 0;
    sim.startMs = 0;
    sim.reportAfterMs = 0;
    for (SimulatedTask task : sim.tasks) {
      task.writesStalled = false;
      task.sink.unblock();
      task.sink.lateReports.flush();
    }
  }

  private Map<Promise, List<String>> brokenPromises() {
    sim.history.openCases.clear();
    kafka.validJournal.cases.forEach(
        (slot, open) -> {
          if (kafka.failedRecords.containsKey(open.at())) {
            sim.history.openCases.add(new RecordAddress(slot.source(), open.offset()));
          }
        });
    // At the case limit the task stops reading, so the rest of the source is still safe in Kafka.
    sim.history.sent.keySet().stream()
        .filter(origin -> origin.offset() >= kafka.committed(origin.topicPartition()))
        .forEach(sim.history.openCases::add);
    return Promise.checkAll(sim.history);
  }

  /**
   * Checks that compaction loses nothing, and then crashes every task. By now the owner must have
   * written a valid entry after each void entry of a former owner.
   */
  private void compactAndRestart() {
    kafka.compactBelow(kafka.end(FakeKafka.JOURNAL));
    JournalContents compacted = new JournalContents();
    kafka.journal.values().forEach(compacted::apply);
    sim.require(compacted.cases.equals(kafka.validJournal.cases), "compaction changed the cases");
    sim.require(
        compacted.progress.equals(kafka.validJournal.progress), "compaction changed progress");
    List.copyOf(sim.tasks).forEach(sim::crash);
  }

  /**
   * Sends a correction for a dead case, or sometimes a discard if the case is overtaken. The
   * correction does not allow a stale replay, so the owner must refuse it for an overtaken case.
   */
  private void replayOrDiscard(JournalContents.Slot slot, OpenCase open) {
    SimulatedOperator operator = sim.operator;
    if (open.state() == OpenCase.State.DEAD && open.note() == null) {
      boolean discard = open.overtaken() && sim.random.nextBoolean();
      OperatorRequest.Action action =
          discard ? OperatorRequest.Action.DISCARD : OperatorRequest.Action.REPLAY;
      operator.send(operator.request(action, slot, true, false));
    }
  }

  /**
   * Runs until nothing is left to do. While nothing is written the clock advances in ever longer
   * strides, because a record whose error may be an outage is retried for a day.
   */
  private void runUntilIdle() {
    long stride = 0;
    int quiet = 0;
    for (int round = 0; quiet < 4 || !isIdle(); round++) {
      if (round == MAX_ROUNDS) {
        throw new AssertionError(
            "never became idle: " + kafka.validJournal.holds + kafka.validJournal.cases);
      }
      long before = kafka.end(FakeKafka.JOURNAL);
      sim.tick();
      // A long stride looks like a stall, to which a task responds by writing a fence entry. That
      // does not count as activity.
      boolean idle =
          kafka.journal.tailMap(before, true).values().stream()
              .allMatch(JournalEntry.Fence.class::isInstance);
      quiet = idle ? quiet + 1 : 0;
      if (quiet >= 3) {
        stride = Math.min(2 * stride + 200, Duration.ofHours(6).toMillis());
        sim.advanceClock(stride);
        skipWhatStaysHeld();
      }
    }
  }

  /**
   * Skips each record that has held its topic for a while. Where no other record may pass it, one
   * skip request must be enough to set it aside.
   */
  private void skipWhatStaysHeld() {
    kafka.validJournal.holds.values().stream()
        .filter(hold -> sim.now() - hold.since() > SKIP_AFTER_MS)
        .map(Hold::record)
        .filter(Objects::nonNull)
        .distinct()
        .filter(record -> kafka.validJournal.caseOf(record) == null)
        .forEach(sim.operator::skip);
    // A case whose error may be an outage is retried for as long as the sink confirms no other
    // record, so it needs a skip too.
    kafka.validJournal.cases.forEach(
        (slot, open) -> {
          boolean held =
              kafka.validJournal.holds.values().stream()
                  .anyMatch(
                      hold ->
                          new RecordAddress(slot.source(), open.offset()).equals(hold.record())
                              && sim.now() - hold.since() > SKIP_AFTER_MS);
          boolean inDoubt =
              open.state() == OpenCase.State.RETRYING
                  && open.probed() != null
                  && sim.now() - open.since() > Duration.ofHours(30).toMillis();
          FailedRecord failedRecord = kafka.failedRecords.get(open.at());
          boolean willLand =
              failedRecord == null || sim.database.kindOf(failedRecord.record()) == RecordKind.GOOD;
          if ((held || inDoubt) && !willLand) {
            sim.operator.send(
                sim.operator.request(OperatorRequest.Action.SKIP, slot, false, false));
          }
        });
  }

  private boolean isSourceFullyCommitted() {
    return sim.settings.partitions.stream().allMatch(p -> kafka.committed(p) == sim.end(p));
  }

  private boolean isIdle() {
    JournalContents journal = kafka.validJournal;
    // A former owner's hold stays in the journal until the next owner has loaded it. Such a hold is
    // no reason for the source to be stopped.
    boolean atLimit =
        journal.holds.values().stream()
            .filter(hold -> sim.tasks.stream().anyMatch(task -> task.id == hold.task()))
            .anyMatch(hold -> hold.code().equals("case-limit") || waitsForDeadCase(hold));
    long lastRequest = kafka.requests.isEmpty() ? -1 : kafka.requests.lastKey();
    return kafka.isJournalRepaired()
        && (atLimit || (isSourceFullyCommitted() && journal.holds.isEmpty()))
        && sim.settings.partitions.stream().allMatch(p -> hasReadRequest(p, lastRequest))
        && journal.cases.entrySet().stream()
            .allMatch(e -> isCaseIdle(e.getKey(), e.getValue(), atLimit));
  }

  /**
   * Under strict ordering a truncate waits for the dead cases before it. That stops its partition
   * until an operator acts, as the case limit does.
   */
  private static boolean waitsForDeadCase(Hold hold) {
    return hold.code().equals("in-place") && hold.record() == null;
  }

  private boolean hasReadRequest(TopicPartition partition, long request) {
    JournalEntry.Progress progress = kafka.validJournal.progress.get(partition);
    return progress != null && progress.requestsFrom() > request;
  }

  private boolean isCaseIdle(JournalContents.Slot slot, OpenCase open, boolean atLimit) {
    if (atLimit && slot.slot() >= kafka.committed(slot.source())) {
      return true;
    }
    return open.note() == null
        && (open.state() == OpenCase.State.DEAD || isBlockedByDeadCase(slot, open));
  }

  private boolean isBlockedByDeadCase(JournalContents.Slot slot, OpenCase open) {
    return sim.settings.ordering == Ordering.STRICT
        && kafka.validJournal.cases.entrySet().stream()
            .filter(e -> e.getKey().source().equals(slot.source()))
            .filter(e -> e.getKey().slot() < slot.slot())
            .map(Map.Entry::getValue)
            .anyMatch(
                older ->
                    older.keyHash() == open.keyHash()
                        && older.state() == OpenCase.State.DEAD
                        && !older.released()
                        && !older.overtaken());
  }
}
