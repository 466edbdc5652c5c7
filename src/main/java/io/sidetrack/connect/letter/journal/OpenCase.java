package io.sidetrack.connect.letter.journal;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonValue;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What the journal says about a record that is set aside.
 *
 * @param offset the record's offset at its origin
 * @param keyHash the first eight bytes of the key's SHA-256; {@link #NO_KEY} for a null key
 * @param at where the bytes lie
 * @param since when the case was opened, in epoch milliseconds
 * @param due when a retrying case is next tried
 * @param fingerprint of its last failure; null if it has only ever waited
 * @param overtaken whether a later record of its key has reached the sink
 * @param released whether an operator has let the later records of its key go ahead
 * @param note the request that the owner has accepted and not yet carried out
 * @param probed what probes showed about its error; null if it was not set aside after probing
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
    @Nullable Probed probed) {

  public static final long NO_KEY = 0;

  /** Where a case stands. */
  public enum State {
    /** It has not failed, and lies behind an older case of its key. */
    WAITING,
    RETRYING,
    DEAD;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * An error that the sink gave for some records while it took others.
   *
   * @param fingerprint that of the case's own last failure. For a waiting case, which was parked
   *     untried, it is that of the failures around it.
   * @param mayBeLoad whether the error may yet pass by itself, so that the case is retried for a
   *     day
   */
  public record Probed(String fingerprint, boolean mayBeLoad) {}

  /**
   * A request that is noted on a case.
   *
   * @param at where the request lies in {@code retry-1}
   * @param tombstone whether the bytes of a replay have no value
   */
  public record Note(
      OperatorRequest.Action action,
      RecordAddress at,
      boolean allowStale,
      boolean tombstone,
      @Nullable Requester asker) {}
}
