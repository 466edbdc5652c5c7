package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.verdict.Judgement;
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
  BatchResult askAgain();

  /** What converters and transforms made of a record. */
  sealed interface Prepared<R> {}

  /** It can be put, as often as it takes. */
  record Ready<R>(R record) implements Prepared<R> {}

  /** A transform dropped it. */
  record Filtered<R>() implements Prepared<R> {}

  /** A converter or transform failed on it. */
  record Refused<R>(Judgement judgement) implements Prepared<R> {}
}
