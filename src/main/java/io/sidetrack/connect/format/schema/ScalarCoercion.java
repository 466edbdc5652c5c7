package io.sidetrack.connect.format.schema;

import io.apicurio.registry.utils.converter.avro.AvroData;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.util.ByteBuffers;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Coerces one scalar to a primitive or logical Connect type. A value that the type cannot hold
 * exactly throws a {@link MisfitException}.
 */
public final class ScalarCoercion {
  private static final String PRECISION = "connect.decimal.precision";
  private static final String FIXED_SIZE = "connect.fixed.size";
  private static final int MAX_DECIMAL_BYTES = 4096;
  private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

  private ScalarCoercion() {}

  /** Returns bytes as a {@code byte[]}. */
  public static Object coerce(Object value, Schema schema, boolean base64Decimals) {
    if (isDecimal(schema)) {
      return (value instanceof String && base64Decimals)
          ? toDecimal(schema, toBytes(value))
          : toDecimal(value, schema);
    } else if (TemporalTypes.isTemporal(schema) && value instanceof String text) {
      return TemporalTypes.fromText(schema, text);
    } else if (TemporalTypes.isTemporal(schema) && value instanceof Date date) {
      return TemporalTypes.requireValid(schema, date);
    }
    return switch (schema.type()) {
      case INT8, INT16, INT32, INT64 -> fromLong(schema, toExactLong(value));
      case FLOAT32 -> toExactFloat(value);
      case FLOAT64 -> toExactDouble(value);
      case BOOLEAN -> requireType(Boolean.class, value, "true or false");
      case STRING -> checkEnumSymbol(requireType(String.class, value, "text"), schema);
      default -> checkFixedSize(toBytes(value), schema);
    };
  }

  public static boolean isDecimal(Schema schema) {
    return Decimal.LOGICAL_NAME.equals(schema.name());
  }

  public static <T> T requireType(Class<T> type, Object value, String expected) {
    if (!type.isInstance(value)) {
      throw MisfitException.mismatch("expected " + expected + " but found " + describeType(value));
    }
    return type.cast(value);
  }

  public static String describeType(Object value) {
    if (value instanceof Map || value instanceof Struct) {
      return "an object";
    } else if (value instanceof List) {
      return "an array";
    } else if (value instanceof Number) {
      return "a number";
    } else if (value instanceof String) {
      return "text";
    } else if (value instanceof Date) {
      return "a timestamp";
    }
    return value instanceof Boolean ? "true or false" : "bytes";
  }

  /** Converts a whole number to the integer, date or time type of {@code schema}. */
  public static Object fromLong(Schema schema, long number) {
    Number narrow =
        switch (schema.type()) {
          case INT8 -> Byte.valueOf((byte) number);
          case INT16 -> Short.valueOf((short) number);
          case INT32 -> Integer.valueOf((int) number);
          default -> Long.valueOf(number);
        };
    if (narrow.longValue() != number) {
      throw MisfitException.mismatch("is out of range for " + schema.type().getName());
    }
    return TemporalTypes.isTemporal(schema) ? TemporalTypes.fromNumber(schema, number) : narrow;
  }

  private static long toExactLong(Object value) {
    if (value instanceof Long number) {
      return number;
    }
    try {
      return LosslessNumbers.toBigDecimal(requireType(Number.class, value, "a whole number"))
          .longValueExact();
    } catch (ArithmeticException e) {
      throw MisfitException.mismatch("has a fraction, or is out of range for int64");
    }
  }

  private static double toExactDouble(Object value) {
    if (value instanceof Double wide) {
      return wide;
    } else if (value instanceof Float single && (!Float.isFinite(single) || single == 0)) {
      return single;
    } else if (value instanceof String text && NOT_FINITE.contains(text)) {
      return Double.parseDouble(text);
    }
    BigDecimal number = LosslessNumbers.toBigDecimal(requireType(Number.class, value, "a number"));
    double nearest = number.doubleValue();
    if (!LosslessNumbers.fitsDouble(number, nearest)) {
      throw MisfitException.mismatch("has more digits than a double holds");
    }
    return nearest;
  }

  private static float toExactFloat(Object value) {
    if (value instanceof Float single) {
      return single;
    } else if (value instanceof String text && NOT_FINITE.contains(text)) {
      return Float.parseFloat(text);
    } else if (value instanceof Double wide && (!Double.isFinite(wide) || wide == 0)) {
      return wide.floatValue();
    }
    BigDecimal number = LosslessNumbers.toBigDecimal(requireType(Number.class, value, "a number"));
    float nearest = number.floatValue();
    if (!LosslessNumbers.fitsFloat(number, nearest)) {
      throw MisfitException.mismatch("has more digits than a float holds");
    }
    return nearest;
  }

  /** The decimal whose unscaled value is {@code bytes}. */
  public static BigDecimal toDecimal(Schema schema, byte[] bytes) {
    if (bytes.length == 0) {
      throw MisfitException.malformed("is a decimal of no bytes");
    } else if (bytes.length > MAX_DECIMAL_BYTES) {
      throw MisfitException.overLimit("is a decimal of more than " + MAX_DECIMAL_BYTES + " bytes");
    }
    return new BigDecimal(new BigInteger(bytes), scaleOf(schema));
  }

  private static BigDecimal toDecimal(Object value, Schema schema) {
    BigDecimal number =
        value instanceof String text
            ? LosslessNumbers.parse(text)
            : LosslessNumbers.toBigDecimal(requireType(Number.class, value, "a number"));
    int scale = scaleOf(schema);
    if (number.scale() > scale
        && number.signum() != 0
        && number.stripTrailingZeros().scale() > scale) {
      throw MisfitException.mismatch("has more than " + scale + " decimal places");
    }
    number = number.setScale(scale);
    Integer precision = intParameter(schema, PRECISION);
    Integer size = intParameter(schema, FIXED_SIZE);
    if (precision != null && number.precision() > precision) {
      throw MisfitException.mismatch("has more than " + precision + " digits");
    } else if (size != null && number.unscaledValue().bitLength() >= size * Byte.SIZE) {
      throw MisfitException.mismatch("does not fit " + size + " bytes");
    }
    return number;
  }

  private static int scaleOf(Schema schema) {
    Integer scale = intParameter(schema, Decimal.SCALE_FIELD);
    if (scale == null || Math.abs((long) scale) > LosslessNumbers.MAX_DIGITS) {
      throw MisfitException.mismatch("is a decimal whose schema has no usable scale");
    }
    return scale;
  }

  private static @Nullable Integer intParameter(Schema schema, String name) {
    String text = schema.parameters() == null ? null : schema.parameters().get(name);
    try {
      return text == null ? null : Integer.valueOf(text);
    } catch (NumberFormatException e) {
      throw MisfitException.mismatch("has a schema whose " + name + " is not a number");
    }
  }

  private static String checkEnumSymbol(String text, Schema schema) {
    Map<String, String> parameters = schema.parameters();
    String enumName = parameters == null ? null : parameters.get(AvroData.AVRO_TYPE_ENUM);
    if (parameters != null
        && enumName != null
        && !parameters.containsKey(AvroData.AVRO_TYPE_ENUM + "." + text)) {
      throw MisfitException.mismatch("is not a symbol of the enum " + enumName);
    }
    return text;
  }

  private static byte[] toBytes(Object value) {
    if (value instanceof byte[] bytes) {
      return bytes;
    } else if (value instanceof ByteBuffer buffer) {
      return ByteBuffers.toArray(buffer);
    }
    try {
      return Base64.getDecoder().decode(requireType(String.class, value, "base64 text"));
    } catch (IllegalArgumentException e) {
      throw MisfitException.mismatch("is not base64");
    }
  }

  private static byte[] checkFixedSize(byte[] bytes, Schema schema) {
    Integer size = intParameter(schema, FIXED_SIZE);
    if (size != null && bytes.length != size) {
      throw MisfitException.mismatch("is not " + size + " bytes long");
    }
    return bytes;
  }
}
