package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Interprets the errors of a schema registry. It is not an {@link ErrorReader}, because a registry
 * has no error codes or exception classes of its own to register. Its failure is recognised by the
 * HTTP status in a converter's error.
 */
public final class SchemaRegistryErrors {
  /** The code of a {@code RegistryUnavailableException} ends in the status, if there was one. */
  private static final Pattern STATUS_IN_CODE = Pattern.compile("\\d{3}$");

  private SchemaRegistryErrors() {}

  /** Whether a signal in a converter's error shows that the registry failed, and not the bytes. */
  public static boolean showsRegistryFailure(ErrorSignal signal) {
    return signal.hasKind(HttpErrorReader.STATUS)
        ? signal.value().startsWith("5")
        : signal.value().equals("RetriableException");
  }

  /**
   * Tells from the registry's HTTP status whether one record can be the cause of the error. Empty
   * if the registry did not answer with a status.
   */
  public static Optional<Ambiguity> ambiguityOfRegistryResponse(List<ErrorSignal> signals) {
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

  /** A 403 or a 404 may be about one schema id or one subject, and so about one record. */
  private static Ambiguity ambiguityOfStatus(String status) {
    return switch (status) {
      case "401", "407" -> Ambiguity.NONE;
      case "408", "429" -> Ambiguity.LOAD;
      default -> status.startsWith("5") ? Ambiguity.LOAD : Ambiguity.REPEATABLE;
    };
  }
}
