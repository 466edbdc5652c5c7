package io.sidetrack.connect.cli.output;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Formats numbers and times for people to read. */
public final class HumanFormat {
  private HumanFormat() {}

  /** Formats a number with its noun, such as "1 record" or "1,200 records". */
  public static String countWithNoun(long number, String noun) {
    return number(number) + " " + noun + (number == 1 ? "" : "s");
  }

  public static String number(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }

  /** An error's text, after its code if it has one. */
  public static String withCode(String code, String text) {
    return code.isEmpty() ? text : "[" + code + "] " + text;
  }

  /**
   * How long ago a time was, in the two largest units, such as "3h 20m". A time of 0 means unknown,
   * and gives a dash.
   */
  public static String age(long epochMillis) {
    if (epochMillis <= 0) {
      return "-";
    }
    return duration(Duration.ofMillis(Math.max(0, System.currentTimeMillis() - epochMillis)));
  }

  /** A length of time in its two largest units. */
  public static String duration(Duration time) {
    if (time.toDays() > 0) {
      return time.toDays() + "d " + time.toHoursPart() + "h";
    }
    if (time.toHours() > 0) {
      return time.toHours() + "h " + time.toMinutesPart() + "m";
    }
    return (time.toMinutes() > 0 ? time.toMinutes() + "m " : "") + time.toSecondsPart() + "s";
  }

  /** The time as ISO 8601 in UTC. A time of 0 means unknown, and gives null. */
  static @Nullable String isoTime(long epochMillis) {
    return epochMillis <= 0 ? null : Instant.ofEpochMilli(epochMillis).toString();
  }

  static String timeAndAge(long epochMillis) {
    return Instant.ofEpochMilli(epochMillis).truncatedTo(ChronoUnit.SECONDS)
        + " ("
        + age(epochMillis)
        + " ago)";
  }
}
