package io.sidetrack.connect.cli.option;

import io.sidetrack.connect.config.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The picocli converters for option values. Each error message says what form is expected. */
public final class OptionConverters {
  private OptionConverters() {}

  /** A duration such as {@code 90s}. */
  public static final class ToDuration implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      try {
        return Durations.parse(text);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(e.getMessage());
      }
    }
  }

  /** A point in time, given as a duration before now, a date in UTC, or a time with its zone. */
  static final class ToInstant implements ITypeConverter<Instant> {
    @Override
    public Instant convert(String typed) {
      String text = typed.strip();
      try {
        if (!text.contains("-")) {
          return Instant.now().minus(Durations.parse(text));
        }
        return text.contains(":")
            ? OffsetDateTime.parse(text.replace(' ', 'T')).toInstant()
            : LocalDate.parse(text).atStartOfDay(ZoneOffset.UTC).toInstant();
      } catch (IllegalArgumentException | DateTimeParseException e) {
        throw new TypeConversionException(
            "'%s' is not a time: give a duration such as 2h, a date such as 2025-03-01, or a time with its zone such as 2025-03-01T14:00Z"
                .formatted(text));
      }
    }
  }

  /** A whole number that is 1 or more. */
  public static final class ToPositiveInt implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      if (!text.strip().matches("[1-9]\\d{0,8}")) {
        throw new TypeConversionException(
            "'" + text + "' is not a whole number from 1 to 999999999");
      }
      return Integer.valueOf(text.strip());
    }
  }
}
