package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.RequestStatus;
import io.sidetrack.connect.triage.query.RequestStatuses;
import io.sidetrack.connect.triage.query.StoredRecord;
import org.jspecify.annotations.Nullable;

/**
 * An open case, as a list shows it.
 *
 * @param maybeDelivered whether its duplicate key may be its own row; false if the stored record
 *     was not read
 * @param pending the action of the request that has no outcome yet
 * @param request that request, with who asked and what it waits for; null if the stored record was
 *     not read
 * @param retryWaitingFor what the next try waits for besides its time, in buffered mode
 * @param edited whether the record's bytes are a correction; false if the stored record was not
 *     read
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
    @Nullable RequestStatus request,
    @Nullable String retryWaitingFor,
    boolean edited,
    long since,
    long due,
    RecordAddress at,
    @Nullable String key,
    @Nullable String error) {
  private static final int LINE_LENGTH = 300;

  /** A row from the journal alone. */
  static CaseRow of(CaseSummary openCase) {
    return of(openCase, null, null, null, null);
  }

  static CaseRow of(StoredRecord stored, RecordCodecs codecs, RequestStatuses statuses) {
    CaseSummary openCase = requireNonNull(stored.openCase());
    if (stored.copyStatus() == StoredRecord.CopyStatus.GONE) {
      return of(openCase, stored, statuses, "", "The record's bytes are gone");
    }
    Failure failure = stored.failedRecord().failure();
    String error = stored.failedRecord().replays() > 0 ? "Being replayed" : null;
    return of(
        openCase,
        stored,
        statuses,
        stored.record().bytes().key() == null
            ? null
            : truncate(codecs.keyCodec().decodeForDisplay(stored.record()).text()),
        failure == null ? error : truncate(failure.summary()));
  }

  private static CaseRow of(
      CaseSummary openCase,
      @Nullable StoredRecord stored,
      @Nullable RequestStatuses statuses,
      @Nullable String key,
      @Nullable String error) {
    OpenCase open = openCase.entry();
    OpenCase.Note pending = openCase.pendingRequest();
    return new CaseRow(
        openCase.id(),
        open.state(),
        openCase.parked(),
        open.overtaken(),
        open.released(),
        stored != null && stored.failedRecord().maybeDelivered(),
        pending == null ? null : pending.action(),
        statuses == null ? null : statuses.of(openCase),
        statuses == null ? null : statuses.retryWaitOf(openCase),
        stored != null && stored.isEdited(),
        open.since(),
        openCase.isInReplayTopic() ? 0 : open.due(),
        openCase.recordAddress(),
        key,
        error);
  }

  private static String truncate(String text) {
    return Ascii.truncate(text, LINE_LENGTH, "…");
  }
}
