package io.sidetrack.connect.cli.output;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.triage.query.RequestStatus;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The words for a record's requests and events. The caller escapes them for the terminal. */
public final class HistoryText {
  private HistoryText() {}

  /** The word for what happened, such as "dead-letter", "delivered" or "withdrawn". */
  public static String nameOf(Event event) {
    if (event.cancelsRequest()) {
      return event.withdrawnBy() == null ? "replaced" : "withdrawn";
    }
    return requireNonNullElse(event.outcome(), event.type()).toString();
  }

  public static String describe(Event event) {
    List<String> parts = new ArrayList<>();
    Requester asker = event.asker();
    if (asker != null) {
      parts.add((event.action() == null ? "" : event.action() + " ") + describeAsker(asker));
      if (asker.changed() != null) {
        parts.add("changes " + String.join(", ", asker.changed()));
      }
    }
    if (event.detail() != null) {
      parts.add(event.detail());
    }
    if (event.cause() != null) {
      parts.add(event.cause().summary());
    }
    return String.join("; ", parts);
  }

  public static String describe(RequestStatus request) {
    return "%s, waiting for %s; %s"
        .formatted(request.action(), request.waitingFor(), describeAsker(request.asker()));
  }

  /** A phrase such as "asked by on-call (verified): wrong sign". */
  public static String describeAsker(@Nullable Requester asker) {
    return "asked by "
        + Requester.nameOf(asker)
        + (asker != null && asker.verified() ? " (verified)" : "")
        + (asker == null || asker.reason().isEmpty() ? "" : ": " + asker.reason());
  }
}
