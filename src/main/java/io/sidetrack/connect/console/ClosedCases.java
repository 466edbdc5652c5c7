package io.sidetrack.connect.console;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Requester;
import java.util.Optional;

/** Tells an operator what became of a case that closed before they could act on it. */
final class ClosedCases {
  /** How many cases of one selection are worth looking up, since each takes a pass over events. */
  static final int MAX_LOOKUPS = 5;

  static final String NO_DETAILS = "The record's case has closed.";

  private ClosedCases() {}

  /** The newest event that closed a case of this record, if the events topic still has one. */
  static Optional<Event> findClosingEvent(
      ConnectorRegistry.OpenConnector connector, RecordAddress id) {
    return connector.recentEvents().historyOf(id, 0).stream()
        .filter(event -> event.outcome() != null)
        .findFirst();
  }

  /** A sentence that says how the record's case closed, and who asked for that. */
  static String describe(ConnectorRegistry.OpenConnector connector, RecordAddress id) {
    return findClosingEvent(connector, id).map(ClosedCases::describe).orElse(NO_DETAILS);
  }

  static String describe(Event closing) {
    // With any other outcome, the event names someone whose request came to nothing.
    boolean asked =
        closing.outcome() == Event.Outcome.DELIVERED
            || closing.outcome() == Event.Outcome.DISCARDED;
    Requester asker = asked ? closing.asker() : null;
    return "The record's case has closed: it was %s%s."
        .formatted(closing.outcome(), asker == null ? "" : " at the request of " + asker.by());
  }
}
