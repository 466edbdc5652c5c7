package io.sidetrack.connect.format.jsonschema;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compiles a schema's regular expressions with RE2, whose time is linear in a value's length. */
final class SchemaPatterns {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaPatterns.class);
  private static final double MAX_EXPANDED_LENGTH = 1_000_000;
  private static final java.util.regex.Pattern COUNTED_REPEAT =
      java.util.regex.Pattern.compile("(\\)?)\\{(?:\\d{1,4},)?(\\d{1,4}),?}");

  private SchemaPatterns() {}

  /**
   * Returns a test of whether a text contains a match. If RE2 cannot run the expression, such as
   * one with a look-ahead, every text passes, because the record is not at fault.
   */
  static Predicate<String> compile(String expression) {
    if (expandedLength(expression) > MAX_EXPANDED_LENGTH) {
      LOG.debug("A pattern of a JSON Schema is not checked, because it repeats too much");
      return text -> true;
    }
    try {
      Pattern pattern = Pattern.compile(expression);
      return text -> pattern.matcher(text).find();
    } catch (PatternSyntaxException e) {
      LOG.debug("A pattern of a JSON Schema is not checked ({})", e.getDescription());
      return text -> true;
    }
  }

  /** RE2 copies whatever is repeated a counted number of times, so nested counts fill the heap. */
  private static double expandedLength(String expression) {
    double groupCopies = 1;
    double atomCopies = 1;
    Matcher repeat = COUNTED_REPEAT.matcher(expression);
    while (repeat.find()) {
      int count = Math.max(1, Integer.parseInt(repeat.group(2)));
      if (repeat.group(1).isEmpty()) {
        atomCopies = Math.max(atomCopies, count);
      } else {
        groupCopies *= count;
      }
    }
    return expression.length() * groupCopies * atomCopies;
  }
}
