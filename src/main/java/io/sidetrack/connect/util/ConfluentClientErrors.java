package io.sidetrack.connect.util;

import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads the exceptions of Confluent's schema registry client. Confluent's converters wrap most of
 * them in the same {@code DataException} as a bad record, so callers ask about each exception of
 * the cause chain. The classes are in another plugin's class loader, and are recognised by name.
 */
public final class ConfluentClientErrors {
  private static final String HTTP_ERROR = "RestClientException";
  private static final String HTTP_CLIENT = ".schemaregistry.client.rest.RestService";
  private static final String TOKEN_PACKAGE = ".schemaregistry.client.security.bearerauth.";
  private static final String KAFKA_PACKAGE = "org.apache.kafka.connect.";

  /** The statuses with which a registry says that it lacks a schema, or rejects one. */
  private static final Set<Integer> REFUSAL_STATUSES = Set.of(404, 409, 422);

  private ConfluentClientErrors() {}

  /**
   * Whether the exception shows that a request got no answer from the registry about a schema.
   *
   * @param converterClass the name of the converter whose error has this exception in its chain
   */
  public static boolean isFailedRequest(Throwable error, String converterClass) {
    if (isHttpError(error)) {
      return isHttpFailure(error);
    }
    // Whatever else is thrown during a request, such as the parser's error for a proxy's login
    // page, has nothing to do with the record's bytes. Only the stack trace shows that, and reading
    // stack traces slows a flood of undecodable records. Kafka's own converters use no registry, so
    // their stack traces are not read.
    return !converterClass.startsWith(KAFKA_PACKAGE) && wasThrownIn(error, HTTP_CLIENT);
  }

  /**
   * Whether the exception holds an HTTP error other than the registry's own refusal of a schema. A
   * proxy answers 404 too. Only the registry adds an error code that extends the status, such as
   * 40403.
   */
  public static boolean isHttpFailure(Throwable error) {
    if (!isHttpError(error)) {
      return false;
    }
    Integer status = statusOf(error);
    if (status == null || !REFUSAL_STATUSES.contains(status)) {
      return true;
    }
    Integer code = callIntGetter(error, "getErrorCode");
    // An incompatible schema is the one refusal whose error code is the bare status.
    return code != null && code / 100 != status && !(status == 409 && code == 409);
  }

  /**
   * Whether the exception arose while a bearer token was fetched. It has no HTTP status, and its
   * class varies: an issuer's 401 gives a plain {@code KafkaException}.
   */
  public static boolean isTokenFailure(Throwable error) {
    return wasThrownIn(error, TOKEN_PACKAGE);
  }

  /** The HTTP status of the answer that caused the exception, or null if there was no answer. */
  public static @Nullable Integer statusOf(Throwable error) {
    return isHttpError(error) ? callIntGetter(error, "getStatus") : null;
  }

  private static boolean isHttpError(Throwable error) {
    String name = error.getClass().getName();
    return name.endsWith("." + HTTP_ERROR) || name.endsWith("$" + HTTP_ERROR);
  }

  private static boolean wasThrownIn(Throwable error, String partOfClassName) {
    return Arrays.stream(error.getStackTrace())
        .anyMatch(frame -> frame.getClassName().contains(partOfClassName));
  }

  private static @Nullable Integer callIntGetter(Throwable error, String getter) {
    try {
      return error.getClass().getMethod(getter).invoke(error) instanceof Integer number
          ? number
          : null;
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }
}
