package io.sidetrack.connect.verdict.rule;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.Verdict;

/**
 * The built-in verdict rules, in order of precedence: if several apply to an error, the one that is
 * declared first wins. Outages come before bad data, because a wrong hold costs one more try, while
 * a wrong dead letter sets a good record aside. Each target's {@code ErrorReader} says which of its
 * codes and exception classes select which rule.
 *
 * <p>Do not change a rule's {@link #fallbackErrorCode}, its {@link #meaning}, its position in this
 * list, or the {@link ErrorSignal}s that select it. All four affect errors' codes and fingerprints,
 * which users write into their own rules. Two changes are safe: {@link
 * SignalTable#setHoldAmbiguity} says whether a code's hold is probed, and a {@link DisguisedOutage}
 * holds an error that its rule would dead-letter.
 */
public enum BuiltInRule {
  REGISTRY(
      "registry",
      "The schema registry is down or refuses us",
      ErrorHandling.hold(
          Ambiguity.LOAD,
          "Check the schema registry, and the converter's URL and credentials. A 403 may also"
              + " mean that the record names a schema id that does not exist.")),
  UNDECODABLE("undecodable", "The bytes cannot be decoded", deadLetter(Trait.NONE)),
  VALIDATION_RULE("rule", "The record breaks a rule", deadLetter(Trait.NONE)),
  CONTENTION(
      "contention",
      "The write lost to a lock, a deadlock or a time limit",
      ErrorHandling.hold(
          Ambiguity.LOAD,
          "If it lasts, look for long transactions and slow statements in the target.")),
  CREDENTIALS(
      "credentials",
      "The target refuses the sink's credentials",
      ErrorHandling.hold(
          Ambiguity.NONE, "Check the sink's user and password, in its config and in the target.")),
  READ_ONLY(
      "read-only",
      "The target is read-only",
      ErrorHandling.hold(
          Ambiguity.NONE, "Make the target writable, or point the sink at the primary.")),
  OVERLOADED(
      "overloaded",
      "The target is overloaded or out of room",
      ErrorHandling.hold(
          Ambiguity.LOAD, "Check the target's load, disk space, connection limit and quota.")),
  UNAVAILABLE("unavailable", "The target is down or out of reach", holdForConnection()),
  FORBIDDEN(
      "forbidden",
      "The sink's user lacks a right",
      ErrorHandling.hold(
          Ambiguity.REPEATABLE,
          "Grant the sink's user the right that the error names. If it has that right, look"
              + " for a row-level policy or a trigger that refuses the record.")),
  MISSING_TABLE(
      "missing-table",
      "The target lacks a table, column or index",
      ErrorHandling.hold(
          Ambiguity.REPEATABLE,
          "Create what the error names, unless only a stray record asks for it. Held"
              + " records go on by themselves once it is there; dead ones need a replay.")),
  INDEX_BLOCKED(
      "index-blocked",
      "The index takes no writes",
      ErrorHandling.hold(
          Ambiguity.REPEATABLE, "Open the index, lift its block or bring back its shards.")),
  STORAGE(
      "storage",
      "The sink cannot use its storage or its catalog",
      ErrorHandling.hold(
          Ambiguity.NONE,
          "Check that the warehouse and the catalog are up, have room, and let the sink write. If a"
              + " commit failed, the worker's log has the cause.")),
  MISSING_PARENT(
      "missing-parent",
      "A row that this one depends on is missing, or one depends on it",
      retry("Deliver the other row, then replay this one.")),
  DUPLICATE("duplicate", "Duplicate key", deadLetter(Trait.DUPLICATE_KEY)),
  /** A broken constraint that may be a foreign key, whose parent row may still arrive. */
  RETRIABLE_CONSTRAINT("constraint", "The row breaks a constraint", retry(replayAdvice())),
  CONSTRAINT("constraint", "The row breaks a constraint", deadLetter(Trait.NONE)),
  TOO_LARGE("too-large", "The record is too large for the target", deadLetter(Trait.NONE)),
  BAD_VALUE("bad-value", "The target refuses a value", deadLetter(Trait.NONE)),
  /**
   * This rule is declared after the rules for bad data, so that a bad row's own error wins if it is
   * in the same cause chain. A database reports an aborted transaction for the rows after the bad
   * row.
   */
  ABORTED(
      "aborted",
      "The sink's transaction was aborted",
      ErrorHandling.hold(
          Ambiguity.LOAD, "If it lasts, look in the worker's log for the error that aborted it.")),
  UNREACHABLE("unreachable", "The connection failed or timed out", holdForConnection()),
  MISCONFIGURED(
      "misconfigured",
      "A setting is wrong",
      ErrorHandling.hold(Ambiguity.REPEATABLE, "Correct the setting that the error names.")),
  BROKEN_PLUGIN(
      "broken-plugin",
      "A class is missing or of the wrong version",
      ErrorHandling.hold(
          Ambiguity.REPEATABLE, "Check the jars in the plugin's folder on this worker.")),
  /**
   * The sink hides whether the target refused the record or was down. So the error is put to the
   * same test as an unknown one, but a user's rule for it would be a mistake.
   */
  REQUEST_FAILED(
      "request-failed",
      "The HTTP request failed, and the sink does not pass on the status",
      new ErrorHandling(
          Verdict.RETRY,
          Trait.UNKNOWN,
          Ambiguity.NONE,
          "The worker's log has the server's status and answer, or the connection's error. Write no"
              + " rule for this error: an outage and a bad record give the same one.")),
  /** No signal selects this rule. It is the fallback when the root cause points to bad data. */
  UNFIT("unfit", "The record's shape or values were refused", deadLetter(Trait.NONE)),
  /** No signal selects this rule. It is the last fallback, and its errors have no default code. */
  UNKNOWN("", "Unknown error", new ErrorHandling(Verdict.RETRY, Trait.UNKNOWN, Ambiguity.NONE, ""));

  private final String fallbackErrorCode;
  private final String meaning;

  @SuppressWarnings("ImmutableEnumChecker") // It is a record of enums and a string.
  private final ErrorHandling defaultErrorHandling;

  BuiltInRule(String defaultCode, String meaning, ErrorHandling usualHandling) {
    this.fallbackErrorCode = defaultCode;
    this.meaning = meaning;
    this.defaultErrorHandling = usualHandling;
  }

  /** The rule's name in the manual. It is the code of an error that has no code of its own. */
  public String fallbackErrorCode() {
    return fallbackErrorCode;
  }

  /** The words with which the failure's summary begins. */
  public String meaning() {
    return meaning;
  }

  /** The handling that applies unless other signals of the error call for a different one. */
  public ErrorHandling defaultErrorHandling() {
    return defaultErrorHandling;
  }

  private static ErrorHandling deadLetter(Trait trait) {
    return new ErrorHandling(Verdict.DEAD_LETTER, trait, Ambiguity.NONE, replayAdvice());
  }

  private static ErrorHandling retry(String advice) {
    return new ErrorHandling(Verdict.RETRY, Trait.NONE, Ambiguity.NONE, advice);
  }

  private static ErrorHandling holdForConnection() {
    return ErrorHandling.hold(
        Ambiguity.LOAD,
        "Check that the target is running and that this worker can reach it. If only some records"
            + " fail, they may be too large or too slow to write.");
  }

  private static String replayAdvice() {
    return "Correct the record or the target, then replay it.";
  }
}
