package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.verdict.Judgement;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rules for source records that affect more than their key, such as a truncate. Such a record
 * keeps its place: it goes alone, after every earlier record and case of its partition, and nothing
 * passes it. While it waits or fails, only its own partition is held.
 */
final class InPlaceRecords<R> {
  private static final Logger log = LoggerFactory.getLogger(InPlaceRecords.class);
  private static final String NO_PROBES =
      "No later record of its partition is tried, because this record keeps its place.";

  /** A record that holds its partition. */
  private static final class Held<R> {
    final PendingRecord<R> record;
    Judgement judgement = InternalHoldReasons.IN_PLACE;
    HoldScope scope;
    @Nullable Case waitsFor;
    int failures;
    long notBefore;

    Held(PendingRecord<R> record) {
      this.record = record;
      this.scope = HoldScope.partition(HoldScope.Kind.IN_PLACE_WAIT, record.partition.source);
    }
  }

  private final TopicContext<R> topic;
  private final DeliveryContext context;
  private final Map<PartitionState<R>, Held<R>> held = new LinkedHashMap<>();

  InPlaceRecords(TopicContext<R> topic) {
    this.topic = topic;
    this.context = topic.task();
  }

  /** Whether the record, which keeps its place, may be put now. */
  boolean mayGo(PendingRecord<R> pending) {
    if (pending.partition.position() != pending.slot()) {
      return false;
    }
    Held<R> before = heldAt(pending);
    Case blocker = before == null ? null : before.waitsFor;
    if (blocker == null || !mustWaitFor(blocker)) {
      blocker =
          pending
              .partition
              .cases
              .below(pending.slot())
              .filter(this::mustWaitFor)
              .findFirst()
              .orElse(null);
      if (blocker != null) {
        waitFor(pending, blocker);
      }
    }
    return blocker == null && (before == null || context.isTime(before.notBefore));
  }

  private boolean mustWaitFor(Case c) {
    boolean strict = context.config.ordering() == Ordering.STRICT;
    return !c.ended() && (!c.dead() || (strict && !c.released() && !c.overtaken()));
  }

  private void waitFor(PendingRecord<R> pending, Case blocker) {
    Address older = pending.partition.caseManager.origin(blocker);
    log.debug("{} keeps its place, and waits for the case of {}", pending.origin(), older);
    Held<R> hold = hold(pending, HoldScope.Kind.IN_PLACE_WAIT, InternalHoldReasons.IN_PLACE, null);
    hold.waitsFor = blocker;
  }

  /**
   * Holds the record's partition after it has failed, and backs off.
   *
   * @param replaced the hold that the record has caused so far, whose clock goes on
   */
  void failed(PendingRecord<R> pending, Judgement judgement, @Nullable HoldScope replaced) {
    log.debug("{} keeps its place and failed, so its partition holds", pending.origin());
    Held<R> hold = hold(pending, HoldScope.Kind.IN_PLACE_FAILURE, judgement, replaced);
    hold.notBefore = context.now() + context.backoff(++hold.failures);
    context.wakeAt(hold.notBefore);
  }

  private Held<R> hold(
      PendingRecord<R> pending,
      HoldScope.Kind kind,
      Judgement judgement,
      @Nullable HoldScope replaced) {
    endSettledHolds("the record that kept its place is settled");
    Held<R> hold = held.computeIfAbsent(pending.partition, partition -> new Held<>(pending));
    HoldScope scope = HoldScope.partition(kind, pending.partition.source);
    HoldCause cause = HoldCause.at(pending.origin(), judgement, NO_PROBES, true);
    if (replaced != null) {
      topic.holds().move(replaced, scope, cause);
    }
    topic.holds().move(hold.scope, scope, cause);
    hold.scope = scope;
    hold.judgement = judgement;
    return hold;
  }

  /**
   * Takes note of a confirmed record that keeps its place. The dead cases below it become
   * overtaken. Records that passed it as probes, at a time when it could not be decoded, are
   * delivered again.
   */
  void confirmed(PendingRecord<R> pending) {
    PartitionState<R> partition = pending.partition;
    partition.cases.below(pending.slot()).toList().forEach(partition.caseManager::overtake);
    for (PendingRecord<R> later : partition.backlog) {
      later.done &= later.slot() <= pending.slot();
    }
  }

  private @Nullable Held<R> heldAt(PendingRecord<R> pending) {
    Held<R> hold = held.get(pending.partition);
    return hold != null && hold.record.equals(pending) ? hold : null;
  }

  boolean holds(PartitionState<R> partition) {
    return held.containsKey(partition);
  }

  /** The records that hold their partitions. */
  Stream<HeldRecord<R>> heldRecords() {
    return held.values().stream().map(hold -> new HeldRecord<>(hold.record, hold.judgement));
  }

  /** Ends the holds whose records are settled, or whose partitions are gone. */
  void endSettledHolds(String why) {
    for (Iterator<Held<R>> each = held.values().iterator(); each.hasNext(); ) {
      Held<R> hold = each.next();
      if (hold.record.done || hold.record.partition.closed()) {
        topic.holds().end(hold.scope, why);
        each.remove();
      }
    }
  }
}
