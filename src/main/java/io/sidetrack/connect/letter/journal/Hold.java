package io.sidetrack.connect.letter.journal;

import io.sidetrack.connect.letter.RecordAddress;
import org.jspecify.annotations.Nullable;

/**
 * Why delivery from a partition is held, as stored in the journal for tools to show. Release 0.1.0
 * does not write {@code record}, {@code fingerprint}, {@code probes} or {@code wholeSink}.
 *
 * @param since when the hold began, in epoch milliseconds
 * @param error the root cause, in the same form as in a dead letter's header
 * @param advice what the operator can do to end the hold
 * @param record the id of the record at which delivery is held, which {@code sidetrack skip} can
 *     set aside; null if no record has failed alone. The record may belong to a different partition
 *     than the held one.
 * @param fingerprint the fingerprint of the error
 * @param probes sentences that say which other records were tried and with what result, or why none
 *     was tried
 * @param wholeSink true if the error says that the whole sink is down, and otherwise null
 */
public record Hold(
    long since,
    int task,
    String code,
    String error,
    String advice,
    @Nullable RecordAddress record,
    @Nullable String fingerprint,
    @Nullable String probes,
    @Nullable Boolean wholeSink) {

  /** A hold whose error is not known to be one of the whole sink. */
  public Hold(
      long since,
      int task,
      String code,
      String error,
      String advice,
      @Nullable RecordAddress record,
      @Nullable String fingerprint,
      @Nullable String probes) {
    this(since, task, code, error, advice, record, fingerprint, probes, null);
  }

  /** Whether the target is at fault, so that it would not help to skip the named record. */
  public boolean blamesTarget() {
    return Boolean.TRUE.equals(wholeSink);
  }
}
