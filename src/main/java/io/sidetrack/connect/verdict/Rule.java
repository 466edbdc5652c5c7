package io.sidetrack.connect.verdict;

import io.sidetrack.connect.verdict.Clue.Kind;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;

/**
 * One row of {@link BuiltInRules}.
 *
 * @param name stands in as the code of an error that has none
 * @param meaning begins the failure's summary
 * @param treatment the usual one, which {@link Treatment#of} may refine for one error
 * @param signs the clues, any one of which makes the rule apply
 */
record Rule(String name, String meaning, Treatment treatment, Map<Kind, Set<String>> signs) {

  Rule(String name, String meaning, Treatment treatment) {
    this(name, meaning, treatment, Map.of());
  }

  /** The same rule, also for these clues. */
  Rule on(Kind kind, String... values) {
    Map<Kind, Set<String>> more = new EnumMap<>(Kind.class);
    more.putAll(signs);
    more.put(kind, Set.of(values));
    return new Rule(name, meaning, treatment, more);
  }
}
