package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;

/**
 * One row of {@link BuiltInRules}.
 *
 * @param name stands in as the code of an error that has none
 * @param meaning begins the failure's summary
 * @param treatment the usual one, which {@link ErrorHandling#of} may refine for one error
 * @param signs the clues, any one of which makes the rule apply
 */
record BuiltInRule(
    String name, String meaning, ErrorHandling treatment, Map<Kind, Set<String>> signs) {

  BuiltInRule(String name, String meaning, ErrorHandling treatment) {
    this(name, meaning, treatment, Map.of());
  }

  /** The same rule, also for these clues. */
  BuiltInRule on(Kind kind, String... values) {
    Map<Kind, Set<String>> more = new EnumMap<>(Kind.class);
    more.putAll(signs);
    more.put(kind, Set.of(values));
    return new BuiltInRule(name, meaning, treatment, more);
  }
}
