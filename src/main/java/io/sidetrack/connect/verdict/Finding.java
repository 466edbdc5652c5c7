package io.sidetrack.connect.verdict;

import java.util.List;

/**
 * What the built-in rules make of an exception.
 *
 * @param telling the cause that says the most
 * @param summary text in which no part comes from a record
 */
record Finding(Rule rule, String code, Throwable telling, String summary) {
  static Finding of(Causes causes, Scene scene) {
    List<Clue> clues = Clues.in(causes, scene);
    for (Rule rule : BuiltInRules.TABLE) {
      int match = rule.lastMatch(clues);
      if (match >= 0) {
        Clue clue = clues.get(match);
        return of(rule, clue.code(), clue.source(), SafeText.names(clue));
      }
    }
    Rule rule = BuiltInRules.otherwise(scene.stage(), causes, clues);
    String code = "";
    Throwable telling = causes.root();
    for (Clue clue : clues) {
      if (!clue.code().isEmpty() && (code.isEmpty() || code.equals(clue.code()))) {
        code = clue.code();
        telling = clue.source();
      }
    }
    return of(rule, code, telling, SafeText.place(telling, !scene.stage().converts()));
  }

  private static Finding of(Rule rule, String code, Throwable telling, String detail) {
    String summary =
        rule.meaning()
            + (code.isEmpty() ? "" : " (" + code + ")")
            + (detail.isEmpty() ? "" : ": " + detail);
    return new Finding(rule, code.isEmpty() ? rule.name() : code, telling, summary);
  }
}
