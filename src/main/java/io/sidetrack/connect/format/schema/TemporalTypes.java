package io.sidetrack.connect.format.schema;

import io.sidetrack.connect.format.MisfitException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Date;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;

/** Converts Connect's Date, Time and Timestamp types to and from numbers and ISO 8601 text. */
@SuppressWarnings("JavaUtilDate") // Connect's logical types are Dates.
public final class TemporalTypes {
  private static final String DATE = org.apache.kafka.connect.data.Date.LOGICAL_NAME;
  private static final long MILLIS_PER_DAY = 86_400_000;
  private static final int NANOS_PER_MILLI = 1_000_000;

  private TemporalTypes() {}

  public static boolean isTemporal(Schema schema) {
    return isDate(schema) || isTime(schema) || Timestamp.LOGICAL_NAME.equals(schema.name());
  }

  private static boolean isDate(@Nullable Schema schema) {
    return schema != null && DATE.equals(schema.name());
  }

  private static boolean isTime(@Nullable Schema schema) {
    return schema != null && Time.LOGICAL_NAME.equals(schema.name());
  }

  static Date fromNumber(Schema schema, long number) {
    return requireValid(schema, new Date(isDate(schema) ? number * MILLIS_PER_DAY : number));
  }

  public static long toNumber(@Nullable Schema schema, Date date) {
    return isDate(schema) ? date.getTime() / MILLIS_PER_DAY : date.getTime();
  }

  static Date requireValid(Schema schema, Date date) {
    long millis = date.getTime();
    if (isDate(schema)
        && (millis % MILLIS_PER_DAY != 0
            || (int) (millis / MILLIS_PER_DAY) != millis / MILLIS_PER_DAY)) {
      throw MisfitException.mismatch("is not a date at midnight UTC");
    } else if (isTime(schema) && (millis < 0 || millis > MILLIS_PER_DAY)) {
      throw MisfitException.mismatch("is not a time of day");
    }
    return date;
  }

  static Date fromText(Schema schema, String text) {
    try {
      if (isDate(schema)) {
        return requireValid(
            schema,
            new Date(Math.multiplyExact(LocalDate.parse(text).toEpochDay(), MILLIS_PER_DAY)));
      }
      Instant instant =
          isTime(schema)
              ? Instant.EPOCH.plusNanos(LocalTime.parse(text).toNanoOfDay())
              : OffsetDateTime.parse(text).toInstant();
      if (!instant.truncatedTo(ChronoUnit.MILLIS).equals(instant)) {
        throw MisfitException.mismatch("is finer than the schema's milliseconds");
      }
      return new Date(instant.toEpochMilli());
    } catch (DateTimeException | ArithmeticException e) {
      String time = isTime(schema) ? "23:59:00" : "2030-01-31T23:59:00Z, with its offset";
      throw MisfitException.mismatch(
          "is not written like " + (isDate(schema) ? "2030-01-31" : time));
    }
  }

  /**
   * Returns the date, time or timestamp as ISO 8601 text. The time 24:00 is the exception, and is
   * returned as a number of milliseconds.
   */
  public static Object toText(@Nullable Schema schema, Date date) {
    long millis = date.getTime();
    if (isDate(schema)) {
      return LocalDate.ofEpochDay(millis / MILLIS_PER_DAY).toString();
    } else if (!isTime(schema)) {
      return Instant.ofEpochMilli(millis).toString();
    } else if (millis == MILLIS_PER_DAY) {
      return millis; // LocalTime cannot print 24:00, which Connect allows.
    }
    return DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.ofNanoOfDay(millis * NANOS_PER_MILLI));
  }
}
