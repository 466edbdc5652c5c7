package io.sidetrack.connect.letter.journal;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonValue;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What the journal says about a record that is set aside. The component names are the field names
 * of the stored JSON.
 *
 * @param offset the record's offset in its source partition
 * @param keyHash the first eight bytes of the key's SHA-256; {@link #NO_KEY} for a null key
 * @param at the address of the record's bytes, in a retry topic or the DLQ
 * @param since when the case was opened, in epoch milliseconds
 * @param due when a retrying case is next tried, in epoch milliseconds
 * @param fingerprint the fingerprint of the record's last failure; null if the record has only ever
 *     waited
 * @param overtaken whether a later record of the same key has reached the sink, or may have
 * @param released whether an operator has let the later records of the key go ahead
 * @param tombstone whether the record has a null value
 * @param note the request that the owning task has accepted and not yet carried out
 * @param probed what probes showed about the error; null unless the record was set aside after
 *     probing
 * @param replay the replay that the task has carried out, until the sink confirms or fails it
 * @param cancellation the withdrawal or replacement that the task has accepted and not yet finished
 * @param inReplayTopic where the replay topic holds a copy of the record that has no outcome yet.
 *     Only {@code sidetrack.mode=buffered} uses that topic.
 */
@JsonInclude(JsonInclude.Include.NON_DEFAULT)
public record OpenCase(
    @JsonInclude long offset,
    State state,
    long keyHash,
    RecordAddress at,
    long since,
    long due,
    @Nullable String fingerprint,
    boolean overtaken,
    boolean released,
    boolean tombstone,
    @Nullable Note note,
    @Nullable Probed probed,
    @Nullable UntriedReplay replay,
    @Nullable Cancellation cancellation,
    @Nullable RecordAddress inReplayTopic) {

  public static final long NO_KEY = 0;

  /** Creates a case as release 0.1.0 stored it. */
  public OpenCase(
      long offset,
      State state,
      long keyHash,
      RecordAddress at,
      long since,
      long due,
      @Nullable String fingerprint,
      boolean overtaken,
      boolean released,
      boolean tombstone,
      @Nullable Note note,
      @Nullable Probed probed) {
    this(
        offset,
        state,
        keyHash,
        at,
        since,
        due,
        fingerprint,
        overtaken,
        released,
        tombstone,
        note,
        probed,
        null,
        null,
        null);
  }

  public CaseRequests requests() {
    return new CaseRequests(note, replay, cancellation);
  }

  public OpenCase withRequests(CaseRequests requests) {
    return new OpenCase(
        offset,
        state,
        keyHash,
        at,
        since,
        due,
        fingerprint,
        overtaken,
        released,
        tombstone,
        requests.note(),
        probed,
        requests.replay(),
        requests.cancellation(),
        inReplayTopic);
  }

  /** The state of an open case. */
  public enum State {
    /** The record has not failed. It waits for an older case of its key, or it was parked. */
    WAITING,
    /** The record is in a retry topic, and is tried again when it is due. */
    RETRYING,
    /** The record is in the DLQ, and is tried again only if an operator replays it. */
    DEAD;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * What probes showed about a case's error: the sink gave this error for some records while it
   * accepted others, so the error is not an outage.
   *
   * @param fingerprint the fingerprint of the case's last failure. A parked case was never tried,
   *     so it has the fingerprint of the records that failed around it.
   * @param mayBeLoad whether the error may come from an overloaded target, and so may go away by
   *     itself. If true, the record is retried for a day.
   */
  public record Probed(String fingerprint, boolean mayBeLoad) {}

  /**
   * A request that the owning task has accepted for a case, and has not yet carried out.
   *
   * @param at the address of the request in {@code retry-1}
   * @param tombstone whether the record to replay has a null value
   */
  public record Note(
      OperatorRequest.Action action,
      RecordAddress at,
      boolean allowStale,
      boolean tombstone,
      @Nullable Requester asker) {

    public static Note of(OperatorRequest request, RecordAddress at) {
      boolean tombstone =
          request.action() == OperatorRequest.Action.REPLAY
              && request.failedRecord().record().bytes().value() == null;
      return new Note(
          request.action(),
          at,
          request.allowStale(),
          tombstone,
          request.failedRecord().requester());
    }
  }

  /**
   * A replay whose record is now the case's record, but has no outcome yet. It can still be
   * withdrawn or replaced, which puts the case back as it was.
   *
   * @param before null if the replay opened the case
   */
  public record UntriedReplay(Note request, @Nullable BeforeReplay before) {}

  /** The fields of a case that a replay changes. */
  public record BeforeReplay(State state, RecordAddress at, long due, boolean tombstone) {}

  /**
   * A request that has ended an earlier one. It stays on the case until the owner has saved its
   * position in {@code retry-1}. Otherwise a crash would make the owner read the earlier requests
   * again, find nothing pending, and accept a request that it had already refused.
   *
   * @param at the address of the request in {@code retry-1}
   * @param replaced true if the request replaced the earlier one, and false if it withdrew it
   */
  public record Cancellation(RecordAddress at, @Nullable Requester asker, boolean replaced) {}
}
