package io.sidetrack.connect.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import java.util.Map;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Thrown when Kafka refuses a call or does not answer, or when a topic is not as Sidetrack needs
 * it. The message is one line, and holds no secret or row value.
 */
public final class ClusterException extends ConnectException {
  private static final long serialVersionUID = 1L;

  private final String advice;
  private final transient Map<Integer, RecordAddress> written;

  public ClusterException(String message, String advice, @Nullable Throwable cause) {
    this(message, advice, cause, Map.of());
  }

  private ClusterException(
      String message,
      String advice,
      @Nullable Throwable cause,
      Map<Integer, RecordAddress> written) {
    super(message, cause);
    this.advice = advice;
    this.written = written;
  }

  /** Returns this failure for a write of which Kafka acknowledged these records. */
  public ClusterException afterWriting(Map<Integer, RecordAddress> acknowledged) {
    return new ClusterException(requireNonNull(getMessage()), advice, getCause(), acknowledged);
  }

  /** For a failed write, the address of each acknowledged record, by its index in the write. */
  public Map<Integer, RecordAddress> written() {
    return written;
  }

  public static ClusterException forStoppedClient() {
    return new ClusterException("Sidetrack stopped before Kafka answered.", "Try again.", null);
  }

  /**
   * Returns what the operator can do, as one line. If a command fixes the problem, the line ends
   * with that command.
   */
  public String advice() {
    return advice;
  }

  /** Whether Kafka refused the call because the client lacks an ACL. */
  public boolean isForbidden() {
    return getCause() instanceof AuthorizationException;
  }

  /** Whether the broker refused the client's login, or either side the other's certificate. */
  public boolean isLoginRefused() {
    return getCause() instanceof AuthenticationException;
  }

  /** Whether Kafka did not answer, or reported a state that passes by itself. */
  public boolean isTransient() {
    return getCause() instanceof RetriableException;
  }

  /**
   * Returns the simple class name of the cause, for use in a log. If Kafka reported no error, it
   * returns this exception's own class name.
   */
  public String errorClass() {
    return requireNonNullElse(getCause(), this).getClass().getSimpleName();
  }
}
