package io.sidetrack.connect.transforms;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigDef;

/**
 * Splits the {@code rules} setting into rules, and a rule into clauses, ignoring separators inside
 * CEL's strings and comments. All of a transform's rules are in one setting so that Connect
 * validates them. Connect validates only the keys that a transform declares, so it would not check
 * a separate, user-named key for each rule.
 */
final class RuleSplitter {
  private static final Pattern SEMICOLON = Pattern.compile(";");
  private static final Pattern VERB = Pattern.compile("(?i:set|default|rename|remove)[ \\t]");

  /** No CEL expression can go on with a verb, so a line that starts with one starts a rule. */
  private static final Pattern SEMICOLON_OR_NEW_RULE =
      Pattern.compile(";|\\n(?=[ \\t]*+" + VERB.pattern() + ")");

  private RuleSplitter() {}

  static ConfigDef.Validator validator(BiConsumer<String, String> parser, String description) {
    return ConfigDef.LambdaValidator.with(
        (key, value) -> parser.accept(key, value == null ? "" : value.toString()),
        () -> description);
  }

  static List<String> splitRules(String text) {
    return withoutEmpty(split(withoutComments(text, false), SEMICOLON));
  }

  static List<String> splitFile(String text) {
    return withoutEmpty(split(withoutComments(text, true), SEMICOLON_OR_NEW_RULE));
  }

  static boolean startsWithRule(String file) {
    return VERB.matcher(withoutComments(file, true).stripLeading()).lookingAt();
  }

  private static List<String> withoutEmpty(List<String> rules) {
    return rules.stream().filter(rule -> !rule.isEmpty()).toList();
  }

  /**
   * Splits at each separator that is outside a string literal, and strips whitespace from the
   * parts.
   */
  static List<String> split(String text, Pattern separator) {
    List<String> parts = new ArrayList<>();
    Matcher matcher = separator.matcher(text).useTransparentBounds(true);
    int start = 0;
    for (int at = 0; at < text.length(); ) {
      if (matcher.region(at, text.length()).lookingAt()) {
        parts.add(text.substring(start, at).strip());
        start = matcher.end();
        at = start;
      } else {
        at = skipCharOrString(text, at);
      }
    }
    parts.add(text.substring(start).strip());
    return parts;
  }

  private static String withoutComments(String text, boolean hashToo) {
    StringBuilder kept = new StringBuilder();
    String lines = text + "\n";
    for (int at = 0; at < text.length(); ) {
      boolean comment = text.startsWith("//", at) || (hashToo && text.charAt(at) == '#');
      int end = comment ? lines.indexOf('\n', at) : skipCharOrString(text, at);
      kept.append(text, at, comment ? at : end);
      at = end;
    }
    return kept.toString();
  }

  /**
   * Returns the position after the character at {@code at}. If that character is the opening quote
   * of a string literal, returns the position after the closing quote instead.
   */
  private static int skipCharOrString(String text, int at) {
    char first = text.charAt(at);
    if (first != '\'' && first != '"') {
      return at + 1;
    }
    String single = String.valueOf(first);
    String quote = text.startsWith(single.repeat(3), at) ? single.repeat(3) : single;
    boolean raw = at > 0 && Character.toLowerCase(text.charAt(at - 1)) == 'r';
    int end = at + quote.length();
    while (end < text.length() && !text.startsWith(quote, end)) {
      end += (text.charAt(end) == '\\' && !raw) ? 2 : 1;
    }
    return Math.min(text.length(), end + quote.length());
  }
}
