package io.sidetrack.connect.verdict.reader;

import static io.sidetrack.connect.verdict.reader.ExceptionReflection.callGetter;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Recognises the outages that AWS services answer with HTTP 400 or 404, throttling above all.
 * {@link HttpErrorReader} reads the status itself.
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

  private static final DisguisedOutage REFUSED_CLIENT =
      new DisguisedOutage(
          "aws-client-refused",
          Ambiguity.NONE,
          "The service refuses the sink's token or signature. Check its credentials, its region and"
              + " the worker's clock.");

  private static final DisguisedOutage TIMED_OUT =
      new DisguisedOutage(
          "aws-request-timeout",
          Ambiguity.LOAD,
          "The service gave up waiting for the request. If it lasts, check the worker's network.");

  /** The AWS error codes that come with the status 400, and that are not about the record. */
  private static final Map<String, DisguisedOutage> OUTAGES_BY_CODE =
      Map.of(
          "AuthorizationHeaderMalformed", REFUSED_CLIENT,
          "ExpiredToken", REFUSED_CLIENT,
          "ExpiredTokenException", REFUSED_CLIENT,
          "IncompleteSignature", REFUSED_CLIENT,
          "InvalidToken", REFUSED_CLIENT,
          "RequestExpired", REFUSED_CLIENT,
          "TokenRefreshRequired", REFUSED_CLIENT,
          "RequestTimeout", TIMED_OUT);

  private static final ErrorSignal.Kind ERROR_CODE = new ErrorSignal.Kind("AWS error code");
  private static final String NO_SUCH_BUCKET = "NoSuchBucket";

  @Override
  public void registerErrorCodes(SignalTable table) {
    table.addRule(BuiltInRule.MISSING_TABLE, ERROR_CODE, NO_SUCH_BUCKET);
  }

  @Override
  public Optional<InferredError> inferFromWording(Throwable error, ErrorContext context) {
    return errorCodeOf(error).equals(NO_SUCH_BUCKET)
        ? Optional.of(
            InferredError.of(
                ErrorSignal.ofCode(ERROR_CODE, NO_SUCH_BUCKET, error), "the bucket does not exist"))
        : Optional.empty();
  }

  @Override
  public Optional<DisguisedOutage> findDisguisedOutage(ErrorEvidence evidence) {
    if (!evidence.hasCode("400")) {
      return Optional.empty();
    } else if (evidence.exceptionsWithCode("400").anyMatch(AwsErrorReader::isThrottling)
        || evidence.messageSaysAnyOf(THROTTLING_WORDS)) {
      return Optional.of(THROTTLED);
    }
    return evidence
        .exceptionsWithCode("400")
        .flatMap(error -> Stream.ofNullable(OUTAGES_BY_CODE.get(errorCodeOf(error))))
        .findFirst();
  }

  /** Version 2 of the AWS SDK knows throttling itself. With version 1, the code must tell. */
  private static boolean isThrottling(Throwable error) {
    String code = errorCodeOf(error).toLowerCase(Locale.ROOT);
    return Boolean.TRUE.equals(callGetter(error, "isThrottlingException"))
        || THROTTLING_WORDS.stream().anyMatch(code::contains);
  }

  /** The service's error code, from either version of the SDK, or an empty string. */
  private static String errorCodeOf(Throwable error) {
    if (callGetter(error, "getErrorCode") instanceof String code) {
      return code;
    }
    return callGetter(callGetter(error, "awsErrorDetails"), "errorCode") instanceof String code
        ? code
        : "";
  }
}
