package io.sidetrack.connect.delivery.hold;

import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.Verdict;

/** The causes of holds that delivery detects by itself, where there is no exception to classify. */
public final class InternalHoldReasons {
  public static final ClassifiedError NEVER_CONFIRMED =
      newHoldError(
          Ambiguity.LOAD,
          "unconfirmed",
          "The sink took the records, but its preCommit does not confirm them",
          "If the sink is slow, raise sidetrack.confirm.timeout or make it flush in put. A sink that keeps its own offsets cannot be wrapped.");

  public static final ClassifiedError ONLY_SKIPPED =
      newHoldError(
          Ambiguity.LOAD,
          "skipped",
          "The sink reports that it skipped the records, and names none that failed",
          "See the sink's own lines in the worker's log.");

  public static final ClassifiedError CASE_LIMIT =
      newHoldError(
          Ambiguity.NONE,
          "case-limit",
          "The task has as many open cases as sidetrack.cases.limit allows, and none can be archived",
          "Replay, discard or release the cases that others wait behind, or raise the limit. Retries and requests go on.");

  public static final ClassifiedError IN_PLACE =
      newHoldError(
          Ambiguity.NONE,
          "in-place",
          "A record that keeps its place in the partition, such as a truncate, waits for the cases before it",
          "It goes on once those cases are delivered or dead. Under strict ordering, replay, discard or release the dead ones.");

  /** The code of every hold for which Kafka is the cause. */
  public static final String KAFKA = "kafka";

  private InternalHoldReasons() {}

  private static ClassifiedError newHoldError(
      Ambiguity ambiguity, String code, String error, String advice) {
    return new ClassifiedError(
        Verdict.HOLD, ClassifiedError.Trait.NONE, ambiguity, Failure.of(code, error), advice);
  }
}
