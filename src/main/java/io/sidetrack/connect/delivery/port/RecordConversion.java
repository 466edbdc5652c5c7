package io.sidetrack.connect.delivery.port;

import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;

/**
 * The user's converters and transforms, as delivery sees them in either mode. No method throws when
 * one of those plugins fails: the error is classified and returned.
 *
 * @param <R> a record that has been converted and transformed for the sink
 */
public interface RecordConversion<R> {
  /**
   * Runs the converters and transforms on one record, under its original topic, partition, offset
   * and timestamp.
   */
  Prepared<R> convertAndTransform(RawRecord record);

  /**
   * Converts a record to find its {@link Placement}. It runs no transform, and does not keep the
   * converted record.
   */
  Placement placementOf(RawRecord record);

  /** The topic that the sink sees after the transforms, by which most sinks choose their table. */
  String sinkTopicOf(R record);

  Operation operationOf(R record);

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
