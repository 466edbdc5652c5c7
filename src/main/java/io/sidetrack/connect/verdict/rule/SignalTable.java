package io.sidetrack.connect.verdict.rule;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.rule.ErrorSignal.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Maps each known {@link ErrorSignal} (an error code, exception class or phrase) to the {@link
 * BuiltInRule} that it selects, and some signals also to the {@link Ambiguity} of a hold. The error
 * readers fill the table once, and from then on any thread may read it. The order of the entries
 * does not matter: precedence comes from the order of the rules alone.
 */
public final class SignalTable {
  private record Key(Kind kind, String value) {}

  private final Map<Key, BuiltInRule> rules = new HashMap<>();
  private final Map<Key, Ambiguity> ambiguities = new HashMap<>();
  private final List<String> phrases = new ArrayList<>();

  /**
   * Makes each of the values select the rule.
   *
   * @throws IllegalArgumentException if one of them already selects a rule
   */
  public SignalTable addRule(BuiltInRule rule, Kind kind, String... values) {
    for (String value : values) {
      putOnce(rules, new Key(kind, value), rule);
    }
    if (kind.equals(Kind.PHRASE)) {
      phrases.addAll(List.of(values));
    }
    return this;
  }

  /**
   * Says, for these codes, classes or phrases, whether a single record could cause the error. That
   * answer, the {@link Ambiguity}, decides whether a hold is probed. It replaces the default of the
   * rule that the error matches.
   *
   * <p>Use {@link Ambiguity#NONE}, which means no probes, only for an error that one record can
   * never cause. Probing such an error by mistake costs only a few calls during an outage. But if a
   * record can cause an error that is never probed, that record stops its topic for ever.
   *
   * @throws IllegalArgumentException if one of the values already has an ambiguity
   */
  public SignalTable setHoldAmbiguity(Ambiguity ambiguity, Kind kind, String... values) {
    for (String value : values) {
      putOnce(ambiguities, new Key(kind, value), ambiguity);
    }
    return this;
  }

  private static <V> void putOnce(Map<Key, V> map, Key key, V value) {
    V earlier = map.putIfAbsent(key, value);
    if (earlier != null) {
      throw new IllegalArgumentException(
          "The %s signal '%s' is declared twice, for %s and for %s. Keep one."
              .formatted(key.kind().name(), key.value(), earlier, value));
    }
  }

  public Optional<BuiltInRule> ruleOf(ErrorSignal signal) {
    return Optional.ofNullable(rules.get(new Key(signal.kind(), signal.value())));
  }

  public boolean isSignalMappedToRule(ErrorSignal signal, BuiltInRule rule) {
    return ruleOf(signal).equals(Optional.of(rule));
  }

  /**
   * Whether {@link #setHoldAmbiguity} has mapped this signal to exactly this ambiguity. The default
   * ambiguity of the signal's rule does not count.
   */
  public boolean isSignalMappedToAmbiguity(ErrorSignal signal, Ambiguity ambiguity) {
    return ambiguities.get(new Key(signal.kind(), signal.value())) == ambiguity;
  }

  /** The phrases to look for in a message. */
  public List<String> phrases() {
    return List.copyOf(phrases);
  }
}
