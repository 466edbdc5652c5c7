package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.reader.ErrorReaders.SIGNALS;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.reader.SchemaRegistryErrors;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import java.net.ConnectException;
import java.util.List;
import java.util.Optional;

/**
 * Decides the {@link Ambiguity} of an error whose verdict is a hold, which says whether one record
 * can be the cause. Each built-in rule has a default ambiguity, and the error readers list the
 * codes, classes and phrases that override that default.
 */
final class HoldAmbiguity {
  private HoldAmbiguity() {}

  static Ambiguity decide(BuiltInRule rule, List<ErrorSignal> signals) {
    if (rule == BuiltInRule.REGISTRY) {
      // A registry that answered is up, even if the chain also holds the connection error of an
      // earlier try or of another URL.
      Optional<Ambiguity> ofAnswer = SchemaRegistryErrors.ambiguityOfRegistryResponse(signals);
      if (ofAnswer.isPresent()) {
        return ofAnswer.get();
      }
    }
    // Any exception in the chain counts, since drivers wrap a refused connection in general errors.
    if (signals.stream().anyMatch(signal -> showsNoRecordIsAtFault(signal, rule))) {
      return Ambiguity.NONE;
    }
    for (Ambiguity declared : List.of(Ambiguity.REPEATABLE, Ambiguity.LOAD)) {
      if (signals.stream()
          .anyMatch(signal -> SIGNALS.isSignalMappedToAmbiguity(signal, declared))) {
        return declared;
      }
    }
    return rule.defaultErrorHandling().ambiguity();
  }

  private static boolean showsNoRecordIsAtFault(ErrorSignal signal, BuiltInRule rule) {
    // A phrase counts only if it selects the rule that was chosen, so that it cannot overrule a
    // code. For example, a proxy's 503 may quote the "connection refused" of just one backend.
    if (signal.hasKind(ErrorSignal.Kind.PHRASE) && !SIGNALS.isSignalMappedToRule(signal, rule)) {
      return false;
    }
    // java.net.ConnectException is tested with instanceof, because the signal table knows classes
    // by simple name and Kafka Connect has a ConnectException too.
    return signal.source() instanceof ConnectException
        || SIGNALS.isSignalMappedToAmbiguity(signal, Ambiguity.NONE)
        || SIGNALS
            .ruleOf(signal)
            .filter(signalsRule -> signalsRule.defaultErrorHandling().trait() == Trait.WHOLE_SINK)
            .isPresent();
  }
}
