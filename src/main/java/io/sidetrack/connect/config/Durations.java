package io.sidetrack.connect.config;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** Durations as settings and flags give them: {@code 500ms}, {@code 10s}, {@code 2h} and so on. */
public final class Durations {
  /** Any duration, zero included. Unset is valid. */
  public static final ConfigDef.Validator ANY = new DurationValidator(true, null);

  /** A duration above zero. Unset is valid. */
  public static final ConfigDef.Validator POSITIVE = new DurationValidator(false, null);

  private static final Pattern AMOUNT_AND_UNIT = Pattern.compile("(\\d{1,13})\\s*(ms|s|m|h|d)");

  /** Short enough to add to any time, in milliseconds or nanoseconds, without overflow. */
  private static final Duration LONGEST = Duration.ofDays(36_500);

  private Durations() {}

  /** A duration above zero, or a word such as {@code never}. See {@link #parseOptional}. */
  public static ConfigDef.Validator positiveOr(String word) {
    return new DurationValidator(false, word);
  }

  /**
   * Reads a whole number and its unit, in any letter case and with any spaces.
   *
   * @throws IllegalArgumentException with a message that says what to type
   */
  public static Duration parse(String text) {
    String clean = text.strip().toLowerCase(Locale.ROOT);
    Matcher form = AMOUNT_AND_UNIT.matcher(clean.equals("0") ? "0s" : clean);
    if (!form.matches()) {
      throw new IllegalArgumentException(
          "'%s' is not a duration: give a whole number and a unit, as in 500ms, 10s, 1m, 2h or 7d"
              .formatted(text.strip()));
    }
    long amount = Long.parseLong(form.group(1));
    Duration duration =
        switch (form.group(2)) {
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

  /** Like {@link #parse}, but null for the given word, or for a blank or unset value. */
  public static @Nullable Duration parseOptional(String word, @Nullable String text) {
    return text == null || text.isBlank() || text.strip().equalsIgnoreCase(word)
        ? null
        : parse(text);
  }

  private record DurationValidator(boolean zero, @Nullable String word)
      implements ConfigDef.Validator {
    @Override
    public void ensureValid(String name, @Nullable Object value) {
      if (value == null) {
        return;
      }
      Duration duration;
      try {
        duration = word == null ? parse(value.toString()) : parseOptional(word, value.toString());
      } catch (IllegalArgumentException e) {
        throw new ConfigException(name, value, e.getMessage() + orWord());
      }
      if (!zero && duration != null && duration.isZero()) {
        throw new ConfigException(name, value, "give a duration above zero" + orWord());
      }
    }

    private String orWord() {
      return word == null ? "" : ", or '" + word + "'";
    }

    @Override
    public String toString() {
      return "a duration such as 500ms, 10s, 1m, 2h or 7d" + orWord();
    }
  }
}
