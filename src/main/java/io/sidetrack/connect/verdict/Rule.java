package io.sidetrack.connect.verdict;

import io.sidetrack.connect.verdict.Clue.Kind;
import io.sidetrack.connect.verdict.Judgement.Trait;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;

/**
 * One row of {@link BuiltInRules}.
 *
 * @param name stands in as the code of an error that has none
 * @param meaning begins the failure's summary
 * @param signs the clues, any one of which makes the rule apply
 */
record Rule(
    String name,
    Verdict verdict,
    Trait trait,
    String meaning,
    String advice,
    Map<Kind, Set<String>> signs) {

  Rule(String name, Verdict verdict, Trait trait, String meaning, String advice) {
    this(name, verdict, trait, meaning, advice, Map.of());
  }

  /** The same rule, also for these clues. */
  Rule on(Kind kind, String... values) {
    Map<Kind, Set<String>> more = new EnumMap<>(Kind.class);
    more.putAll(signs);
    more.put(kind, Set.of(values));
    return new Rule(name, verdict, trait, meaning, advice, more);
  }
}
