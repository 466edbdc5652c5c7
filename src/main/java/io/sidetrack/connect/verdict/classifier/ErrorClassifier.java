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
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives an exception its verdict: by the user's rules first, then by the built-in ones. */
public final class ErrorClassifier {
  private static final Logger log = LoggerFactory.getLogger(ErrorClassifier.class);

  private final List<UserRule> userRules;
  private final UserRuleWarnings warnings;
  private final FailureFormatter formatter;

  /** With {@code includeValues} false, no text of a failure holds an exception's message. */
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
    RuleMatch finding = RuleMatch.of(causes, errorContext);
    Failure failure = formatter.toFailure(causes, finding, errorContext);
    ErrorHandling handling = finding.treatment();
    ClassifiedError builtIn =
        new ClassifiedError(
            handling.verdict(),
            handling.trait(),
            handling.ambiguity(),
            failure,
            adviceFor(handling, failure));
    if (!userRules.isEmpty()) {
      RecordVariables variables = UserRule.scope(causes, failure, errorContext);
      for (UserRule rule : userRules) {
        if (matches(rule, variables, errorContext)) {
          return applyUserRule(builtIn, rule);
        }
      }
    }
    return builtIn;
  }

  /** A condition with no answer, such as one on a field that the record lacks, does not match. */
  private boolean matches(UserRule rule, RecordVariables variables, ErrorContext errorContext) {
    try {
      return rule.when().test(variables);
    } catch (ExpressionException e) {
      // With a batch, or when a converter failed, there is no record to read and no mistake.
      RecordAddress origin = errorContext.origin();
      if (origin != null && !errorContext.records().isEmpty()) {
        warnings.warnNotEvaluable(rule, origin, e);
      }
      return false;
    }
  }

  /** Judges a failure to start the sink, which is an outage whatever its cause. */
  public ClassifiedError classifyTaskFailure(Throwable error, String component) {
    ErrorContext errorContext = new ErrorContext(Stage.TASK_PUT, component, "", List.of());
    CauseChain causes = new CauseChain(error);
    RuleMatch finding = RuleMatch.of(causes, errorContext);
    String advice =
        finding.treatment().verdict() == Verdict.HOLD
            ? finding.treatment().advice()
            : "Check the sink's target and its delegate. settings.";
    return new ClassifiedError(
        Verdict.HOLD,
        Trait.WHOLE_SINK,
        Ambiguity.NONE,
        formatter.toFailure(causes, finding, errorContext),
        "The sink would not start. " + advice);
  }

  /** Whether the sink reports a record only to say that it did not try it. */
  public static boolean meansNotAttempted(Throwable reported) {
    return ExceptionReflection.classNames(reported).contains("WriteSkippedException");
  }

  /**
   * The suggested rule names the fingerprint. A user's rule outranks the built-in ones, so one that
   * named a class or a code could also catch an outage.
   */
  private static String adviceFor(ErrorHandling handling, Failure failure) {
    if (handling.trait() != Trait.UNKNOWN) {
      return handling.advice();
    }
    String when = "error.fingerprint == '" + failure.fingerprint() + "'";
    return "No rule knows this error. To settle it, add a name such as mine to sidetrack.rules, set"
        + " sidetrack.rules.mine.when to \""
        + when
        + "\", and set sidetrack.rules.mine.verdict to dead-letter if the record is at fault or to"
        + " hold if the target is.";
  }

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
