package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.letter.RecordAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Warns that a user's rule could not be evaluated for a record, at most once in an interval for
 * each rule. This is the only sign of a misspelt field of {@code value}, since the fields are not
 * known until there is a record.
 */
final class UserRuleWarnings {
  static final Duration INTERVAL = Duration.ofMinutes(5);

  private static final Pattern MISSING_KEY = Pattern.compile("key '(.*)' is not present");

  private final Consumer<String> log;
  private final LongSupplier nanoTime;
  private final Map<String, Long> lastWarned = new HashMap<>();

  UserRuleWarnings(Consumer<String> log, LongSupplier nanoTime) {
    this.log = log;
    this.nanoTime = nanoTime;
  }

  synchronized void warnNotEvaluable(
      UserRule rule, RecordAddress record, ExpressionException error) {
    long now = nanoTime.getAsLong();
    Long last = lastWarned.get(rule.name());
    if (last == null || now - last >= INTERVAL.toNanos()) {
      lastWarned.put(rule.name(), now);
      log.accept(
          ("The rule sidetrack.rules.%s has no answer for %s, so it does not match: %s. Check its"
                  + " spelling, and guard a field that some records lack with has(). This is"
                  + " logged at most once in %d minutes for each rule.")
              .formatted(rule.name(), record, describeCause(rule, error), INTERVAL.toMinutes()));
    }
  }

  /**
   * Says why the condition could not be evaluated, without quoting the record. CEL's message may
   * hold record data, so the missing field is named only if the rule's own text has that name too.
   */
  private static String describeCause(UserRule rule, ExpressionException error) {
    String message = String.valueOf(error.getMessage());
    Matcher missing = MISSING_KEY.matcher(message);
    // For value['name'], the message is the bare name.
    String name = missing.lookingAt() ? missing.group(1) : message;
    Pattern usedInRule = Pattern.compile("(?:\\.|\\[['\"])" + Pattern.quote(name) + "(?!\\w)");
    return usedInRule.matcher(rule.when().toString()).find()
        ? "there is no field '" + name + "'"
        : "a field is missing, is null or has another type";
  }
}
