package io.sidetrack.connect.format.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.schema.LosslessNumbers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Parses a key or value that holds exactly one JSON value into Maps, Lists, Strings, Booleans and
 * numbers. Invalid JSON, a duplicate field or an exceeded limit throws a {@link MisfitException}.
 */
public final class JsonPayloadReader {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          // Always parse as UTF-8. Jackson's charset detection would mistake a payload with stray
          // zero bytes for UTF-16.
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(Integer.MAX_VALUE)
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNumberLength(LosslessNumbers.MAX_DIGITS)
                  .build())
          .build();

  private final JsonParser parser;
  private final DecodingLimits.Budget budget;
  private final boolean exactFractions;

  private JsonPayloadReader(
      JsonParser parser, DecodingLimits.Budget budget, boolean exactFractions) {
    this.parser = parser;
    this.budget = budget;
    this.exactFractions = exactFractions;
  }

  /**
   * Parses all of {@code bytes}, after any byte order mark.
   *
   * @param exactFractions if true, a fraction becomes a BigDecimal with the digits as written. If
   *     false, it becomes a Double unless that would lose digits.
   */
  public static @Nullable Object read(byte[] bytes, DecodingLimits limits, boolean exactFractions) {
    return readFrom(bytes, 0, limits, exactFractions);
  }

  /** Parses the bytes from {@code offset} on, after any byte order mark there. */
  public static @Nullable Object readFrom(
      byte[] bytes, int offset, DecodingLimits limits, boolean exactFractions) {
    return read(bytes, offset + bomLength(bytes, offset), bytes.length, limits, exactFractions);
  }

  static @Nullable Object read(
      byte[] bytes, int start, int end, DecodingLimits limits, boolean exactFractions) {
    try (JsonParser parser = FACTORY.createParser(bytes, start, end - start)) {
      Object value =
          new JsonPayloadReader(parser, limits.newBudget(), exactFractions)
              .readValue(parser.nextToken(), 0);
      if (parser.nextToken() != null) {
        throw MisfitException.malformed(
            "text follows the value" + describePosition(parser.currentTokenLocation()));
      }
      return value;
    } catch (StreamConstraintsException e) {
      throw MisfitException.overLimit(e.getOriginalMessage().replaceFirst(", from `.*`", ""));
    } catch (JsonProcessingException e) {
      // Keep only the start of Jackson's message. The rest quotes the record or gives advice to
      // programmers.
      String fault = e.getOriginalMessage().split("[:('`]", 2)[0].strip();
      throw MisfitException.malformed(fault + describePosition(e.getLocation()));
    } catch (IOException e) {
      throw MisfitException.malformed(String.valueOf(e.getMessage()));
    }
  }

  /**
   * Returns the byte offset at which the payload starts in an envelope, {@code {"schema": ...,
   * "payload": ...}}. The payload is found by position, as the value of the second field, so the
   * bytes must be a valid JSON object with its fields in that order.
   */
  static int findEnvelopePayloadOffset(byte[] object) {
    try (JsonParser parser = FACTORY.createParser(object)) {
      parser.nextToken();
      parser.nextValue();
      parser.skipChildren().nextValue();
      return (int) parser.currentTokenLocation().getByteOffset();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Whether the bytes could be JSON, as far as can be told without parsing. */
  static boolean looksLikeJson(byte[] bytes) {
    int at = bomLength(bytes, 0);
    while (at < bytes.length && isOneOf(bytes[at], " \t\r\n")) {
      at++;
    }
    if (at == bytes.length) {
      return false;
    } else if (bytes[at] == '{' || bytes[at] == '[' || bytes[at] == '"') {
      return true;
    }
    String alphabet = isOneOf(bytes[at], "tfn") ? "truefalsn \t\r\n" : "0123456789+-.eE \t\r\n";
    while (at < bytes.length && isOneOf(bytes[at], alphabet)) {
      at++;
    }
    return at == bytes.length;
  }

  private static boolean isOneOf(byte character, String alphabet) {
    return character > 0 && alphabet.indexOf(character) >= 0;
  }

  private static int bomLength(byte[] bytes, int offset) {
    boolean bom =
        bytes.length >= offset + 3
            && bytes[offset] == (byte) 0xEF
            && bytes[offset + 1] == (byte) 0xBB
            && bytes[offset + 2] == (byte) 0xBF;
    return bom ? 3 : 0;
  }

  static String describePosition(@Nullable JsonLocation at) {
    return at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
  }

  private @Nullable Object readValue(@Nullable JsonToken token, int depth) throws IOException {
    if (token == null) {
      throw MisfitException.malformed("is empty");
    }
    budget.countValues(1);
    return switch (token) {
      case START_OBJECT -> readObject(budget.enterContainer(depth));
      case START_ARRAY -> readArray(budget.enterContainer(depth));
      case VALUE_STRING -> parser.getText();
      case VALUE_NUMBER_INT -> readInteger();
      case VALUE_NUMBER_FLOAT -> readFraction();
      case VALUE_TRUE -> true;
      case VALUE_FALSE -> false;
      default -> null;
    };
  }

  private Map<String, @Nullable Object> readObject(int depth) throws IOException {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      int before = fields.size();
      try {
        fields.put(name, readValue(parser.nextToken(), depth));
      } catch (MisfitException e) {
        throw e.prependFieldToPath(name);
      }
      if (fields.size() == before) {
        throw MisfitException.malformed("appears twice").prependFieldToPath(name);
      }
    }
    return fields;
  }

  private List<@Nullable Object> readArray(int depth) throws IOException {
    List<@Nullable Object> items = new ArrayList<>();
    for (JsonToken next = parser.nextToken();
        next != JsonToken.END_ARRAY;
        next = parser.nextToken()) {
      try {
        items.add(readValue(next, depth));
      } catch (MisfitException e) {
        throw e.prependIndexToPath(items.size());
      }
    }
    return items;
  }

  private Number readInteger() throws IOException {
    if (parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER) {
      return new BigDecimal(parser.getBigIntegerValue());
    }
    return parser.getLongValue();
  }

  private Number readFraction() throws IOException {
    if (!exactFractions && parser.getTextLength() <= LosslessNumbers.DOUBLE_DIGITS) {
      double parsed = parser.getDoubleValue();
      if (Math.abs(parsed) >= Double.MIN_NORMAL && Double.isFinite(parsed)) {
        return parsed;
      }
    }
    String text = parser.getText();
    BigDecimal number = LosslessNumbers.parse(text);
    if (number.signum() == 0 && text.startsWith("-")) {
      return -0.0;
    }
    return exactFractions ? number : LosslessNumbers.toSchemaless(number);
  }
}
