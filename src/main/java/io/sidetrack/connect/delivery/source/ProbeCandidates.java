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
 * Finds the buffered source records that may be put ahead of the suspect without breaking the order
 * of any key.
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
   * Returns the partition's candidates in offset order. A candidate is the first undelivered record
   * of its key, is not blocked by a case, and does not follow a record that keeps its place.
   *
   * <p>This scan has a side effect. Cases are normally retried only below the source position, and
   * the suspect keeps that position from moving. So the scan lets each case above the position be
   * retried if no undelivered source record of its key comes before it.
   */
  List<PendingRecord<R>> scan(PartitionState<R> partition) {
    List<PendingRecord<R>> candidates = new ArrayList<>();
    if (!partition.mayProbe()) {
      return candidates;
    }
    Set<Long> undeliveredKeys = new HashSet<>();
    for (PendingRecord<R> pending : partition.backlog()) {
      boolean settled = pending.done() || PolledRecordSupplier.skipIfRedelivered(pending);
      if (!settled && topic.preparer().mustKeepPlace(pending)) {
        if (!pending.equals(suspect) && inPlace.mayBePut(pending)) {
          candidates.add(pending);
        }
        break;
      }
      long key = orderingKeyHash(pending);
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
        partition.cases().allowRunAheadOfSource(pending.slot());
      }
    }
    return candidates;
  }

  private long orderingKeyHash(PendingRecord<R> pending) {
    return topic.task().config().ordering() == Ordering.NONE
        ? OpenCase.NO_KEY
        : pending.keyHash(topic.task().keys());
  }

  /**
   * Whether delivering this record would be evidence that the target works. A delete can succeed
   * where every write fails, so a delete counts only if the suspect is a delete too.
   */
  boolean canFailLikeSuspect(PendingRecord<R> pending) {
    return topic.preparer().operationOf(pending).canFailLike(topic.preparer().operationOf(suspect));
  }

  /**
   * Whether a confirmed probe certainly passed the step at which the suspect fails: the same schema
   * registry, or the same table and operation. If not, the probe shows only that some other records
   * can be delivered.
   */
  boolean tookSamePath(PendingRecord<R> probe, ClassifiedError suspectsError) {
    RecordPreparer<R> preparer = topic.preparer();
    if (suspect.prepared() == null) {
      // The suspect fails before the sink. If a converter fails on it, the registry may be down,
      // and a probe whose schema was cached has not tested the registry.
      return probe.newSchema() || !suspectsError.failure().stage().endsWith("_CONVERTER");
    }
    return !probe.mustKeepPlace()
        && preparer.operationOf(probe) == preparer.operationOf(suspect)
        && preparer.sinkTopicOf(probe).equals(preparer.sinkTopicOf(suspect));
  }

  /** Whether any buffered source record other than the suspect is undelivered. */
  boolean hasOtherPendingRecords() {
    return topic.partitions().stream()
        .flatMap(partition -> partition.backlog().stream())
        .anyMatch(pending -> !pending.done() && !pending.equals(suspect));
  }
}
