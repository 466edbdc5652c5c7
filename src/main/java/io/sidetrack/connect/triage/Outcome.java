package io.sidetrack.connect.triage;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonValue;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What became of one request.
 *
 * @param id null only for the skip of a cause in a topic where no record was known to have it
 * @param detail why it failed or was refused; otherwise empty
 */
public record Outcome(@Nullable Address id, Kind kind, String detail) {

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
  static Optional<Outcome> fromEvent(@Nullable Address id, Event event) {
    Event.Cause cause = event.cause();
    String why = cause == null ? "" : cause.summary();
    return Optional.ofNullable(
        switch (event.type()) {
          case CLOSED -> fromClosedCase(id, requireNonNull(event.outcome()));
          case RELEASED -> new Outcome(id, Kind.RELEASED, "");
          case REFUSED -> new Outcome(id, Kind.REFUSED, requireNonNullElse(event.detail(), ""));
          case DEAD_LETTER -> new Outcome(id, Kind.FAILED, why);
          case REPLAY_FAILED -> new Outcome(id, Kind.FAILED, why + " (it will be retried)");
          case DROPPED -> new Outcome(id, Kind.FAILED, why + " (a rule dropped it)");
          default -> null;
        });
  }

  private static Outcome fromClosedCase(@Nullable Address id, Event.Outcome how) {
    return switch (how) {
      case DELIVERED -> new Outcome(id, Kind.DELIVERED, "");
      case DISCARDED -> new Outcome(id, Kind.DISCARDED, "");
      case SUPERSEDED -> new Outcome(id, Kind.SUPERSEDED, "");
      case ARCHIVED, EXPIRED -> new Outcome(id, Kind.REFUSED, "The case closed as " + how);
    };
  }
}
