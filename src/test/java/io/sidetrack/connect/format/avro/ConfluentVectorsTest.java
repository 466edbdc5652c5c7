package io.sidetrack.connect.format.avro;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.SchemaJson;
import io.sidetrack.connect.format.UndecodableException;
import io.sidetrack.connect.format.WithRegistry;
import io.sidetrack.connect.format.chain.RecordCodec;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each vector is a record and what Confluent's AvroConverter 8.3.1 makes of it. */
class ConfluentVectorsTest extends WithRegistry {
  static Stream<Named<JsonNode>> vectors() throws IOException {
    try (InputStream in = ConfluentVectorsTest.class.getResourceAsStream("/avro/vectors.jsonl")) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .map(SchemaJson::parseOrMissing)
          .map(vector -> Named.of(vector.get("name").asText(), vector));
    }
  }

  static Stream<Named<JsonNode>> soundVectors() throws IOException {
    return vectors()
        .filter(
            v -> v.getPayload().hasNonNull("expected") && !v.getName().equals("trailing-bytes"));
  }

  @ParameterizedTest
  @MethodSource("vectors")
  void givesConfluentsAnswer(JsonNode vector) {
    register(vector);
    FallbackConverter converter = new FallbackConverter();
    // The one difference, which AvroFormatTest covers: by default we refuse trailing bytes.
    boolean trailing = vector.get("name").asText().equals("trailing-bytes");
    converter.configure(
        settings("avro.allow.trailing.bytes=" + trailing), vector.get("isKey").asBoolean());
    String topic = vector.get("topic").asText();
    if (vector.has("expectedError")) {
      assertThatThrownBy(() -> converter.toConnectData(topic, headers(vector), payload(vector)))
          .isInstanceOf(UndecodableException.class);
      return;
    }
    SchemaAndValue data = converter.toConnectData(topic, headers(vector), payload(vector));
    JsonNode expected = vector.get("expected");
    if (expected.isNull()) {
      assertThat(data).isEqualTo(SchemaAndValue.NULL);
    } else {
      assertThat(print(data, expected.has("schema")))
          .isEqualTo(expected.has("schema") ? expected : expected.get("payload"));
    }
  }

  @ParameterizedTest
  @MethodSource("soundVectors")
  void survivesBeingShownEditedAndEncodedAgain(JsonNode vector) {
    register(vector);
    RecordCodec codec = RecordCodec.of(settings("formats=avro"), vector.get("isKey").asBoolean());
    String topic = vector.get("topic").asText();
    DecodedData decoded = codec.decode(topic, headers(vector), payload(vector));
    SchemaAndValue edited = codec.fromJson(decoded, RecordCodec.toJson(decoded.data()));
    assertThat(codec.encode(topic, headers(vector), decoded, edited)).isEqualTo(payload(vector));
  }

  private void register(JsonNode vector) {
    if (!vector.hasNonNull("avroSchema")) {
      return;
    }
    ObjectNode entry =
        registry.add(
            vector.get("subject").asText(),
            vector.get("version").asInt(),
            vector.path("schemaId").asInt(),
            vector.get("avroSchema").asText());
    entry.set("guid", vector.get("guid"));
    for (JsonNode reference : vector.path("references")) {
      register(reference);
      entry
          .withArray("references")
          .add(reference.<ObjectNode>deepCopy().retain("name", "subject", "version"));
    }
  }

  private static byte[] payload(JsonNode vector) {
    return vector.hasNonNull("wireBase64")
        ? Base64.getDecoder().decode(vector.get("wireBase64").asText())
        : null;
  }

  private static Headers headers(JsonNode vector) {
    Headers headers = new RecordHeaders();
    vector
        .path("headers")
        .forEach(
            h ->
                headers.add(
                    h.get("key").asText(),
                    Base64.getDecoder().decode(h.get("valueBase64").asText())));
    return headers;
  }

  private static JsonNode print(SchemaAndValue data, boolean withSchema) {
    try (JsonConverter printer = new JsonConverter()) {
      printer.configure(Map.of("schemas.enable", withSchema), false);
      return SchemaJson.parseOrMissing(
          new String(
              printer.fromConnectData("", data.schema(), data.value()), StandardCharsets.UTF_8));
    }
  }
}
