package io.sidetrack.connect.verdict;

import java.io.IOException;
import java.util.List;

/**
 * What the built-in rules make of an exception.
 *
 * @param telling the cause that says the most
 * @param summary text in which no part comes from a record
 */
record Finding(Rule rule, String code, Throwable telling, String summary) {
  private static final List<String> UNTRACED =
      List.of("UndecodableException", "RuleViolationException");

  static Finding of(Causes causes, Scene scene) {
    List<Clue> clues = Clues.in(causes, scene);
    Clue best = null;
    int row = BuiltInRules.TABLE.size() - 1;
    // The first row that applies wins, with its innermost clue.
    for (Clue clue : clues) {
      int own = BuiltInRules.rowOf(clue);
      if (own <= row) {
        best = clue;
        row = own;
      }
    }
    if (best != null) {
      return of(BuiltInRules.TABLE.get(row), best.code(), best.source(), SafeText.names(best));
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
    String place =
        needsFrames(telling, scene)
            ? SafeText.place(telling, !scene.stage().converts())
            : Foreign.names(telling).get(0);
    return of(rule, code, telling, place);
  }

  /**
   * Our own exceptions and a parser's refusals say all that there is to say. They come in floods,
   * and frames cost time.
   */
  static boolean needsFrames(Throwable error, Scene scene) {
    return !UNTRACED.contains(Foreign.names(error).get(0))
        && !(scene.stage().converts() && error instanceof IOException);
  }

  private static Finding of(Rule rule, String code, Throwable telling, String detail) {
    String summary =
        rule.meaning()
            + (code.isEmpty() ? "" : " (" + code + ")")
            + (detail.isEmpty() ? "" : ": " + detail);
    return new Finding(rule, code.isEmpty() ? rule.name() : code, telling, summary);
  }
}
