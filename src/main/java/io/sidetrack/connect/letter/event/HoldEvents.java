package io.sidetrack.connect.letter.event;

/**
 * The cause codes and the details that readers of {@code hold-began} and {@code hold-ended} events
 * rely on. They are stored, and must not change.
 *
 * <p>A failed task is announced as a hold, because release 0.1.0 cannot read a new type of event.
 */
public final class HoldEvents {
  /** The code of a task, or a connector, that has FAILED. */
  public static final String TASK_FAILED = "task-failed";

  /** The code of every hold for which Kafka is the cause. */
  public static final String KAFKA = "kafka";

  public static final String CASE_LIMIT = "case-limit";
  public static final String IN_PLACE = "in-place";
  public static final String MISSING_TOPIC = "missing-topic";

  /** The code of a call into the sink that does not return. */
  public static final String BLOCKED = "blocked";

  /** The code of a start of the sink that is slow, and may yet succeed. */
  public static final String STARTING = "starting";

  /** The task id in an event about the connector itself. */
  public static final int CONNECTOR = -1;

  // With any of the following details, a hold has ended although its cause may remain.

  public static final String SCOPE_CHANGED = "the error has changed, and another hold follows";

  public static final String HANDED_OVER =
      "the task no longer has the partitions, and the cause may remain";

  public static final String ENDED_BY_FAILURE = "the task has failed";

  /**
   * The next owner of a partition writes this for a task that was killed. It ends every hold that
   * the task had announced before the event's time.
   */
  public static final String TASK_GONE =
      "the task is gone and another has its partitions, but the cause may remain";

  private HoldEvents() {}

  public static boolean isAboutTaskFailure(Event event) {
    return codeOf(event).equals(TASK_FAILED);
  }

  /** The code of the event's cause, or an empty string. */
  public static String codeOf(Event event) {
    Event.Cause cause = event.cause();
    return cause == null || cause.code() == null ? "" : cause.code();
  }
}
