package io.sidetrack.connect.verdict.reader;

import static io.sidetrack.connect.verdict.reader.ExceptionReflection.callGetter;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * Recognises throttling by AWS services, many of which answer it with HTTP 400. {@link
 * HttpErrorReader} reads the status itself.
 */
final class AwsErrorReader implements ErrorReader {
  private static final DisguisedOutage THROTTLED =
      new DisguisedOutage(
          "throttled",
          Ambiguity.LOAD,
          "The service is throttling the sink. If it lasts, raise the quota.");

  /** Parts of the error codes and messages with which AWS services throttle, in lower case. */
  private static final List<String> THROTTLING_WORDS =
      List.of("throttl", "rate exceeded", "throughputexceeded", "limitexceeded", "toomanyrequests");

  @Override
  public Optional<DisguisedOutage> findDisguisedOutage(ErrorEvidence evidence) {
    boolean throttled =
        evidence.hasCode("400")
            && (evidence.exceptionsWithCode("400").anyMatch(AwsErrorReader::isThrottling)
                || evidence.messageSaysAnyOf(THROTTLING_WORDS));
    return throttled ? Optional.of(THROTTLED) : Optional.empty();
  }

  /**
   * Whether the AWS SDK's exception says that the request was throttled. Version 2 of the SDK tells
   * by {@code isThrottlingException}, and version 1 by {@code getErrorCode}.
   */
  private static boolean isThrottling(Throwable error) {
    return Boolean.TRUE.equals(callGetter(error, "isThrottlingException"))
        || (callGetter(error, "getErrorCode") instanceof String code
            && THROTTLING_WORDS.stream().anyMatch(code.toLowerCase(Locale.ROOT)::contains));
  }
}
