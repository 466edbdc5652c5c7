package io.sidetrack.connect.triage.codec;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.JsonGeneratorDelegate;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.function.ObjIntConsumer;
import org.apache.kafka.connect.errors.DataException;

/**
 * Reads and writes JSON that people edit. Numbers keep every digit. Ambiguous input, such as a
 * duplicate field or text after the value, is refused.
 */
public final class JsonTrees {
  private static final int MAX_PLAIN_SCALE = 100;
  private static final ObjectMapper MAPPER =
      JsonMapper.builder(createPlainDecimalFactory())
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();
  private static final ObjectWriter INDENTED =
      MAPPER.writer(
          new DefaultPrettyPrinter(
              Separators.createDefaultInstance()
                  .withObjectFieldValueSpacing(Separators.Spacing.AFTER)));

  private JsonTrees() {}

  /**
   * A factory that writes decimals in full, as people type them: 0.00000001 and not 1E-8. A number
   * such as 1e999999 keeps its exponent, because it would be enormous in full.
   */
  public static JsonFactory createPlainDecimalFactory() {
    return JsonFactory.builder()
        .addDecorator(
            (factory, generator) ->
                new JsonGeneratorDelegate(generator, false) {
                  @Override
                  public void writeNumber(BigDecimal number) throws IOException {
                    boolean plain = number.scale() >= 0 && number.scale() <= MAX_PLAIN_SCALE;
                    writeNumber(plain ? number.toPlainString() : number.toString());
                  }
                })
        .build();
  }

  /**
   * Reads one JSON value.
   *
   * @throws DataException if the text is not JSON; the message gives the line and column
   */
  public static JsonNode read(String json) {
    try {
      JsonNode tree = MAPPER.readTree(json);
      if (tree.isMissingNode()) {
        throw new DataException("Not JSON: it is empty");
      }
      return tree;
    } catch (JsonProcessingException e) {
      throw toDataException(e);
    }
  }

  /**
   * Visits each value of a JSON Lines text or of a JSON array, with the number of the line that the
   * value starts on.
   *
   * @throws DataException if the text is not JSON; the message gives the line and column
   */
  public static void forEach(Reader text, ObjIntConsumer<JsonNode> visitor) throws IOException {
    try (MappingIterator<JsonNode> values = MAPPER.readerFor(JsonNode.class).readValues(text)) {
      while (values.hasNextValue()) {
        int line = values.getParser().currentTokenLocation().getLineNr();
        visitor.accept(values.nextValue(), line);
      }
    } catch (JsonProcessingException e) {
      throw toDataException(e);
    }
  }

  private static DataException toDataException(JsonProcessingException e) {
    JsonLocation at = requireNonNullElse(e.getLocation(), JsonLocation.NA);
    String place =
        at.getLineNr() > 0 ? " at line " + at.getLineNr() + ", column " + at.getColumnNr() : "";
    return new DataException("Not JSON" + place + ": " + e.getOriginalMessage(), e);
  }

  public static String toIndentedJson(JsonNode tree) {
    try {
      return INDENTED.writeValueAsString(tree);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
