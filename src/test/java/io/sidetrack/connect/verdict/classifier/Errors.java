package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.SecretRedactor;
import io.sidetrack.connect.verdict.Stage;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Exceptions as sinks throw them. Where a sink's jar is not at hand, a class has just its name. */
public final class Errors {
  public static final SecretRedactor NO_SECRETS = new SecretRedactor(Map.of(), Set.of());
  static final ErrorClassifier CLASSIFIER = new ErrorClassifier(List.of(), NO_SECRETS, true);

  private Errors() {}

  static ClassifiedError classify(Throwable error) {
    return CLASSIFIER.classify(error, put());
  }

  static ErrorContext put(Object... values) {
    return at(Stage.TASK_PUT, values);
  }

  static ErrorContext at(Stage stage, Object... values) {
    return new ErrorContext(
        stage,
        "com.example.Part",
        "orders",
        Arrays.stream(values)
            .map(v -> new SinkRecord("orders", 0, null, "k", null, v, 0))
            .toList());
  }

  static ConnectException wrapped(Throwable cause) {
    return new ConnectException("The sink failed", cause);
  }

  static SQLException sql(String state) {
    return new SQLException("Refused", state);
  }

  /** Each field begins with its letter in PostgreSQL's protocol. */
  static PSQLException postgres(String... fields) {
    return new PSQLException(new ServerErrorMessage("SERROR\0" + String.join("\0", fields)));
  }

  public static final class NoStackTraceDlqException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    NoStackTraceDlqException(String message) {
      super(message);
    }
  }

  static final class JDBCConnectionException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    JDBCConnectionException(SQLException cause) {
      super(cause);
    }
  }

  static final class MaxAllowedPacketException extends IOException {
    private static final long serialVersionUID = 1L;
  }

  public static final class WriteSkippedException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  public static final class ElasticsearchException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public enum RestStatus {
      TOO_MANY_REQUESTS;

      public int getStatus() {
        return 429;
      }
    }

    ElasticsearchException(String message) {
      super(message);
    }

    public RestStatus status() {
      return RestStatus.TOO_MANY_REQUESTS;
    }
  }

  public static final class HttpException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int status;

    HttpException(int status) {
      this.status = status;
    }

    public int getStatusCode() {
      return status;
    }
  }
}
