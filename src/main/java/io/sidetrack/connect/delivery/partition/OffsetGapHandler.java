package io.sidetrack.connect.delivery.partition;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Settles a partition's cases after records went by unseen: the sink ran unwrapped, someone skipped
 * ahead, or nothing kept order. Any case may have been overtaken, so none may land unasked.
 */
final class OffsetGapHandler {
  private static final Logger log = LoggerFactory.getLogger(OffsetGapHandler.class);
  private static final Failure FAILURE =
      Failure.of(
          "gap",
          "Later records went by while Sidetrack was not keeping order, and may have overtaken this one");

  private final DeliveryContext context;
  private final CaseManager caseManager;
  private final RetryingAsyncCall call;
  private final Deque<Case> remaining;
  private final boolean archive;

  /**
   * Takes the cases to settle.
   *
   * @param archive whether the source topic was re-created, so that its offsets no longer name them
   */
  OffsetGapHandler(
      DeliveryContext context, CaseManager caseManager, List<Case> cases, boolean archive) {
    this.context = context;
    this.caseManager = caseManager;
    this.call = new RetryingAsyncCall(context);
    this.remaining = new ArrayDeque<>(cases);
    this.archive = archive;
    if (!cases.isEmpty()) {
      log.warn(
          "{}: {}. Its {} open cases go to the DLQ as overtaken; replay them with --allow-stale if they are still wanted",
          caseManager.source(),
          archive
              ? "the topic was re-created"
              : "records went by while Sidetrack was not keeping order",
          cases.size());
    }
  }

  /** Settles a batch's worth of cases, and says whether none are left. */
  boolean advance() {
    List<Case> some = remaining.stream().limit(context.config().maxBatchRecords()).toList();
    List<RecordAddress> notDead = some.stream().filter(c -> !c.dead()).map(Case::address).toList();
    Map<RecordAddress, Optional<FailedRecord>> letters =
        notDead.isEmpty()
            ? Map.of()
            : call.run(() -> context.store().fetch(notDead, context.config().maxBatchBytes()))
                .orElse(Map.of());
    some.forEach(c -> remaining.remove());
    for (int i = some.size() - 1; i >= 0; i--) {
      if (!some.get(i).dead() && !letters.containsKey(some.get(i).address())) {
        remaining.addFirst(some.get(i));
      }
    }
    for (Case c : some) {
      Optional<FailedRecord> letter = letters.get(c.address());
      if (c.dead()) {
        overtakeOrArchive(c);
      } else if (letter != null) {
        caseManager.useOrExpire(
            c,
            letter,
            bytes ->
                overtakeOrArchive(
                    caseManager.deadLetterUntried(
                        c,
                        bytes,
                        requireNonNullElse(bytes.failure(), FAILURE),
                        bytes.requester())));
      }
    }
    if (call.storeError() == null) {
      context.wakeAt(0);
    }
    return remaining.isEmpty();
  }

  private void overtakeOrArchive(Case c) {
    if (archive) {
      caseManager.close(c, Event.Outcome.ARCHIVED, null);
    } else {
      caseManager.overtake(c);
    }
  }

  @Nullable StoreException storeError() {
    return call.storeError();
  }
}
