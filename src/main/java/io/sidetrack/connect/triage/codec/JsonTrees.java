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

/** JSON that people edit. Numbers keep every digit, and what is ambiguous is refused. */
public final class JsonTrees {
  private static final int MAX_PLAIN_SCALE = 100;
  private static final ObjectMapper MAPPER =
      JsonMapper.builder(factory())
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

  /** Writes 0.00000001 in full, as people type it, and 1e999999 as it is. */
  public static JsonFactory factory() {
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
   * @throws DataException with the place of the fault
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
   * Visits the values of JSON Lines, or of an array, each with the line that it starts on.
   *
   * @throws DataException with the place of the fault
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

  public static String indented(JsonNode tree) {
    try {
      return INDENTED.writeValueAsString(tree);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
