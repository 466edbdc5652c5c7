package io.sidetrack.connect.verdict.reader;

import static io.sidetrack.connect.verdict.rule.ErrorSignal.Kind.CLASS;

import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Reads the exceptions of Sidetrack's own converter and transforms. They are recognised by name,
 * like any other, because those plugins may have been loaded by another class loader. It also
 * passes on the outages that {@link SchemaRegistryErrors} finds in any converter's error.
 */
public final class SidetrackErrorReader implements ErrorReader {
  private static final String UNDECODABLE = "UndecodableException";
  private static final String RULE_VIOLATION = "RuleViolationException";
  private static final String REGISTRY_UNAVAILABLE = "RegistryUnavailableException";

  private static final List<String> WITH_CODE =
      List.of(UNDECODABLE, RULE_VIOLATION, REGISTRY_UNAVAILABLE);
  private static final List<String> SELF_EXPLANATORY = List.of(UNDECODABLE, RULE_VIOLATION);

  SidetrackErrorReader() {}

  @Override
  public void registerErrorCodes(SignalTable table) {
    table
        .addRule(BuiltInRule.REGISTRY, CLASS, REGISTRY_UNAVAILABLE)
        .addRule(BuiltInRule.UNDECODABLE, CLASS, UNDECODABLE)
        .addRule(BuiltInRule.VALIDATION_RULE, CLASS, RULE_VIOLATION);
  }

  /**
   * Only says whether the exception is one of Sidetrack's that has a code, so that no later reader
   * is asked. It passes nothing to {@code found}, because the caller has already read the code with
   * {@link #codeOf} and put it into the signals for the exception's class names.
   */
  @Override
  public boolean readCodes(Throwable error, Consumer<ErrorSignal> found) {
    return hasOwnCode(error);
  }

  @Override
  public Optional<DisguisedOutage> findDisguisedOutage(ErrorEvidence evidence) {
    return SchemaRegistryErrors.findDisguisedOutage(evidence);
  }

  /** The code of one of Sidetrack's exceptions, or an empty string for any other exception. */
  public static String codeOf(Throwable error) {
    return hasOwnCode(error) && ExceptionReflection.callGetter(error, "code") instanceof String code
        ? code
        : "";
  }

  private static boolean hasOwnCode(Throwable error) {
    return WITH_CODE.contains(ExceptionReflection.className(error));
  }

  /** Whether the exception's message says all there is to say, so that no frames are needed. */
  public static boolean isSelfExplanatory(Throwable error) {
    return SELF_EXPLANATORY.contains(ExceptionReflection.className(error));
  }
}
