package io.sidetrack.connect.format.schema;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.sidetrack.connect.format.MisfitException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/**
 * Converts numbers between decimal and binary floating point, and checks that no written digit
 * changes.
 */
public final class LosslessNumbers {
  /**
   * The limit on a number's length and exponent. Without it, {@code 1e999999999} could fill the
   * heap.
   */
  public static final int MAX_DIGITS = 1000;

  /** A double holds every decimal of up to this many digits, unless its exponent is extreme. */
  public static final int DOUBLE_DIGITS = 15;

  private LosslessNumbers() {}

  /**
   * Returns a Double, which is what sinks expect in schemaless data. Returns the BigDecimal itself
   * if a Double would lose digits.
   */
  public static Number toSchemaless(BigDecimal number) {
    double nearest = number.doubleValue();
    if (fitsDouble(number, nearest)) {
      return nearest;
    }
    return number;
  }

  static boolean fitsDouble(BigDecimal number, double nearest) {
    if (number.precision() <= DOUBLE_DIGITS && Math.abs(number.scale()) < 200) {
      return true;
    }
    return Double.isFinite(nearest)
        && (toBigDecimal(nearest).compareTo(number) == 0 || isRoundingOf(number, nearest));
  }

  static boolean fitsFloat(BigDecimal number, float nearest) {
    return Float.isFinite(nearest)
        && (toBigDecimal(nearest).compareTo(number) == 0 || isRoundingOf(number, nearest));
  }

  /**
   * Whether rounding the exact value of {@code binary} to as many digits as {@code number} has
   * gives {@code number}. For example, C's %.17g prints the double 0.1 as 0.10000000000000001, so
   * that number is a rounding of the double.
   */
  private static boolean isRoundingOf(BigDecimal number, double binary) {
    BigDecimal full = new BigDecimal(binary);
    // The zeros that end a whole number only stand for its exponent: 553846980 is 5.5384698E8.
    int digits = (number.scale() > 0 ? number : number.stripTrailingZeros()).precision();
    if (full.round(new MathContext(digits, RoundingMode.HALF_UP)).compareTo(number) == 0) {
      return true;
    }
    return full.round(new MathContext(digits, RoundingMode.HALF_DOWN)).compareTo(number) == 0;
  }

  /** Converts by the number's printed digits, so that the double 0.1 becomes exactly one tenth. */
  public static BigDecimal toBigDecimal(Number number) {
    if (number instanceof BigDecimal decimal) {
      return decimal;
    } else if (number instanceof Double || number instanceof Float) {
      if (!Double.isFinite(number.doubleValue())) {
        throw MisfitException.mismatch("is not a finite number");
      }
      return new BigDecimal(
          number instanceof Float single
              ? NumberOutput.toString(single, true)
              : NumberOutput.toString(number.doubleValue(), true));
    }
    return number instanceof Long whole
        ? BigDecimal.valueOf(whole)
        : new BigDecimal(number.toString());
  }

  public static BigDecimal parse(String text) {
    try {
      if (text.length() <= MAX_DIGITS) {
        BigDecimal number = new BigDecimal(text);
        if (Math.abs((long) number.scale()) <= MAX_DIGITS) {
          return number;
        }
      }
    } catch (NumberFormatException e) {
      throw MisfitException.mismatch("is not a number");
    }
    throw MisfitException.overLimit("is a number of more than " + MAX_DIGITS + " digits");
  }
}
