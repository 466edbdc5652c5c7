package io.sidetrack.connect.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.mongodb.MongoException;
import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.expression.RuleViolationException;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.UndecodableException;
import java.lang.reflect.Constructor;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Builds the exception that a row of {@code recognised-errors.tsv} describes. */
public final class SampleErrors {
  /** Some summaries name the place of the throw, which must not move when this file is edited. */
  private static final StackTraceElement[] STACK = {
    new StackTraceElement("com.example.Part", "apply", "Part.java", 42)
  };

  private SampleErrors() {}

  static Throwable create(String kind, String signal, String message)
      throws ReflectiveOperationException {
    Throwable error =
        switch (kind) {
          case "sql" -> sql(signal, message);
          case "postgres" -> postgres(signal, message);
          case "mongo" -> new MongoException(Integer.parseInt(signal), message);
          case "mongo-report" -> new NoStackTraceDlqException(message);
          case "search" -> new ElasticsearchException(signal, message);
          case "http" -> new HttpException(Integer.parseInt(signal));
          case "text" -> new RuntimeException(message);
          case "class" -> ofClass(signal, message);
          case "registry" -> new RegistryUnavailableException(signal, message, null);
          case "rule" -> new RuleViolationException(signal, message);
          case "undecodable" -> new UndecodableException(signal, message);
          case "converter" -> conversionFailure(signal, message);
          default -> throw new IllegalArgumentException("No such kind of error: " + kind);
        };
    error.setStackTrace(STACK);
    return error;
  }

  /** The signal is an SQLState, with the vendor's number after a slash if it has one. */
  private static SQLException sql(String signal, String message) {
    int vendorCode = signal.contains("/") ? Integer.parseInt(signal.substring(6)) : 0;
    return new SQLException(message, signal.substring(0, 5), vendorCode);
  }

  /** Bars separate the fields, and each begins with its letter in PostgreSQL's protocol. */
  private static SQLException postgres(String state, String fields) {
    return new PSQLException(
        new ServerErrorMessage(("SERROR|C" + state + "|" + fields).replace('|', '\0')));
  }

  /** The converter chooses the code, so this pins the codes too. */
  private static Throwable conversionFailure(String formats, String value) {
    try (FallbackConverter converter = new FallbackConverter()) {
      converter.configure(Map.of("formats", formats), false);
      return catchThrowable(() -> converter.toConnectData("orders", value.getBytes(UTF_8)));
    }
  }

  /** A name with no package is one of the {@link StandInExceptions}. */
  private static Throwable ofClass(String name, String message)
      throws ReflectiveOperationException {
    Class<?> type =
        Class.forName(name.contains(".") ? name : StandInExceptions.class.getName() + "$" + name);
    Constructor<?> constructor =
        Arrays.stream(type.getConstructors())
            .filter(c -> c.getParameterCount() == 0 || takesOnlyAMessage(c))
            .max(Comparator.comparingInt(Constructor::getParameterCount))
            .orElseThrow();
    return (Throwable)
        (takesOnlyAMessage(constructor)
            ? constructor.newInstance(message)
            : constructor.newInstance());
  }

  private static boolean takesOnlyAMessage(Constructor<?> constructor) {
    return Arrays.equals(constructor.getParameterTypes(), new Class<?>[] {String.class});
  }

  /** MongoDB's sink reports a refused record with a class of this name. */
  private static final class NoStackTraceDlqException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    NoStackTraceDlqException(String message) {
      super(message);
    }
  }

  private static final class ElasticsearchException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    ElasticsearchException(String type, String reason) {
      super("Elasticsearch exception [type=" + type + ", reason=" + reason + "]");
    }
  }

  /** This is public because Sidetrack reads the status by reflection. */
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
