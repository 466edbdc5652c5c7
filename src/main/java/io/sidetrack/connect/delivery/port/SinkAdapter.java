package io.sidetrack.connect.delivery.port;

import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.List;

/**
 * The user's converters, transforms and sink, as delivery sees them. No method throws for a failure
 * of theirs: each comes back judged.
 *
 * @param <R> a record that is ready for the sink
 */
public interface SinkAdapter<R> {
  /** Runs the converters and transforms on one record, under its original coordinates. */
  Prepared<R> prepare(RawRecord record);

  /**
   * Puts a batch and runs the barrier. The records are of one source topic, and those of each
   * partition come in rising order of offset, though these may be older than ones put before. Of a
   * batch that was not confirmed, the sink keeps nothing back for later.
   */
  BatchResult deliver(List<R> batch);

  /**
   * Runs the barrier again for the last batch, whose outcome was {@link BatchResult.Unconfirmed}.
   */
  BatchResult checkConfirmation();

  /**
   * Delivers one record as a probe. Nobody is blamed if it fails, so the adapter need not make as
   * sure as for a batch that the sink's task is sound.
   */
  BatchResult probe(R record);

  /** Finds whether a record keeps its place, without running a transform or keeping the result. */
  Placement placementOf(RawRecord record);

  /** The topic that the sink sees after the transforms, by which most sinks choose their table. */
  String targetOf(R record);

  Operation operationOf(R record);

  /** What a record asks of the sink. */
  enum Operation {
    WRITE,
    /** A change event for a delete. It has no row that could lack a column or break a check. */
    DELETE,
    /** A null value, which a sink may ignore altogether. */
    TOMBSTONE;

    /** Whether a record of this kind can meet the fault that one of another kind has met. */
    public boolean canFailLike(Operation failed) {
      return this == WRITE || this == failed;
    }
  }

  /** Whether a record matches {@code sidetrack.ordering.in.place}. */
  enum Placement {
    IN_PLACE,
    BY_KEY,
    /** A converter failed on it. */
    UNKNOWN
  }

  /** What converters and transforms made of a record. */
  sealed interface Prepared<R> {}

  /**
   * It can be put, as often as it takes.
   *
   * @param inPlace whether it keeps its place in its partition
   * @param newSchema whether its schema id was new to the converter, which so reached its registry
   */
  record Ready<R>(R record, boolean inPlace, boolean newSchema) implements Prepared<R> {}

  /** A transform dropped it. */
  record Filtered<R>() implements Prepared<R> {}

  /** A converter or transform failed on it. */
  record Refused<R>(ClassifiedError classifiedError, boolean inPlace) implements Prepared<R> {}
}
