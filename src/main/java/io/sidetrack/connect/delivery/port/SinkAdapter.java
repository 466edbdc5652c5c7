package io.sidetrack.connect.delivery.port;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The user's converters, transforms and sink, as delivery sees them. No method throws when one of
 * those plugins fails: the error is classified and returned.
 *
 * @param <R> a record that has been converted and transformed for the sink
 */
public interface SinkAdapter<R> {
  /**
   * Says how far the first start of the sink has come, and waits a little for a call that is under
   * way. Delivery calls it until the sink has started, and puts no batch before.
   */
  FirstStart pollFirstStart();

  /**
   * Begins another start in the background, after {@link #pollFirstStart} has told of a failure.
   */
  void retryFirstStart();

  /**
   * Runs the converters and transforms on one record, under its original topic, partition, offset
   * and timestamp.
   */
  Prepared<R> convertAndTransform(RawRecord record);

  /**
   * Puts a batch, and asks the sink to confirm it. The records are of one source topic. Those of
   * each partition come in rising order of offset, but may be older than the records of an earlier
   * batch. After a failure, the sink keeps none of the batch buffered.
   */
  BatchResult deliver(List<R> batch);

  /**
   * Tries again to get a result for the last batch, which is {@link BatchResult#isPending}. The
   * batch is put now if the sink's task was still starting, and is never put twice by this method.
   */
  BatchResult putOrPollConfirmation();

  /**
   * Delivers one record as a probe. If the probe fails, the adapter need not check that the record,
   * and not a broken sink task, caused the failure, because a failed probe is never set aside.
   */
  BatchResult probe(R record);

  /**
   * Whether the sink's {@code put} has been given the last batch or probe. It has not if the sink's
   * task failed to start or to open its partitions, or is still starting.
   */
  boolean wasLastBatchPut();

  /** The reports that came too late to count for their batch, since the last call. */
  List<LateReport> takeLateReports();

  /**
   * Converts a record to find its {@link Placement}. It runs no transform, and does not keep the
   * converted record.
   */
  Placement placementOf(RawRecord record);

  /** The topic that the sink sees after the transforms, by which most sinks choose their table. */
  String sinkTopicOf(R record);

  Operation operationOf(R record);

  /**
   * A record that the sink gave to its {@code ErrantRecordReporter} after it had confirmed it. The
   * record's offset may already be committed, and its partition may have been revoked.
   *
   * @param record the record as it was put, or null if the sink reported a copy of its own making
   */
  record LateReport(
      RecordAddress origin, @Nullable RawRecord record, ClassifiedError classifiedError) {}

  /** The kind of change that a record makes in the target. */
  enum Operation {
    WRITE,
    /**
     * A change event for a delete. It carries no row to write, so it cannot fail on a missing
     * column or a check constraint.
     */
    DELETE,
    /** A null value, which a sink may ignore altogether. */
    TOMBSTONE;

    /**
     * Whether a record with this operation could fail in the way that a record with the given
     * operation did. If it could not, its success does not show that the sink works.
     */
    public boolean canFailLike(Operation failed) {
      return this == WRITE || this == failed;
    }
  }

  /**
   * Whether a record matches {@code sidetrack.ordering.in.place}. Such a record, a truncate for
   * example, affects more than its key, and so must keep its place in the partition's order.
   */
  enum Placement {
    IN_PLACE,
    BY_KEY,
    /** A converter failed on the record, so the condition could not be evaluated. */
    UNKNOWN
  }

  /** How far the first start of the sink has come. */
  sealed interface FirstStart {}

  /** The sink's task has passed {@code start}, {@code open} and an empty {@code put}. */
  record Started() implements FirstStart {}

  /**
   * One of those calls is under way.
   *
   * @param reason what to hold for if that takes too long
   */
  record Starting(ClassifiedError reason) implements FirstStart {}

  /** One of those calls has failed, and no other start is under way. */
  record StartFailed(ClassifiedError classifiedError) implements FirstStart {}

  /** What converters and transforms made of a record. */
  sealed interface Prepared<R> {}

  /**
   * The record is ready for the sink, and may be put more than once.
   *
   * @param inPlace whether the record must keep its place in its partition
   * @param newSchema whether the converter had not seen the record's schema id before, which shows
   *     that the schema registry answered
   */
  record Ready<R>(R record, boolean inPlace, boolean newSchema) implements Prepared<R> {}

  /** A transform dropped the record. */
  record Filtered<R>() implements Prepared<R> {}

  /** A converter or a transform failed on the record. */
  record Refused<R>(ClassifiedError classifiedError, boolean inPlace) implements Prepared<R> {}
}
