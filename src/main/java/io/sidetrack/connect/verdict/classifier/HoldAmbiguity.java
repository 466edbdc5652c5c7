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
 * Decides whether one record can be the cause of an error that is held. Each rule has a usual
 * answer, and the error readers declare the signals that call for a different one.
 */
final class HoldAmbiguity {
  private HoldAmbiguity() {}

  static Ambiguity decide(BuiltInRule rule, List<ErrorSignal> signals) {
    if (rule == BuiltInRule.REGISTRY) {
      // A registry that answered is up, even if the chain also holds the connection error of an
      // earlier try or of another URL.
      Optional<Ambiguity> ofAnswer = SchemaRegistryErrors.ambiguityOfAnswer(signals);
      if (ofAnswer.isPresent()) {
        return ofAnswer.get();
      }
    }
    // Any exception in the chain counts, since drivers wrap a refused connection in general errors.
    if (signals.stream().anyMatch(signal -> rulesOutOneRecord(signal, rule))) {
      return Ambiguity.NONE;
    }
    for (Ambiguity declared : List.of(Ambiguity.REPEATABLE, Ambiguity.LOAD)) {
      if (signals.stream().anyMatch(signal -> SIGNALS.hasHoldAmbiguity(signal, declared))) {
        return declared;
      }
    }
    return rule.usualHandling().ambiguity();
  }

  private static boolean rulesOutOneRecord(ErrorSignal signal, BuiltInRule rule) {
    // A phrase does not overrule a code: a proxy's 503 may quote one backend's refused connection.
    if (signal.is(ErrorSignal.Kind.PHRASE) && !SIGNALS.selects(signal, rule)) {
      return false;
    }
    // The JDK's ConnectException cannot be declared by its simple name, which Connect's also has.
    return signal.source() instanceof ConnectException
        || SIGNALS.hasHoldAmbiguity(signal, Ambiguity.NONE)
        || SIGNALS
            .ruleOf(signal)
            .filter(signalsRule -> signalsRule.usualHandling().trait() == Trait.WHOLE_SINK)
            .isPresent();
  }
}
