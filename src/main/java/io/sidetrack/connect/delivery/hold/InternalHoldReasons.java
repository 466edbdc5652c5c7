package io.sidetrack.connect.delivery.hold;

import io.sidetrack.connect.letter.event.HoldEvents;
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
          "If the sink is slow, raise sidetrack.confirm.timeout or make it flush in put. A sink that keeps its own offsets needs sidetrack.mode=buffered.");

  public static final ClassifiedError UNCOMMITTED =
      newHoldError(
          Ambiguity.NONE,
          "uncommitted",
          "The sink takes records, but does not commit them, or keeps asking for them again",
          "See the sink's own lines in the worker's log, on every task. The records are delivered once the sink commits.");

  public static final ClassifiedError ONLY_SKIPPED =
      newHoldError(
          Ambiguity.LOAD,
          "skipped",
          "The sink reports that it skipped the records, and names none that failed",
          "See the sink's own lines in the worker's log.");

  public static final ClassifiedError CASE_LIMIT =
      newHoldError(
          Ambiguity.NONE,
          HoldEvents.CASE_LIMIT,
          "The task has as many open cases as sidetrack.cases.limit allows, and none can be archived",
          "Replay, discard or release the cases that others wait behind, or raise the limit. Retries and requests go on.");

  public static final ClassifiedError IN_PLACE =
      newHoldError(
          Ambiguity.NONE,
          HoldEvents.IN_PLACE,
          "A record that keeps its place in the partition, such as a truncate, waits for the cases before it",
          "It goes on once those cases are delivered or dead. Under strict ordering, replay, discard or release the dead ones.");

  private InternalHoldReasons() {}

  public static ClassifiedError missingTopic(String topic) {
    return newHoldError(
        Ambiguity.NONE,
        HoldEvents.MISSING_TOPIC,
        "The connector lists the topic " + topic + ", which does not exist",
        "Create the topic, or correct the connector's topics. If the worker can read it, point sidetrack.kafka.bootstrap.servers at the worker's cluster. Other topics go on.");
  }

  private static ClassifiedError newHoldError(
      Ambiguity ambiguity, String code, String error, String advice) {
    return new ClassifiedError(
        Verdict.HOLD, ClassifiedError.Trait.NONE, ambiguity, Failure.of(code, error), advice);
  }
}
