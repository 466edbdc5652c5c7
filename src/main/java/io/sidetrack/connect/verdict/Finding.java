package io.sidetrack.connect.verdict;

import java.io.IOException;
import java.util.List;

/**
 * What the built-in rules make of an exception.
 *
 * @param telling the cause that says the most
 * @param summary text in which no part comes from a record
 */
record Finding(Treatment treatment, String code, Throwable telling, String summary) {
  private static final List<String> UNTRACED =
      List.of("UndecodableException", "RuleViolationException");

  static Finding of(Causes causes, Scene scene) {
    List<Clue> all = Clues.in(causes, scene);
    List<Clue> clues = all.stream().filter(clue -> !JdbcClasses.isOutranked(clue)).toList();
    Rule rule =
        BuiltInRules.best(clues)
            .flatMap(BuiltInRules::ruleOf)
            .orElseGet(() -> BuiltInRules.otherwise(scene.stage(), causes, clues));
    Treatment treatment = Treatment.of(rule, clues, causes, scene);
    // An outranked class is a sign of a hold. Where its state holds as well, the class may still
    // name the error, so that the fingerprint is the one that users already know.
    boolean held = rule.treatment().verdict() == Verdict.HOLD;
    return BuiltInRules.best(held ? all : clues)
        .map(best -> namedByClue(treatment, best))
        .orElseGet(() -> namedByPlace(treatment, rule, clues, causes, scene));
  }

  private static Finding namedByClue(Treatment treatment, Clue best) {
    Rule rule = BuiltInRules.ruleOf(best).orElseThrow();
    return of(treatment, rule, best.code(), best.source(), SafeText.names(best));
  }

  private static Finding namedByPlace(
      Treatment treatment, Rule rule, List<Clue> clues, Causes causes, Scene scene) {
    String code = "";
    Throwable telling = causes.root();
    for (Clue clue : clues) {
      if (!clue.code().isEmpty() && (code.isEmpty() || code.equals(clue.code()))) {
        code = clue.code();
        telling = clue.source();
      }
    }
    String place =
        needsFrames(telling, scene)
            ? SafeText.place(telling, !scene.stage().converts())
            : Foreign.names(telling).get(0);
    return of(treatment, rule, code, telling, place);
  }

  /**
   * Our own exceptions and a parser's refusals say all that there is to say. They come in floods,
   * and frames cost time.
   */
  static boolean needsFrames(Throwable error, Scene scene) {
    return !UNTRACED.contains(Foreign.names(error).get(0))
        && !(scene.stage().converts() && error instanceof IOException);
  }

  private static Finding of(
      Treatment treatment, Rule rule, String code, Throwable telling, String detail) {
    String summary =
        rule.meaning()
            + (code.isEmpty() ? "" : " (" + code + ")")
            + (detail.isEmpty() ? "" : ": " + detail);
    return new Finding(treatment, code.isEmpty() ? rule.name() : code, telling, summary);
  }
}
