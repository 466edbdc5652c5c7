package io.sidetrack.connect.expression;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Explains why an expression does not compile, in place of the parser's own words, and proposes
 * what to type. It knows the habits that people bring from SQL, Python and JavaScript.
 */
final class SyntaxHints {
  private static final Set<String> VARIABLES =
      Set.of("key", "value", "headers", "error", "topic", "partition", "offset");
  private static final String EXAMPLE = "value.amount < 0 && key == 'a'";

  /** A longer expression gets the advice, but no corrected copy. */
  private static final int LONGEST_CORRECTED = 1000;

  private static final int MAX_UNKNOWN_NAMES = 10;

  /** Every rewrite first tries this, so that it passes over the text in quotes. */
  private static final String QUOTED =
      "(?<quoted>'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\")";

  private static final String WORD_START = "(?<![\\w.])";
  private static final Pattern UNKNOWN_NAME = Pattern.compile("^undeclared reference to '(\\w+)");
  private static final Pattern UNEXPECTED =
      Pattern.compile(
          "^(?:mismatched input|extraneous input|no viable alternative at input"
              + "|token recognition error at:|missing .* at) '(.*?)'(?: expecting .*)?$");
  private static final Pattern WRONG_TYPES =
      Pattern.compile("^found no matching overload for '_?(.+?)_?' applied to '(.*?)'.*");

  /** A habit of another language. The replacement may refer to the pattern's named groups. */
  private record Habit(Pattern pattern, String replacement, String advice) {
    Habit(String pattern, String replacement, String advice) {
      this(outsideQuotes(pattern), replacement, advice);
    }
  }

  private static final List<Habit> HABITS =
      List.of(
          new Habit("[‘’“”`]", "'", "Put text in straight quotes."),
          new Habit(word("is\\s+not") + "(?=\\s)", "!=", "Write != for 'is not'."),
          new Habit(word("is") + "(?=\\s)", "==", "Write == for 'is'."),
          new Habit("!==|<>", "!=", "Write != for 'not equal'."),
          new Habit("=>", ">=", "Write >= for 'at least'."),
          new Habit("=<", "<=", "Write <= for 'at most'."),
          new Habit("===|(?<![=!<>])=(?!=)", "==", "Compare with ==."),
          new Habit(word("and") + "|(?<!&)&(?!&)", "&&", "Write && for 'and'."),
          new Habit(word("or") + "|(?<!\\|)\\|(?!\\|)", "||", "Write || for 'or'."),
          new Habit(word("not") + "\\s*(?=\\(|has\\()", "!", "Write !(...) for 'not'."),
          new Habit(word("not"), "not", "Write !(...) for 'not'."),
          new Habit(
              word("in") + "\\s*\\((?<items>[^()]*)\\)", "in [${items}]", "Put a list in [ ]."),
          new Habit(
              "\\s+" + word("like|contains") + "\\s+'%?(?<part>[^'%]*)%?'",
              ".contains('${part}')",
              "Match text with contains, startsWith or matches."),
          new Habit(WORD_START + "(?:NULL|Null|None|nil)\\b", "null", "Write null."),
          new Habit(WORD_START + "(?:TRUE|True)\\b", "true", "Write true in lower case."),
          new Habit(WORD_START + "(?:FALSE|False)\\b", "false", "Write false in lower case."));

  /** Gives the compiler's first complaint about a source, or the empty string if it has none. */
  private final UnaryOperator<String> compiler;

  private final List<String> advice = new ArrayList<>();
  private String corrected;

  private SyntaxHints(String source, UnaryOperator<String> compiler) {
    this.corrected = source;
    this.compiler = compiler;
  }

  /** Returns whole sentences. A corrected expression is proposed only if it compiles. */
  static String explain(String source, String complaint, UnaryOperator<String> compiler) {
    if (source.length() > LONGEST_CORRECTED) {
      return inPlainWords(complaint);
    }
    SyntaxHints hints = new SyntaxHints(source, compiler);
    HABITS.forEach(hints::correctHabit);
    String remaining = hints.correctNames();
    if (hints.advice.isEmpty()) {
      return inPlainWords(complaint);
    }
    return String.join(" ", hints.advice.stream().distinct().toList())
        + (remaining.isEmpty() ? " Try: " + hints.corrected : " For example: " + EXAMPLE);
  }

  private void correctHabit(Habit habit) {
    if (rewrite(habit.pattern, habit.replacement)) {
      advice.add(habit.advice);
    }
  }

  /** Corrects one unknown name after another, and returns the complaint that is then left. */
  private String correctNames() {
    String complaint = compiler.apply(corrected);
    for (int i = 0; i < MAX_UNKNOWN_NAMES; i++) {
      Matcher unknown = UNKNOWN_NAME.matcher(complaint);
      if (!unknown.find() || !correctName(requireNonNull(unknown.group(1)))) {
        break;
      }
      complaint = compiler.apply(corrected);
    }
    return complaint;
  }

  /** An unknown name is taken for text without quotes, a misspelt variable, or a value's field. */
  private boolean correctName(String name) {
    String bareText = "(?<operator>[=!]=\\s*)(?<text>" + name + "(?:-[\\w-]+)?)(?![\\w.(\\[-])";
    if (rewrite(outsideQuotes(bareText), "${operator}'${text}'")) {
      advice.add("Put text in quotes.");
      return true;
    }
    String variable = VARIABLES.stream().filter(resembles(name)).findFirst().orElse(null);
    Pattern use = outsideQuotes(WORD_START + name + "\\b(?!\\s*\\()");
    if (!rewrite(use, variable == null ? "value." + name : variable)) {
      return false;
    }
    advice.add(
        "There is no variable '%s'.".formatted(name)
            + (variable == null ? " A field of the value begins with 'value.'." : ""));
    return true;
  }

  private static Predicate<String> resembles(String name) {
    String lowerCase = name.toLowerCase(Locale.ROOT);
    return variable ->
        UnknownFieldFinder.editDistance(lowerCase, variable) <= 1
            || sortedLetters(lowerCase).equals(sortedLetters(variable));
  }

  private static List<Integer> sortedLetters(String word) {
    return word.chars().sorted().boxed().toList();
  }

  /** Replaces each match that is not in quotes, and says whether there was one. */
  private boolean rewrite(Pattern pattern, String replacement) {
    Matcher matcher = pattern.matcher(corrected);
    StringBuilder result = new StringBuilder();
    boolean found = false;
    while (matcher.find()) {
      if (matcher.group("quoted") == null) {
        matcher.appendReplacement(result, replacement);
        found = true;
      }
    }
    corrected = matcher.appendTail(result).toString();
    return found;
  }

  private static String inPlainWords(String complaint) {
    Matcher unexpected = UNEXPECTED.matcher(complaint);
    if (unexpected.matches()) {
      return describeUnexpected(requireNonNull(unexpected.group(1))) + " For example: " + EXAMPLE;
    }
    Matcher unknown = UNKNOWN_NAME.matcher(complaint);
    if (unknown.find()) {
      return "There is no function or variable '%s'. For example: %s"
          .formatted(unknown.group(1), "value.name.startsWith('a') && size(value.lines) > 1");
    }
    Matcher types = WRONG_TYPES.matcher(complaint);
    return types.matches()
        ? "%s does not take %s. Put text in quotes, and numbers without."
            .formatted(types.group(1), types.group(2))
        : complaint;
  }

  private static String describeUnexpected(String token) {
    if (token.equals("<EOF>")) {
      return "The expression ends too early.";
    }
    return token.matches("'[^']*|\"[^\"]*")
        ? "A quote is not closed."
        : "'" + token + "' does not belong here.";
  }

  private static Pattern outsideQuotes(String pattern) {
    return Pattern.compile(QUOTED + "|" + pattern);
  }

  private static String word(String alternatives) {
    return WORD_START + "(?i:" + alternatives + ")\\b";
  }
}
