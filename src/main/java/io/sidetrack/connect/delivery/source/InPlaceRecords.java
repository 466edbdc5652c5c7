package io.sidetrack.connect.delivery.source;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.hold.InternalHoldReasons;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Enforces the order of source records that affect more than their own key, such as a truncate.
 * Such a record <em>keeps its place</em>: it is put alone, after every earlier record and case of
 * its partition, and no later record passes it. While it waits or fails, only its own partition is
 * held.
 */
final class InPlaceRecords<R> {
  private static final Logger log = LoggerFactory.getLogger(InPlaceRecords.class);
  private static final String NO_PROBES =
      "No later record of its partition is tried, because this record keeps its place.";

  /**
   * A record that has put its partition on hold, because the record fails or waits for older cases.
   */
  private static final class Held<R> {
    final PendingRecord<R> record;
    @Nullable ClassifiedError failure;
    HoldScope scope;
    @Nullable Case waitsFor;
    int failures;
    long notBefore;

    Held(PendingRecord<R> record) {
      this.record = record;
      this.scope = HoldScope.partition(HoldScope.Kind.IN_PLACE_WAIT, record.partition().source());
    }
  }

  private final TopicContext<R> topic;
  private final DeliveryContext context;
  private final Map<PartitionState<R>, Held<R>> held = new LinkedHashMap<>();

  InPlaceRecords(TopicContext<R> topic) {
    this.topic = topic;
    this.context = topic.task();
  }

  /**
   * Whether a record that keeps its place may be put now. If it must wait, its partition is held.
   */
  boolean mayBePut(PendingRecord<R> pending) {
    if (pending.partition().advancePosition() != pending.slot()) {
      return false;
    }
    Held<R> before = heldAt(pending);
    Case blocker = before == null ? null : before.waitsFor;
    if (blocker == null || !mustWaitFor(blocker)) {
      blocker = firstBlocker(pending);
      if (blocker != null) {
        holdBehindCase(pending, blocker);
      }
    }
    return blocker == null && (before == null || context.isDueElseWakeAt(before.notBefore));
  }

  private @Nullable Case firstBlocker(PendingRecord<R> pending) {
    return pending
        .partition()
        .cases()
        .below(pending.slot())
        .filter(this::mustWaitFor)
        .findFirst()
        .orElse(null);
  }

  private boolean mustWaitFor(Case c) {
    return !c.ended()
        && (!c.dead() || context.config().ordering().waitsForDeadCase(c.released(), c.overtaken()));
  }

  private void holdBehindCase(PendingRecord<R> pending, Case blocker) {
    RecordAddress older = pending.partition().caseManager().origin(blocker);
    log.debug("{} keeps its place, and waits for the case of {}", pending.origin(), older);
    // The hold names the blocking case, because that is the record that an operator should skip.
    // Skipping the waiting truncate instead would leave in the table the rows that it should
    // delete.
    ClassifiedError reason = InternalHoldReasons.IN_PLACE;
    String advice = "%s waits for %s. %s".formatted(pending.origin(), older, reason.advice());
    HoldCause cause =
        new HoldCause(
            reason.failure(),
            advice,
            blocker.dead() ? null : older,
            "No record behind "
                + pending.origin()
                + " is tried, because that record keeps its place.",
            true,
            false);
    Held<R> hold = holdPartition(pending, HoldScope.Kind.IN_PLACE_WAIT, cause, null);
    hold.waitsFor = blocker;
    hold.failure = null;
  }

  /**
   * Holds the partition of a record that has failed, and backs off.
   *
   * @param replaced the hold that the record has caused so far, or null. The new hold keeps its
   *     start time.
   */
  void onFailed(
      PendingRecord<R> pending, ClassifiedError classifiedError, @Nullable HoldScope replaced) {
    log.debug("{} keeps its place and failed, so its partition holds", pending.origin());
    Held<R> hold =
        holdPartition(
            pending,
            HoldScope.Kind.IN_PLACE_FAILURE,
            HoldCause.at(pending.origin(), classifiedError, NO_PROBES, true),
            replaced);
    hold.failure = classifiedError;
    hold.waitsFor = null;
    hold.notBefore = context.now() + context.backoffMs(++hold.failures);
    context.wakeAt(hold.notBefore);
  }

  private Held<R> holdPartition(
      PendingRecord<R> pending,
      HoldScope.Kind kind,
      HoldCause cause,
      @Nullable HoldScope replaced) {
    Held<R> earlier = held.get(pending.partition());
    if (earlier != null && !earlier.record.equals(pending)) {
      endHold(earlier, "the record that kept its place is settled");
    }
    Held<R> hold = held.computeIfAbsent(pending.partition(), partition -> new Held<>(pending));
    HoldScope scope = HoldScope.partition(kind, pending.partition().source());
    if (replaced != null) {
      topic.holds().changeScope(replaced, scope, cause);
    }
    topic.holds().changeScope(hold.scope, scope, cause);
    hold.scope = scope;
    return hold;
  }

  /**
   * Handles a confirmed record that keeps its place. The dead cases below it become overtaken. Any
   * records that passed it as probes, while it could not be converted, are delivered again.
   */
  void onConfirmed(PendingRecord<R> pending) {
    PartitionState<R> partition = pending.partition();
    partition
        .cases()
        .below(pending.slot())
        .toList()
        .forEach(partition.caseManager()::markOvertaken);
    for (PendingRecord<R> later : partition.backlog()) {
      if (later.slot() > pending.slot()) {
        later.markForRedelivery();
      }
    }
  }

  private @Nullable Held<R> heldAt(PendingRecord<R> pending) {
    Held<R> hold = held.get(pending.partition());
    return hold != null && hold.record.equals(pending) ? hold : null;
  }

  boolean isHolding(PartitionState<R> partition) {
    return held.containsKey(partition);
  }

  /**
   * The records whose partitions are held because the record failed. Records that only wait for
   * older cases are left out.
   */
  Stream<HeldRecord<R>> heldRecords() {
    return held.values().stream()
        .filter(hold -> hold.failure != null)
        .map(hold -> new HeldRecord<>(hold.record, requireNonNull(hold.failure)));
  }

  /**
   * Ends the holds that no longer apply. If the case that a hold names has closed, the hold names
   * the next case that blocks its record.
   */
  void updateHolds(String why) {
    for (Held<R> hold : List.copyOf(held.values())) {
      PendingRecord<R> record = hold.record;
      if (record.done() || record.partition().closed()) {
        endHold(hold, why);
      } else if (hold.waitsFor != null && !mustWaitFor(hold.waitsFor)) {
        Case blocker = firstBlocker(record);
        if (blocker == null) {
          endHold(hold, "the cases before the record are settled");
        } else {
          holdBehindCase(record, blocker);
        }
      }
    }
  }

  private void endHold(Held<R> hold, String why) {
    topic.holds().end(hold.scope, why);
    held.remove(hold.record.partition());
  }
}
