package io.sidetrack.connect.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.FallbackConverter;
import java.util.HexFormat;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Only {@code max.depth} decides how deep a record may be, and the caller's stack does not. */
class DeepRecordsTest extends WithRegistry {
  private static final int MAX_DEPTH = 500;
  private static final String LIMIT = "max.depth=" + MAX_DEPTH;
  private static final String OPTIONAL = "['null','Link']";

  /** Connect wraps such a union in a Struct of its own, which doubles the nesting. */
  private static final String WIDE_UNION = "['null','Link','int']";

  private int registerLink(String typeOfNext) {
    String schema = "{'type':'record','name':'Link','fields':[{'name':'next','type':%s}]}";
    return registry.register("orders-value", json(schema.formatted(typeOfNext)));
  }

  private static byte[] avroLinks(int schemaId, int depth) {
    return AvroBytes.frame(schemaId, HexFormat.of().parseHex("02".repeat(depth - 1) + "00"));
  }

  private static byte[] jsonLinks(int depth) {
    return bytes("{'next':".repeat(depth) + "null" + "}".repeat(depth));
  }

  private static int countLinks(Object value) {
    int links = 0;
    Object current = value;
    while (current != null) {
      if (current instanceof Struct struct) {
        links += struct.schema().field("next") == null ? 0 : 1;
        current = struct.get(struct.schema().fields().get(0));
      } else {
        links++;
        current = ((Map<?, ?>) current).get("next");
      }
    }
    return links;
  }

  private static SchemaAndValue assertReadsToTheLimit(
      FallbackConverter converter, IntFunction<byte[]> ofDepth) {
    // A shallow record goes first, so that the small stack need not load classes or fetch schemas.
    assertThat(countLinks(converter.toConnectData(TOPIC, ofDepth.apply(2)).value())).isEqualTo(2);
    for (int depth : new int[] {MAX_DEPTH + 1, 100_000}) {
      assertThat(SmallStack.call(() -> refusal(converter, ofDepth.apply(depth))))
          .hasMessageContaining("deeper than 500 levels (max.depth)");
    }
    SchemaAndValue data =
        SmallStack.call(() -> converter.toConnectData(TOPIC, ofDepth.apply(MAX_DEPTH)));
    assertThat(countLinks(data.value())).isEqualTo(MAX_DEPTH);
    return data;
  }

  private static byte[] write(FallbackConverter converter, SchemaAndValue data) {
    return SmallStack.call(() -> converter.fromConnectData(TOPIC, data.schema(), data.value()));
  }

  @ParameterizedTest
  @ValueSource(strings = {OPTIONAL, WIDE_UNION})
  void avroIsReadAndWritten(String typeOfNext) {
    int id = registerLink(typeOfNext);
    FallbackConverter converter = converter(LIMIT, "use.latest.version=true");

    SchemaAndValue data = assertReadsToTheLimit(converter, depth -> avroLinks(id, depth));

    assertThat(write(converter, data)).isEqualTo(avroLinks(id, MAX_DEPTH));
  }

  @Test
  void avroIsReadAsALaterSchema() {
    int id = registerLink(OPTIONAL);
    registerLink(WIDE_UNION);

    assertReadsToTheLimit(
        converter(LIMIT, "use.latest.version=true"), depth -> avroLinks(id, depth));
  }

  @Test
  void plainJsonIsReadAndWritten() {
    FallbackConverter converter = converter(LIMIT, "formats=json");

    SchemaAndValue data = assertReadsToTheLimit(converter, DeepRecordsTest::jsonLinks);

    assertThat(write(converter, data)).isEqualTo(jsonLinks(MAX_DEPTH));
  }

  @ParameterizedTest
  @ValueSource(strings = {OPTIONAL, WIDE_UNION})
  void plainJsonIsGivenASchema(String typeOfNext) {
    registerLink(typeOfNext);

    assertReadsToTheLimit(
        converter(LIMIT, "json.schema.subject=orders-value"), DeepRecordsTest::jsonLinks);
  }

  @Test
  void jsonWithAJsonSchemaIsRead() {
    String schema = "{'type':['object','null'],'properties':{'next':{'$ref':'#'}}}";
    registry.add("orders-value", 1, 5, json(schema)).put("schemaType", "JSON");

    assertReadsToTheLimit(
        converter(LIMIT, "formats=json-schema"), depth -> AvroBytes.frame(5, jsonLinks(depth)));
  }
}
