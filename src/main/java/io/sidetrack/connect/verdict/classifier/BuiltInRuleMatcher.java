package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.reader.ErrorReaders.SIGNALS;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.reader.CauseChain;
import io.sidetrack.connect.verdict.reader.ErrorEvidence;
import io.sidetrack.connect.verdict.reader.ErrorReader;
import io.sidetrack.connect.verdict.reader.ErrorReaders;
import io.sidetrack.connect.verdict.reader.ExceptionReflection;
import io.sidetrack.connect.verdict.reader.InferredError;
import io.sidetrack.connect.verdict.reader.SchemaRegistryErrors;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import io.sidetrack.connect.verdict.rule.ErrorHandling;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Applies the built-in rules to an error, in three steps.
 *
 * <ol>
 *   <li>Choose the rule. Each {@link ErrorSignal} (a code, class name or phrase in the cause chain)
 *       may select a {@link BuiltInRule}, and the selected rule that is declared first wins. If no
 *       rule is selected, a fallback that depends on the stage applies. Before a sink's error
 *       counts as unknown, the error readers try to infer its signals from its wording.
 *   <li>Refine the rule's handling. For a hold, decide whether one record can be the cause. For
 *       another verdict, ask the error readers whether the error is an outage after all.
 *   <li>Give the error its code and summary. These never depend on step 2, so that a fingerprint
 *       stays the same when a release handles its error differently.
 * </ol>
 */
final class BuiltInRuleMatcher {
  /** What a transform throws when it meets data that it cannot handle. */
  private static final Set<String> TRANSFORM_DATA_ERRORS =
      Set.of(
          "DataException",
          "IllegalArgumentException",
          "ClassCastException",
          "NullPointerException",
          "IndexOutOfBoundsException",
          "ArithmeticException",
          "DateTimeException",
          "ParseException");

  /** A rule, and the signal that selected it. */
  private record Selection(BuiltInRule rule, ErrorSignal signal) {}

  /** How an error is to be handled, and the reason for that, which goes into the debug log. */
  private record Decision(ErrorHandling handling, Supplier<String> reason) {}

  private BuiltInRuleMatcher() {}

  static RuleMatch match(CauseChain causes, ErrorContext context) {
    List<ErrorSignal> allSignals = ErrorSignalExtractor.extract(causes, context);
    List<ErrorSignal> signals = allSignals.stream().filter(signal -> !isOutranked(signal)).toList();
    ErrorEvidence evidence = new ErrorEvidence(signals, causes, context);

    Optional<Selection> selection = selectRule(signals);
    BuiltInRule rule = selection.map(Selection::rule).orElseGet(() -> fallbackRule(evidence));
    if (rule == BuiltInRule.UNKNOWN && context.stage() == Stage.TASK_PUT) {
      Optional<RuleMatch> byWording = matchByWording(causes, context);
      if (byWording.isPresent()) {
        return byWording.get();
      }
    }
    Decision decision = decideHandling(rule, () -> describeSelection(rule, selection), evidence);
    // If the rule is a hold, take the code and the summary from all signals, even the exception
    // classes that were filtered out above, so that the fingerprint is the one that users already
    // know. Those classes all select holds, so they must not describe an error whose rule has
    // another verdict.
    boolean held = rule.defaultErrorHandling().verdict() == Verdict.HOLD;
    return (held ? selectRule(allSignals) : selection)
        .map(naming -> buildMatchFromSignal(decision, naming))
        .orElseGet(() -> buildMatchFromThrowSite(decision, rule, evidence));
  }

  /** Matches the outermost exception of the chain whose wording a reader knows. */
  private static Optional<RuleMatch> matchByWording(CauseChain causes, ErrorContext context) {
    for (Throwable error : causes.all()) {
      Optional<InferredError> inferred =
          ErrorReaders.firstAnswer(reader -> reader.inferFromWording(error, context));
      if (inferred.isPresent()) {
        return matchInferred(inferred.get(), causes, context);
      }
    }
    return Optional.empty();
  }

  private static Optional<RuleMatch> matchInferred(
      InferredError inferred, CauseChain causes, ErrorContext context) {
    ErrorEvidence evidence = new ErrorEvidence(inferred.signals(), causes, context);
    Optional<Selection> selection = selectRule(inferred.signals());
    return selection.map(
        selected -> {
          BuiltInRule rule = selected.rule();
          Supplier<String> reason =
              () -> describeSelection(rule, selection) + ", inferred from the error's wording";
          DisguisedOutage outage = inferred.outage();
          Decision decision =
              outage == null ? decideHandling(rule, reason, evidence) : holdFor(outage, reason);
          ErrorSignal signal = selected.signal();
          return toMatch(decision, rule, signal.code(), signal.source(), inferred.detail());
        });
  }

  private static String describeSelection(BuiltInRule rule, Optional<Selection> selection) {
    String selectedBy =
        selection
            .map(Selection::signal)
            .map(
                signal ->
                    "which lists the " + signal.kind().name() + " pattern '" + signal.value() + "'")
            .orElse("chosen because no code, class or phrase of the error matches another rule");
    return "the built-in rule \"" + rule.meaning() + "\", " + selectedBy;
  }

  private static boolean isOutranked(ErrorSignal signal) {
    for (ErrorReader reader : ErrorReaders.ALL) {
      if (reader.isOutranked(signal)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Of the rules that the signals select, returns the one that is declared first. If several
   * signals select that rule, the result has the signal from the innermost exception.
   */
  private static Optional<Selection> selectRule(List<ErrorSignal> signals) {
    return signals.stream()
        .flatMap(signal -> SIGNALS.ruleOf(signal).map(rule -> new Selection(rule, signal)).stream())
        .reduce((outer, inner) -> inner.rule().compareTo(outer.rule()) <= 0 ? inner : outer);
  }

  /** The rule for an error none of whose signals is known. */
  private static BuiltInRule fallbackRule(ErrorEvidence evidence) {
    Stage stage = evidence.context().stage();
    if (stage.isConverter()) {
      return SchemaRegistryErrors.showsRegistryFailure(evidence)
          ? BuiltInRule.REGISTRY
          : BuiltInRule.UNDECODABLE;
    }
    // Sinks wrap outages in DataException too, so only the root cause counts.
    List<String> rootClasses = ExceptionReflection.classNames(evidence.causes().root());
    boolean badData =
        stage == Stage.TRANSFORMATION
            ? rootClasses.stream().anyMatch(TRANSFORM_DATA_ERRORS::contains)
            : rootClasses.contains("DataException");
    return badData ? BuiltInRule.UNFIT : BuiltInRule.UNKNOWN;
  }

  private static Decision decideHandling(
      BuiltInRule rule, Supplier<String> reason, ErrorEvidence evidence) {
    ErrorHandling usual = rule.defaultErrorHandling();
    Decision decision =
        usual.verdict() == Verdict.HOLD
            ? new Decision(
                ErrorHandling.hold(HoldAmbiguity.decide(rule, evidence.signals()), usual.advice()),
                reason)
            : adjustForDisguisedOutage(usual, reason, evidence);
    // Hold only this topic if the schema registry, a converter or a transform failed, because the
    // sink's other topics may not need the service that is out of reach.
    boolean oneTopic = evidence.context().stage() != Stage.TASK_PUT || rule == BuiltInRule.REGISTRY;
    return oneTopic
        ? new Decision(decision.handling().limitedToOneTopic(), decision.reason())
        : decision;
  }

  private static Decision adjustForDisguisedOutage(
      ErrorHandling usual, Supplier<String> reason, ErrorEvidence evidence) {
    Optional<DisguisedOutage> outage =
        ErrorReaders.firstAnswer(reader -> reader.findDisguisedOutage(evidence));
    if (outage.isPresent()) {
      return holdFor(outage.get(), reason);
    } else if (usual.verdict() == Verdict.DEAD_LETTER
        && ErrorReaders.ALL.stream().anyMatch(reader -> reader.mayBeDisguisedOutage(evidence))) {
      return new Decision(
          usual.withAmbiguity(Ambiguity.REPEATABLE),
          () -> reason.get() + ", though an outage can have the same code");
    }
    return new Decision(usual, reason);
  }

  private static Decision holdFor(DisguisedOutage outage, Supplier<String> reason) {
    return new Decision(
        outage.handling(),
        () ->
            reason.get() + ", overridden because the error is the outage '" + outage.name() + "'");
  }

  private static RuleMatch buildMatchFromSignal(Decision decision, Selection naming) {
    ErrorSignal signal = naming.signal();
    return toMatch(
        decision, naming.rule(), signal.code(), signal.source(), ErrorSummaries.detailOf(signal));
  }

  /**
   * Builds the match for an error whose signals select no rule, so its summary names an exception
   * and where it was thrown. The error's code is the outermost code in the chain, and the summary
   * names the innermost exception with that code. If there is no code, it names the root cause.
   */
  private static RuleMatch buildMatchFromThrowSite(
      Decision decision, BuiltInRule rule, ErrorEvidence evidence) {
    String code = "";
    Throwable decisiveCause = evidence.causes().root();
    for (ErrorSignal signal : evidence.signals()) {
      if (signal.hasCode() && (code.isEmpty() || code.equals(signal.code()))) {
        code = signal.code();
        decisiveCause = signal.source();
      }
    }
    String detail = ErrorSummaries.classAndThrowSite(decisiveCause, evidence.context().stage());
    return toMatch(decision, rule, code, decisiveCause, detail);
  }

  private static RuleMatch toMatch(
      Decision decision, BuiltInRule rule, String code, Throwable decisiveCause, String detail) {
    return new RuleMatch(
        decision.handling(),
        decision.reason(),
        code.isEmpty() ? rule.fallbackErrorCode() : code,
        decisiveCause,
        ErrorSummaries.format(rule, code, detail));
  }
}
