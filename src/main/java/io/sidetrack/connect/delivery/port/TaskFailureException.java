package io.sidetrack.connect.delivery.port;

import io.sidetrack.connect.letter.RecordAddress;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Fails the task on purpose. The message goes into the task's trace, and may quote row values. The
 * summary goes into an event, and so holds none.
 */
public class TaskFailureException extends ConnectException {
  private static final long serialVersionUID = 1L;

  private final String summary;
  private final transient @Nullable RecordAddress record;

  /** Takes a message that holds no row values, and so is also the summary. */
  public TaskFailureException(String message) {
    this(message, message, null);
  }

  public TaskFailureException(String message, String summary, @Nullable RecordAddress record) {
    super(message);
    this.summary = summary;
    this.record = record;
  }

  public String summary() {
    return summary;
  }

  /** The record that caused the failure, if one did. */
  public @Nullable RecordAddress record() {
    return record;
  }
}
