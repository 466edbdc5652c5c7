package io.sidetrack.connect.delivery.source;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.delivery.batch.SourceTopic;
import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.text.Quoting;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out {@code sidetrack skip} for one topic.
 *
 * <p>Unlike a replay, a skip does not wait for the group's committed offset to pass its record,
 * because no commit can pass a held record. That is safe, because a skip only opens a dead case. If
 * the source delivers the record again after a crash, the task finds that case and leaves the
 * record alone.
 *
 * <p>A request may arrive before a new owner of the partition has tried the record. Such a request
 * stays pending, and is applied when the record next fails alone.
 */
public final class SkipRequestHandler<R> {
  private static final Logger log = LoggerFactory.getLogger(SkipRequestHandler.class);
  private static final String ALREADY_DEAD = "The record is a dead letter already";
  private static final Failure UNTRIED =
      Failure.of("operator-skip", "An operator skipped the record before it had failed");

  /** The records of the topic that are failing now, and that a skip may therefore name. */
  public interface FailingRecords<R> {
    List<HeldRecord<R>> heldRecords();

    /** The error with which a postponed case last failed, or null if the case is not postponed. */
    @Nullable Failure lastFailureIfPostponed(Case c);

    void deadLetterSkipped(HeldRecord<R> held, AcceptedSkip skip);
  }

  private final SourceTopic<R> topic;
  private final DeliveryContext context;
  private final FailingRecords<R> failing;
  private final RetryingAsyncCall fetch;
  private boolean fetchWanted;

  public SkipRequestHandler(SourceTopic<R> topic, FailingRecords<R> failing) {
    this.topic = topic;
    this.context = topic.task();
    this.failing = failing;
    this.fetch = new RetryingAsyncCall(context);
  }

  /** Accepts the request, or refuses it with an event. */
  public void acceptOrRefuse(PartitionState<R> partition, OperatorRequest request) {
    Requester requester = request.failedRecord().requester();
    String cause = request.causeFingerprint();
    if (cause == null) {
      RecordAddress origin = request.failedRecord().origin();
      String refusal = refusalReason(partition, request.slot(), origin);
      if (refusal == null) {
        log.debug("Accepted a skip of {}", origin);
        partition.skips().add(new AcceptedSkip(request.slot(), null, requester));
      } else {
        partition.caseManager().answers().refuse(origin, requester, refusal);
      }
    } else if (hasFailuresWithCause(partition, cause)) {
      log.info(
          "Until the sink confirms a record, those of {} that fail with {} go to the DLQ, as an operator asked",
          partition.source(),
          Quoting.oneLine(cause));
      partition.skips().add(new AcceptedSkip(null, cause, requester));
      partition.cases().retryQueue().makeDueNow(c -> cause.equals(c.fingerprint()), context.now());
    } else {
      partition
          .caseManager()
          .answers()
          .refuse(
              null,
              requester,
              "No record of "
                  + partition.source()
                  + " is held or retrying with this cause any more");
    }
  }

  private @Nullable String refusalReason(
      PartitionState<R> partition, long slot, RecordAddress origin) {
    Case c = partition.cases().get(slot);
    if (partition.skips().find(slot, "") != null) {
      return "An earlier skip is still pending";
    } else if (c == null) {
      boolean held =
          partition.holdStatus().formerOwnerNamed(origin)
              || failing.heldRecords().stream()
                  .anyMatch(each -> each.record().origin().equals(origin));
      return held
          ? null
          : "The record is not held and has no open case. It may have been delivered";
    }
    // Accept the skip even if the case has a pending replay or discard, which is still carried out
    // afterwards. That pending request may be waiting for a commit that only this skip makes
    // possible.
    if (c.dead()) {
      return ALREADY_DEAD;
    }
    return c.state() == OpenCase.State.WAITING
            && failing.lastFailureIfPostponed(c) == null
            && !partition.holdStatus().formerOwnerNamed(origin)
        ? "The record has not failed: it is waiting for its turn"
        : null;
  }

  private boolean hasFailuresWithCause(PartitionState<R> partition, String cause) {
    Hold hold = topic.holds().holdFor(partition.source());
    return (hold != null && cause.equals(hold.fingerprint()))
        || partition.holdStatus().hasInheritedHoldFor(cause)
        || partition.cases().all().anyMatch(c -> !c.dead() && cause.equals(c.fingerprint()));
  }

  /**
   * Dead-letters the records that the pending skips name, and refuses the skips that come too late.
   * Call it only while no batch is in the sink.
   */
  public void carryOutPendingSkips() {
    fetchWanted = false;
    for (PartitionState<R> partition : topic.partitions()) {
      if (!partition.skips().isEmpty() && partition.mayDeliver()) {
        skipHeldRecords(partition);
        partition.skips().list().forEach(skip -> carryOutOrRefuse(partition, skip));
      }
      partition.checkpointIfSkipsOrPauseChanged();
    }
    if (!fetchWanted) {
      // Nothing is left to fetch, so the error of an earlier fetch must not hold the task.
      fetch.reset();
    }
  }

  private void skipHeldRecords(PartitionState<R> partition) {
    for (HeldRecord<R> held : failing.heldRecords()) {
      PendingRecord<R> record = held.record();
      AcceptedSkip skip =
          partition.skips().find(record.slot(), held.classifiedError().failure().fingerprint());
      if (skip != null && record.partition().equals(partition) && !record.done()) {
        failing.deadLetterSkipped(held, skip);
      }
    }
  }

  private void carryOutOrRefuse(PartitionState<R> partition, AcceptedSkip skip) {
    Long slot = skip.slot();
    if (slot == null) {
      return;
    }
    Case c = partition.cases().get(slot);
    if (c != null && !c.dead()) {
      skipCase(partition, c, skip);
    } else if (c != null) {
      partition.skips().remove(skip);
      partition
          .caseManager()
          .answers()
          .refuse(partition.caseManager().origin(c), skip.asker(), ALREADY_DEAD);
    } else if (slot < partition.advancePosition()
        || slot >= JournalEntry.CaseEntry.REPLAY_SLOT_BASE) {
      partition.skips().remove(skip);
      partition
          .caseManager()
          .answers()
          .refuse(
              new RecordAddress(partition.source(), slot),
              skip.asker(),
              "The record was delivered, or its case closed, before the skip");
    }
  }

  private void skipCase(PartitionState<R> partition, Case c, AcceptedSkip skip) {
    if (c.inReplayTopic()) {
      return;
    }
    fetchWanted = true;
    Optional<FailedRecord> found =
        c.isWritten()
            ? fetch
                .run(
                    () ->
                        context
                            .store()
                            .fetch(List.of(c.address()), context.config().maxBatchBytes()))
                .orElse(Map.of())
                .get(c.address())
            : null;
    if (found == null) {
      return;
    }
    partition.skips().remove(skip);
    partition
        .caseManager()
        .useOrExpire(
            c,
            found,
            failedRecord -> {
              Failure failure =
                  requireNonNullElse(
                      failing.lastFailureIfPostponed(c),
                      requireNonNullElse(failedRecord.failure(), UNTRIED));
              log.info("{} goes to the DLQ, because an operator skipped it", failedRecord.origin());
              partition.caseManager().deadLetterUntried(c, failedRecord, failure, skip.asker());
            });
  }

  public @Nullable StoreException storeError() {
    return fetch.storeError();
  }
}
