package io.sidetrack.connect.config;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * Parses and validates the durations in settings and flags, such as {@code 500ms} or {@code 2h}.
 */
public final class Durations {
  /** Accepts any duration, zero included, and an unset value. */
  public static final ConfigDef.Validator ANY = new DurationValidator(true, null);

  /** Accepts a duration above zero, and an unset value. */
  public static final ConfigDef.Validator POSITIVE = new DurationValidator(false, null);

  private static final Pattern AMOUNT_AND_UNIT = Pattern.compile("(\\d{1,13})\\s*(ms|s|m|h|d)");

  /**
   * A duration up to this long can be added to a time in milliseconds or nanoseconds without
   * overflow.
   */
  private static final Duration LONGEST = Duration.ofDays(36_500);

  private Durations() {}

  /**
   * Accepts a duration above zero, or the word for no limit, such as {@code never}. Read such a
   * value with {@link #parseOptional}.
   */
  public static ConfigDef.Validator positiveOr(String noLimitWord) {
    return new DurationValidator(false, noLimitWord);
  }

  /**
   * Reads a whole number and its unit, in any letter case and with any spaces.
   *
   * @throws IllegalArgumentException with a message that says what to type
   */
  public static Duration parse(String text) {
    String normalized = text.strip().toLowerCase(Locale.ROOT);
    Matcher matcher = AMOUNT_AND_UNIT.matcher(normalized.equals("0") ? "0s" : normalized);
    if (!matcher.matches()) {
      throw new IllegalArgumentException(
          "'%s' is not a duration: give a whole number and a unit, as in 500ms, 10s, 1m, 2h or 7d"
              .formatted(text.strip()));
    }
    long amount = Long.parseLong(matcher.group(1));
    Duration duration =
        switch (matcher.group(2)) {
          case "ms" -> Duration.ofMillis(amount);
          case "s" -> Duration.ofSeconds(amount);
          case "m" -> Duration.ofMinutes(amount);
          case "h" -> Duration.ofHours(amount);
          default -> Duration.ofDays(amount);
        };
    if (duration.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException(
          "'%s' is too long: give at most %dd".formatted(text.strip(), LONGEST.toDays()));
    }
    return duration;
  }

  /**
   * Like {@link #parse}, but returns null for the word that means no limit, and for a blank or
   * unset value.
   */
  public static @Nullable Duration parseOptional(String noLimitWord, @Nullable String text) {
    return text == null || text.isBlank() || text.strip().equalsIgnoreCase(noLimitWord)
        ? null
        : parse(text);
  }

  private record DurationValidator(boolean allowsZero, @Nullable String noLimitWord)
      implements ConfigDef.Validator {
    @Override
    public void ensureValid(String name, @Nullable Object value) {
      if (value == null) {
        return;
      }
      Duration duration;
      try {
        duration =
            noLimitWord == null
                ? parse(value.toString())
                : parseOptional(noLimitWord, value.toString());
      } catch (IllegalArgumentException e) {
        throw new ConfigException(name, value, e.getMessage() + noLimitWordHint());
      }
      if (!allowsZero && duration != null && duration.isZero()) {
        throw new ConfigException(name, value, "give a duration above zero" + noLimitWordHint());
      }
    }

    private String noLimitWordHint() {
      return noLimitWord == null ? "" : ", or '" + noLimitWord + "'";
    }

    @Override
    public String toString() {
      return "a duration such as 500ms, 10s, 1m, 2h or 7d" + noLimitWordHint();
    }
  }
}
