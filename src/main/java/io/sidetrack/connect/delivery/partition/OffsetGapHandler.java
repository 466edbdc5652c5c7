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
 * Handles a partition's cases after an <em>offset gap</em>: source records were committed that
 * Sidetrack did not check against the open cases. That happens when the sink ran unwrapped, when
 * someone moved the group's offset forward, or under {@code sidetrack.ordering=none}.
 *
 * <p>Any of those records may be newer than a case of the same key. So every case becomes an
 * overtaken dead letter, which is delivered only if an operator replays it with {@code
 * --allow-stale}.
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
   * Creates a handler for the cases that were open before the gap.
   *
   * @param archive whether the source topic was re-created. Its offsets then belong to new records,
   *     so the cases are closed as archived once they are in the DLQ.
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

  /** Handles up to one batch of cases, and returns whether all are done. */
  boolean handleNextBatch() {
    List<Case> batch = remaining.stream().limit(context.config().maxBatchRecords()).toList();
    List<RecordAddress> notDead = batch.stream().filter(c -> !c.dead()).map(Case::address).toList();
    Map<RecordAddress, Optional<FailedRecord>> stored =
        notDead.isEmpty()
            ? Map.of()
            : call.run(() -> context.store().fetch(notDead, context.config().maxBatchBytes()))
                .orElse(Map.of());
    batch.forEach(c -> remaining.remove());
    for (int i = batch.size() - 1; i >= 0; i--) {
      if (!batch.get(i).dead() && !stored.containsKey(batch.get(i).address())) {
        remaining.addFirst(batch.get(i));
      }
    }
    for (Case c : batch) {
      Optional<FailedRecord> found = stored.get(c.address());
      if (c.dead()) {
        overtakeOrArchive(c);
      } else if (found != null) {
        caseManager.useOrExpire(
            c,
            found,
            failedRecord ->
                overtakeOrArchive(
                    caseManager.deadLetterUntried(
                        c,
                        failedRecord,
                        requireNonNullElse(failedRecord.failure(), FAILURE),
                        failedRecord.requester())));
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
      caseManager.markOvertaken(c);
    }
  }

  @Nullable StoreException storeError() {
    return call.storeError();
  }
}
