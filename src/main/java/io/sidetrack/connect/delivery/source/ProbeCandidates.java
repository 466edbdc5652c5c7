package io.sidetrack.connect.delivery.source;

import io.sidetrack.connect.delivery.batch.RecordPreparer;
import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the source records in hand that may be put ahead of a suspect without breaking any order.
 */
final class ProbeCandidates<R> {
  private final TopicContext<R> topic;
  private final InPlaceRecords<R> inPlace;
  private final PendingRecord<R> suspect;

  ProbeCandidates(TopicContext<R> topic, InPlaceRecords<R> inPlace, PendingRecord<R> suspect) {
    this.topic = topic;
    this.inPlace = inPlace;
    this.suspect = suspect;
  }

  /**
   * The partition's candidates, in offset order: the first undelivered record of each key, unless a
   * case blocks it or it lies behind a record that keeps its place.
   *
   * <p>Cases are normally tried only below the source position, which the suspect keeps from
   * moving. So this also frees each case above it that has no undelivered source record of its key
   * before it.
   */
  List<PendingRecord<R>> scan(PartitionState<R> partition) {
    List<PendingRecord<R>> candidates = new ArrayList<>();
    if (!partition.mayProbe()) {
      return candidates;
    }
    Set<Long> undeliveredKeys = new HashSet<>();
    for (PendingRecord<R> pending : partition.backlog()) {
      boolean settled = pending.done() || SourceRecordSupplier.skipIfRedelivered(pending);
      if (!settled && topic.preparer().keepsPlace(pending)) {
        if (!pending.equals(suspect) && inPlace.mayBePut(pending)) {
          candidates.add(pending);
        }
        break;
      }
      long key = orderedKey(pending);
      boolean firstOfKey = key == OpenCase.NO_KEY || !undeliveredKeys.contains(key);
      if (!pending.done()) {
        undeliveredKeys.add(key);
        if (firstOfKey
            && !pending.equals(suspect)
            && !pending.isBlocked(topic.task().keys())
            && canFailLikeSuspect(pending)) {
          candidates.add(pending);
        }
      } else if (firstOfKey) {
        partition.cases().freeAbovePosition(pending.slot());
      }
    }
    return candidates;
  }

  private long orderedKey(PendingRecord<R> pending) {
    return topic.task().config().ordering() == Ordering.NONE
        ? OpenCase.NO_KEY
        : pending.keyHash(topic.task().keys());
  }

  /** A delete proves nothing, unless the suspect is one too. */
  boolean canFailLikeSuspect(PendingRecord<R> pending) {
    return topic.preparer().operationOf(pending).canFailLike(topic.preparer().operationOf(suspect));
  }

  /**
   * Whether a probe that landed surely went the way on which the suspect fails. If not, it shows
   * only that other records can flow.
   */
  boolean tookSamePath(PendingRecord<R> probe, ClassifiedError suspectsError) {
    RecordPreparer<R> preparer = topic.preparer();
    if (suspect.prepared() == null) {
      // With its schema cached, the probe never asked the registry that the suspect fails at.
      return probe.newSchema() || !suspectsError.failure().stage().endsWith("_CONVERTER");
    }
    return !probe.inPlace()
        && preparer.operationOf(probe) == preparer.operationOf(suspect)
        && preparer.targetOf(probe).equals(preparer.targetOf(suspect));
  }

  /** Whether any source record but the suspect is in hand and undelivered. */
  boolean hasOtherPendingRecords() {
    return topic.partitions().stream()
        .flatMap(partition -> partition.backlog().stream())
        .anyMatch(pending -> !pending.done() && !pending.equals(suspect));
  }
}
