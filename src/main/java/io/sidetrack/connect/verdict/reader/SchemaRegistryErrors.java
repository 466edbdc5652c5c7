package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.util.ConfluentClientErrors;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Interprets the errors of a schema registry. It is not an {@link ErrorReader}, because a registry
 * has no error codes or exception classes of its own to register. Its failure is recognised by the
 * HTTP status or the client's exception in a converter's error.
 */
public final class SchemaRegistryErrors {
  /** The code of a {@code RegistryUnavailableException} ends in the status, if there was one. */
  private static final Pattern STATUS_IN_CODE = Pattern.compile("\\d{3}$");

  /** What Sidetrack's own registry client throws when it gets no OAuth token. */
  private static final String NO_TOKEN = "TokenIssuerException";

  private static final DisguisedOutage REFUSED_BY_PROXY =
      new DisguisedOutage(
          "registry",
          Ambiguity.REPEATABLE,
          "Check the schema registry, any proxy in front of it, and the converter's URL.");

  private SchemaRegistryErrors() {}

  /** Whether a converter's error shows that the registry failed, and not the bytes. */
  public static boolean showsRegistryFailure(ErrorEvidence evidence) {
    String converterClass = evidence.context().component();
    return evidence.signals().stream()
        .anyMatch(signal -> showsRegistryFailure(signal, converterClass));
  }

  private static boolean showsRegistryFailure(ErrorSignal signal, String converterClass) {
    if (signal.hasKind(HttpErrorReader.STATUS)) {
      return signal.value().startsWith("5");
    }
    return signal.value().equals("RetriableException")
        || (isOwnClass(signal)
            && ConfluentClientErrors.isFailedRequest(signal.source(), converterClass));
  }

  /** An exception has a signal for each of its superclasses. This picks one of them. */
  private static boolean isOwnClass(ErrorSignal signal) {
    return signal.value().equals(ExceptionReflection.className(signal.source()));
  }

  /** Recognises a request to the registry that failed with a status for bad data, such as 400. */
  static Optional<DisguisedOutage> findDisguisedOutage(ErrorEvidence evidence) {
    return evidence.context().stage().isConverter()
            && evidence.causes().all().stream().anyMatch(ConfluentClientErrors::isHttpFailure)
        ? Optional.of(REFUSED_BY_PROXY)
        : Optional.empty();
  }

  /**
   * Tells from the answer of the registry or its token issuer whether one record can be the cause
   * of the error. Empty if there was no such answer.
   */
  public static Optional<Ambiguity> ambiguityOfRegistryResponse(List<ErrorSignal> signals) {
    if (signals.stream().anyMatch(SchemaRegistryErrors::showsTokenFailure)) {
      return Optional.of(Ambiguity.NONE);
    }
    return signals.stream()
        .filter(
            signal ->
                signal.hasKind(HttpErrorReader.STATUS)
                    || ErrorReaders.SIGNALS.isSignalMappedToRule(signal, BuiltInRule.REGISTRY))
        .map(signal -> STATUS_IN_CODE.matcher(signal.code()))
        .filter(Matcher::find)
        .map(Matcher::group)
        .findFirst()
        .map(SchemaRegistryErrors::ambiguityOfStatus);
  }

  private static boolean showsTokenFailure(ErrorSignal signal) {
    return signal.value().equals(NO_TOKEN)
        || (isOwnClass(signal) && ConfluentClientErrors.isTokenFailure(signal.source()));
  }

  /** A 403 or a 404 may be about one schema id or one subject, and so about one record. */
  private static Ambiguity ambiguityOfStatus(String status) {
    return switch (status) {
      case "401", "407" -> Ambiguity.NONE;
      case "408", "429" -> Ambiguity.LOAD;
      default -> status.startsWith("5") ? Ambiguity.LOAD : Ambiguity.REPEATABLE;
    };
  }
}
