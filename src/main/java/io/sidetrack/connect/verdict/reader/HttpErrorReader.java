package io.sidetrack.connect.verdict.reader;

import static io.sidetrack.connect.verdict.reader.ExceptionReflection.callGetter;
import static io.sidetrack.connect.verdict.rule.ErrorSignal.Kind.CLASS;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the HTTP status of any client's exception, from a getter or else from its message. */
final class HttpErrorReader implements ErrorReader {
  static final ErrorSignal.Kind STATUS = new ErrorSignal.Kind("HTTP status");

  private static final List<String> STATUS_GETTERS =
      List.of("getStatusCode", "statusCode", "getStatus", "status", "getResponseCode");

  private static final Pattern STATUS_IN_MESSAGE =
      Pattern.compile(
          "(?i)\\b(?:HTTP(?:/[\\d.]+)?|status(?: ?code)?|response code)[ :=]{1,3}([45]\\d\\d)\\b");

  /** All that Aiven's HTTP sink says, whether the answer was 400, 503 or none at all. */
  private static final String NO_STATUS = "Sending failed and no retries remain, stopping";

  @Override
  public void registerErrorCodes(SignalTable table) {
    table
        .addRule(BuiltInRule.REQUEST_FAILED, ErrorSignal.Kind.WORDING, NO_STATUS)
        .addRule(BuiltInRule.CREDENTIALS, STATUS, "401", "407")
        .addRule(BuiltInRule.OVERLOADED, STATUS, "429", "507")
        .addRule(BuiltInRule.UNAVAILABLE, STATUS, "408", "502", "503", "504")
        .addRule(BuiltInRule.FORBIDDEN, STATUS, "403")
        .addRule(BuiltInRule.TOO_LARGE, STATUS, "413")
        .addRule(BuiltInRule.BAD_VALUE, STATUS, "400", "422")
        .addRule(
            BuiltInRule.UNREACHABLE,
            CLASS,
            "HttpTimeoutException",
            "NoHttpResponseException",
            "ConnectionClosedException")
        // No connection could be opened.
        .setHoldAmbiguity(
            Ambiguity.NONE, CLASS, "ConnectTimeoutException", "HttpConnectTimeoutException");
  }

  @Override
  public boolean readCodes(Throwable error, Consumer<ErrorSignal> found) {
    boolean hasStatus = false;
    for (String getter : STATUS_GETTERS) {
      Object status = callGetter(error, getter);
      Object number = status instanceof Enum<?> ? callGetter(status, "getStatus") : status;
      if (number instanceof Integer code && code >= 400 && code < 600) {
        found.accept(ErrorSignal.ofCode(STATUS, code.toString(), error));
        hasStatus = true;
      }
    }
    return hasStatus;
  }

  @Override
  public Optional<ErrorSignal> findCodeInMessage(Throwable error, ErrorContext context) {
    Matcher status = STATUS_IN_MESSAGE.matcher(CauseChain.truncatedMessageOf(error));
    while (status.find()) {
      if (!context.anyRecordContains(status.group())) {
        return Optional.of(ErrorSignal.ofCode(STATUS, status.group(1), error));
      }
    }
    return Optional.empty();
  }

  @Override
  public Optional<InferredError> inferFromWording(Throwable error, ErrorContext context) {
    return NO_STATUS.equals(error.getMessage())
        ? Optional.of(InferredError.of(ErrorSignal.ofWording(NO_STATUS, error), ""))
        : Optional.empty();
  }

  /** Services answer 400 for quotas and limits too, so a 400 with no other code proves little. */
  @Override
  public boolean mayBeDisguisedOutage(ErrorEvidence evidence) {
    return evidence.hasCode("400")
        && evidence.signals().stream()
            .allMatch(signal -> !signal.hasCode() || signal.code().equals("400"));
  }
}
