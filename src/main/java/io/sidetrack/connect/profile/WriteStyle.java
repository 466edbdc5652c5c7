package io.sidetrack.connect.profile;

import io.sidetrack.connect.letter.ordering.Ordering;

/** What a sink does with each record, which decides how much the order of records matters. */
public enum WriteStyle {
  REPLACES_ROWS(
      Ordering.LATEST,
      "it overwrites a whole row with each record. If the Kafka key names that row, a later"
          + " record need not wait for a failed one"),
  APPENDS_ROWS(
      Ordering.NONE,
      "it adds a row for each record. If no record depends on an earlier one, none need wait"),
  UPDATES_PARTS_OF_ROWS(
      Ordering.STRICT,
      "it changes parts of a row. If each change builds on the last, none should pass a dead"
          + " letter");

  private final Ordering suggestedOrdering;
  private final String reason;

  WriteStyle(Ordering suggestedOrdering, String reason) {
    this.suggestedOrdering = suggestedOrdering;
    this.reason = reason;
  }

  public Ordering suggestedOrdering() {
    return suggestedOrdering;
  }

  /** Completes the sentence "This ordering suits the sink, because". */
  public String reason() {
    return reason;
  }
}
