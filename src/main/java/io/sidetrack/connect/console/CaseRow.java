package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.StoredRecord;
import org.jspecify.annotations.Nullable;

/**
 * An open case, as a list shows it.
 *
 * @param maybeDelivered whether its duplicate key may be its own row; false if the stored record
 *     was not read
 * @param pending the request that the task has accepted and not yet carried out
 * @param at where the record is stored, in a retry topic or the DLQ
 * @param key the start of the key; null if the key is null, or if the stored record was not read
 */
record CaseRow(
    RecordAddress id,
    OpenCase.State state,
    boolean parked,
    boolean overtaken,
    boolean released,
    boolean maybeDelivered,
    OperatorRequest.@Nullable Action pending,
    long since,
    long due,
    RecordAddress at,
    @Nullable String key,
    @Nullable String error) {
  private static final int LINE_LENGTH = 300;

  static CaseRow of(CaseSummary openCase) {
    return of(openCase, null, null, false);
  }

  static CaseRow of(StoredRecord stored, RecordCodecs codecs) {
    CaseSummary openCase = requireNonNull(stored.openCase());
    if (stored.copyStatus() == StoredRecord.CopyStatus.GONE) {
      return of(openCase, "", "The record's bytes are gone", false);
    }
    Failure failure = stored.failedRecord().failure();
    String error = stored.failedRecord().replays() > 0 ? "Being replayed" : null;
    return of(
        openCase,
        stored.record().bytes().key() == null
            ? null
            : truncate(codecs.keyCodec().decodeForDisplay(stored.record()).text()),
        failure == null ? error : truncate(failure.summary()),
        stored.failedRecord().maybeDelivered());
  }

  static CaseRow of(
      CaseSummary openCase, @Nullable String key, @Nullable String error, boolean maybeDelivered) {
    OpenCase open = openCase.entry();
    return new CaseRow(
        openCase.id(),
        open.state(),
        openCase.parked(),
        open.overtaken(),
        open.released(),
        maybeDelivered,
        open.note() == null ? null : open.note().action(),
        open.since(),
        open.due(),
        open.at(),
        key,
        error);
  }

  private static String truncate(String text) {
    return Ascii.truncate(text, LINE_LENGTH, "…");
  }
}
