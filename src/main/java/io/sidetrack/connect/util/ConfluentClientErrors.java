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
  private static final String TOKEN_ERROR = "SchemaRegistryOauthTokenRetrieverException";
  private static final String HTTP_CLIENT = ".schemaregistry.client.rest.RestService";

  /** The statuses with which a registry says that it lacks a schema, or rejects one. */
  private static final Set<Integer> REFUSAL_STATUSES = Set.of(404, 409, 422);

  private ConfluentClientErrors() {}

  /** Whether the exception shows that a request got no answer from the registry about a schema. */
  public static boolean isFailedRequest(Throwable error) {
    if (isNamed(error, HTTP_ERROR)) {
      return isHttpFailure(error);
    }
    // Whatever else is thrown during a request, such as the parser's error for a proxy's login
    // page, has nothing to do with the record's bytes.
    return isTokenFailure(error)
        || Arrays.stream(error.getStackTrace())
            .anyMatch(frame -> frame.getClassName().endsWith(HTTP_CLIENT));
  }

  /**
   * Whether the exception holds an HTTP error other than the registry's own refusal of a schema. A
   * proxy answers 404 too. Only the registry adds an error code that extends the status, such as
   * 40403.
   */
  public static boolean isHttpFailure(Throwable error) {
    if (!isNamed(error, HTTP_ERROR)) {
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

  /** Whether the OAuth issuer gave no usable token. Such an exception has no HTTP status. */
  public static boolean isTokenFailure(Throwable error) {
    return isNamed(error, TOKEN_ERROR);
  }

  /** The HTTP status of the answer that caused the exception, or null if there was no answer. */
  public static @Nullable Integer statusOf(Throwable error) {
    return isNamed(error, HTTP_ERROR) ? callIntGetter(error, "getStatus") : null;
  }

  private static boolean isNamed(Throwable error, String simpleName) {
    String name = error.getClass().getName();
    return name.endsWith("." + simpleName) || name.endsWith("$" + simpleName);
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
