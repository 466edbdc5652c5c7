package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.expression.RecordVariables;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.SecretRedactor;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.reader.CauseChain;
import io.sidetrack.connect.verdict.reader.ErrorReaders;
import io.sidetrack.connect.verdict.reader.ExceptionReflection;
import io.sidetrack.connect.verdict.rule.ErrorHandling;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives an exception its verdict. The first of the user's {@code sidetrack.rules} that matches
 * decides, and otherwise the built-in rules do.
 *
 * <p>The failure's code, summary and fingerprint always come from the built-in rules, so that a
 * user's rule can test them. The connector's secrets are taken out of the failure's texts. Each
 * verdict is logged at debug level with the rule that gave it, and never with an error's message.
 */
public final class ErrorClassifier {
  private static final Logger log = LoggerFactory.getLogger(ErrorClassifier.class);

  private final List<UserRule> userRules;
  private final UserRuleWarnings warnings;
  private final FailureFormatter formatter;

  /**
   * If {@code includeValues} is false, failures leave out exceptions' messages, which may quote
   * rows.
   */
  public ErrorClassifier(List<UserRule> userRules, SecretRedactor secrets, boolean includeValues) {
    this(userRules, secrets, includeValues, new UserRuleWarnings(log::warn, System::nanoTime));
    userRules.forEach(rule -> rule.warnings().forEach(log::warn));
  }

  ErrorClassifier(
      List<UserRule> userRules,
      SecretRedactor secrets,
      boolean includeValues,
      UserRuleWarnings warnings) {
    this.userRules = List.copyOf(userRules);
    this.warnings = warnings;
    this.formatter = new FailureFormatter(secrets, includeValues);
  }

  public ClassifiedError classify(Throwable error, ErrorContext errorContext) {
    CauseChain causes = new CauseChain(error);
    RuleMatch match = BuiltInRuleMatcher.match(causes, errorContext);
    Failure failure = formatter.toFailure(causes, match, errorContext);
    ErrorHandling handling = match.handling();
    ClassifiedError builtIn =
        new ClassifiedError(
            handling.verdict(),
            handling.trait(),
            handling.ambiguity(),
            failure,
            adviceFor(handling, failure));
    if (!userRules.isEmpty()) {
      RecordVariables variables = UserRule.variablesFor(causes, failure, errorContext);
      for (UserRule rule : userRules) {
        if (matches(rule, variables, errorContext)) {
          ClassifiedError byUser = applyUserRule(builtIn, rule);
          logVerdict(
              byUser, () -> "the user's rule sidetrack.rules." + rule.name(), match, errorContext);
          return byUser;
        }
      }
    }
    logVerdict(builtIn, match.reason(), match, errorContext);
    return builtIn;
  }

  private static void logVerdict(
      ClassifiedError result, Supplier<String> reason, RuleMatch match, ErrorContext errorContext) {
    if (log.isDebugEnabled()) {
      log.debug(
          "The verdict for {} is {}, by {}. Stage {}, exception {}, code '{}', fingerprint {}{}",
          describeRecords(errorContext),
          result.verdict(),
          reason.get(),
          errorContext.stage(),
          ExceptionReflection.className(match.decisiveCause()),
          match.code(),
          result.failure().fingerprint(),
          describeScope(result));
    }
  }

  /**
   * A sentence for the debug log that says whether the error may be an outage, or an empty string
   * if it cannot be.
   */
  private static String describeScope(ClassifiedError result) {
    if (result.trait() == Trait.UNKNOWN) {
      return ". No rule knows this error, so it may be an outage";
    } else if (result.trait() == Trait.WHOLE_SINK) {
      return ". This error holds the whole sink";
    }
    return switch (result.ambiguity()) {
      case NONE -> "";
      case REPEATABLE -> ". This error can be an outage, or can repeat for one bad record";
      case LOAD -> ". This error can be an outage, load on the target, or one bad record";
    };
  }

  private static String describeRecords(ErrorContext errorContext) {
    RecordAddress origin = errorContext.origin();
    return origin != null
        ? origin.toString()
        : "a batch of %d records of the topic %s"
            .formatted(errorContext.records().size(), errorContext.topic());
  }

  /** A condition that cannot be evaluated, as when the record lacks a field, does not match. */
  private boolean matches(UserRule rule, RecordVariables variables, ErrorContext errorContext) {
    try {
      return rule.when().test(variables);
    } catch (ExpressionException e) {
      // If a whole batch or a converter failed, the rule has no record to read. That is no mistake
      // in the rule, so it gets no warning.
      RecordAddress origin = errorContext.origin();
      if (origin != null && !errorContext.records().isEmpty()) {
        warnings.warnNotEvaluable(rule, origin, e);
      }
      return false;
    }
  }

  /**
   * Classifies a failure of the sink's task in a call with no records, such as {@code start} or
   * {@code open}. No record can be at fault, so the whole sink is held, whatever the rules say.
   */
  public ClassifiedError classifyTaskFailure(Throwable error, String component) {
    return classifyTaskFailure(error, component, "The sink would not start.");
  }

  /** Like the method above, with another sentence to begin the advice. */
  public ClassifiedError classifyTaskFailure(
      Throwable error, String component, String whatHappened) {
    ErrorContext errorContext = new ErrorContext(Stage.TASK_PUT, component, "", List.of());
    CauseChain causes = new CauseChain(error);
    RuleMatch match = BuiltInRuleMatcher.match(causes, errorContext);
    String advice =
        match.handling().verdict() == Verdict.HOLD
            ? match.handling().advice()
            : "Check the sink's target and its delegate. settings.";
    log.debug(
        "The verdict is hold for the whole sink, because its task failed in a call with no records. Exception {}, code '{}'",
        ExceptionReflection.className(match.decisiveCause()),
        match.code());
    return new ClassifiedError(
        Verdict.HOLD,
        Trait.WHOLE_SINK,
        Ambiguity.NONE,
        formatter.toFailure(causes, match, errorContext),
        whatHappened + " " + advice);
  }

  /**
   * Whether this error, which the sink gave its errant-record reporter, means only that the sink
   * did not try to write the record.
   */
  public static boolean meansNotAttempted(Throwable reported) {
    return ErrorReaders.ALL.stream().anyMatch(reader -> reader.meansNotAttempted(reported));
  }

  /**
   * Returns the built-in advice or, for an unknown error, advice to add a user's rule that matches
   * the error's fingerprint. It does not suggest matching a class or a code: a user's rule
   * overrides the built-in rules, so such a broad rule could also give its verdict to an outage.
   */
  private static String adviceFor(ErrorHandling handling, Failure failure) {
    if (handling.trait() != Trait.UNKNOWN || !handling.advice().isEmpty()) {
      return handling.advice();
    }
    String when = "error.fingerprint == '" + failure.fingerprint() + "'";
    return "No rule knows this error. To settle it, add a name such as mine to sidetrack.rules, set"
        + " sidetrack.rules.mine.when to \""
        + when
        + "\", and set sidetrack.rules.mine.verdict to dead-letter if the record is at fault or to"
        + " hold if the target is.";
  }

  /**
   * Replaces the built-in verdict with the user's, which is final and so has no ambiguity. If the
   * two verdicts are the same and the error is a known one, the built-in trait and advice are kept.
   */
  private static ClassifiedError applyUserRule(ClassifiedError builtIn, UserRule rule) {
    boolean agrees = rule.verdict() == builtIn.verdict() && builtIn.trait() != Trait.UNKNOWN;
    String advice = "The rule sidetrack.rules." + rule.name() + " says " + rule.verdict() + ".";
    return new ClassifiedError(
        rule.verdict(),
        agrees ? builtIn.trait() : Trait.NONE,
        Ambiguity.NONE,
        builtIn.failure(),
        agrees ? advice + " " + builtIn.advice() : advice);
  }
}
