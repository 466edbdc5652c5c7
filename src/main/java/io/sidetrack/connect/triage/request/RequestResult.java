package io.sidetrack.connect.triage.request;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonValue;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What became of one request.
 *
 * @param id the record's id. It is null only if the request is to skip a cause, and no record of
 *     the topic was known to fail with that cause.
 * @param detail why the request failed, was refused or was not sent, or who withdrew or replaced
 *     it; otherwise empty
 */
public record RequestResult(@Nullable RecordAddress id, Kind kind, String detail) {

  /** How a request has ended, or {@link #PENDING} if it has not. */
  public enum Kind {
    DELIVERED,
    DISCARDED,
    RELEASED,
    /** The record has become a dead letter, as a skip asked. */
    SKIPPED,
    /** The record was written to the plain topic that the user named. */
    WRITTEN,
    /** A later record of the same key has replaced the record, so it is not delivered. */
    SUPERSEDED,
    /** The record failed again. It is in a retry topic or the DLQ, unless a rule dropped it. */
    FAILED,
    /** The request was not carried out, and the record is unchanged. */
    REFUSED,
    PENDING,
    /** The pending request was withdrawn. Both that request and its withdrawal get this result. */
    WITHDRAWN,
    /** Another request has replaced this one, which was therefore not carried out. */
    REPLACED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * The result that an event reports for a request about the record; nothing if events of this type
   * do not answer requests.
   */
  static Optional<RequestResult> fromEvent(@Nullable RecordAddress id, Event event) {
    Event.Cause cause = event.cause();
    String why = cause == null ? "" : cause.summary();
    return Optional.ofNullable(
        switch (event.type()) {
          case CLOSED -> fromClosedCase(id, requireNonNull(event.outcome()));
          case RELEASED -> new RequestResult(id, Kind.RELEASED, "");
          case REFUSED ->
              new RequestResult(id, kindOfRefusal(event), requireNonNullElse(event.detail(), ""));
          case DEAD_LETTER -> new RequestResult(id, Kind.FAILED, why);
          case REPLAY_FAILED -> new RequestResult(id, Kind.FAILED, why + " (it will be retried)");
          case DROPPED -> new RequestResult(id, Kind.FAILED, why + " (a rule dropped it)");
          default -> null;
        });
  }

  private static Kind kindOfRefusal(Event event) {
    if (event.withdrawnBy() != null) {
      return Kind.WITHDRAWN;
    }
    return event.replacedBy() == null ? Kind.REFUSED : Kind.REPLACED;
  }

  private static RequestResult fromClosedCase(@Nullable RecordAddress id, Event.Outcome outcome) {
    return switch (outcome) {
      case DELIVERED -> new RequestResult(id, Kind.DELIVERED, "");
      case DISCARDED -> new RequestResult(id, Kind.DISCARDED, "");
      case SUPERSEDED -> new RequestResult(id, Kind.SUPERSEDED, "");
      case ARCHIVED, EXPIRED ->
          new RequestResult(id, Kind.REFUSED, "The case closed as " + outcome);
    };
  }
}
