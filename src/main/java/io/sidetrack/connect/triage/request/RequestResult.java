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
 * @param id null only for the skip of a cause in a topic where no record was known to have it
 * @param detail why it failed or was refused; otherwise empty
 */
public record RequestResult(@Nullable RecordAddress id, Kind kind, String detail) {

  /** The ways in which a request ends, or has not yet. */
  public enum Kind {
    DELIVERED,
    DISCARDED,
    RELEASED,
    /** It is a dead letter, as a skip asked. */
    SKIPPED,
    /** It is in the topic that the user named. */
    WRITTEN,
    /** A later record of its key made it needless. */
    SUPERSEDED,
    /** It failed again, and is in the retry chain or the DLQ. */
    FAILED,
    /** Nothing was done, and the letter is as it was. */
    REFUSED,
    PENDING;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** What an event says of a request about that record; nothing if it is no answer. */
  static Optional<RequestResult> fromEvent(@Nullable RecordAddress id, Event event) {
    Event.Cause cause = event.cause();
    String why = cause == null ? "" : cause.summary();
    return Optional.ofNullable(
        switch (event.type()) {
          case CLOSED -> fromClosedCase(id, requireNonNull(event.outcome()));
          case RELEASED -> new RequestResult(id, Kind.RELEASED, "");
          case REFUSED ->
              new RequestResult(id, Kind.REFUSED, requireNonNullElse(event.detail(), ""));
          case DEAD_LETTER -> new RequestResult(id, Kind.FAILED, why);
          case REPLAY_FAILED -> new RequestResult(id, Kind.FAILED, why + " (it will be retried)");
          case DROPPED -> new RequestResult(id, Kind.FAILED, why + " (a rule dropped it)");
          default -> null;
        });
  }

  private static RequestResult fromClosedCase(@Nullable RecordAddress id, Event.Outcome how) {
    return switch (how) {
      case DELIVERED -> new RequestResult(id, Kind.DELIVERED, "");
      case DISCARDED -> new RequestResult(id, Kind.DISCARDED, "");
      case SUPERSEDED -> new RequestResult(id, Kind.SUPERSEDED, "");
      case ARCHIVED, EXPIRED -> new RequestResult(id, Kind.REFUSED, "The case closed as " + how);
    };
  }
}
