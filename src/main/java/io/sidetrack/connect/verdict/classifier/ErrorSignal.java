package io.sidetrack.connect.verdict.classifier;

import java.util.Map;
import java.util.Set;

/**
 * One thing that an exception says about itself.
 *
 * @param value what {@link BuiltInRules} looks up
 * @param code what the user is shown, or empty if this clue is no code
 */
record ErrorSignal(Kind kind, String value, String code, Throwable source) {
  enum Kind {
    /** An SQLState's class ({@code 23}), the state, or the state and the vendor's number. */
    SQL,
    MONGO,
    /** An error type of Elasticsearch or OpenSearch. */
    SEARCH,
    HTTP,
    /** The simple name of the exception's class, or of a superclass. */
    CLASS,
    /** A phrase in the message, in lower case. */
    TEXT
  }

  boolean isIn(Map<Kind, Set<String>> signs) {
    return signs.getOrDefault(kind, Set.of()).contains(value);
  }
}
