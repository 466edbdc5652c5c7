package io.sidetrack.connect.format.chain;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.format.SchemaJson;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.JsonConverter;
import org.jspecify.annotations.Nullable;

/**
 * Reads with Kafka's own JsonConverter, under a connector's settings. The built-in {@code json}
 * format cannot stand in for it in a check, because each accepts records that the other refuses.
 * Thread-safe.
 */
final class KafkaJsonReader {
  static final String NO_ENVELOPE =
      "JsonConverter has schemas.enable=true, so it needs the envelope {\"schema\": ..., \"payload\": ...}, with no other field";

  private static final String SCHEMAS_ENABLE = "schemas.enable";

  /** From Kafka 4.2, this setting gives plain JSON a schema in place of an envelope. */
  private static final String SCHEMA_CONTENT = "schema.content";

  private final JsonConverter converter = new JsonConverter();
  private final boolean requiresEnvelope;
  private final String schemaContent;

  KafkaJsonReader(Map<String, ?> config, boolean isKey) {
    requiresEnvelope = expectsEnvelope(config);
    schemaContent = schemasEnabled(config) ? text(config, SCHEMA_CONTENT) : "";
    // The JsonConverter on this class path may be too old for schema.content, so read() applies it.
    Map<String, Object> settings = new HashMap<>(config);
    settings.remove(SCHEMA_CONTENT);
    converter.configure(settings, isKey);
  }

  static boolean expectsEnvelope(Map<String, ?> config) {
    return schemasEnabled(config) && text(config, SCHEMA_CONTENT).isEmpty();
  }

  private static boolean schemasEnabled(Map<String, ?> config) {
    return !text(config, SCHEMAS_ENABLE).equalsIgnoreCase("false");
  }

  private static String text(Map<String, ?> config, String key) {
    Object value = config.get(key);
    return value == null ? "" : value.toString().strip();
  }

  boolean requiresEnvelope() {
    return requiresEnvelope;
  }

  /**
   * The value that the sink would get.
   *
   * @throws DataException if the converter refuses the bytes
   */
  @Nullable Object read(String topic, byte[] bytes) {
    try {
      return converter.toConnectData(topic, withSchemaContent(bytes)).value();
    } catch (RuntimeException e) {
      // The converter's own message about a missing envelope advises changing the connector.
      JsonNode json = SchemaJson.parseOrMissing(new String(bytes, UTF_8));
      boolean hasEnvelope = json.size() == 2 && json.has("schema") && json.has("payload");
      if (json.isMissingNode() || e.getCause() != null) {
        throw new DataException("JsonConverter needs valid JSON in UTF-8", e);
      }
      throw new DataException(
          requiresEnvelope && !hasEnvelope ? NO_ENVELOPE : "JsonConverter says: " + e.getMessage(),
          e);
    }
  }

  private byte[] withSchemaContent(byte[] payload) {
    if (schemaContent.isEmpty()) {
      return payload;
    }
    byte[] start = ("{\"schema\":" + schemaContent + ",\"payload\":").getBytes(UTF_8);
    return ByteBuffer.allocate(start.length + payload.length + 1)
        .put(start)
        .put(payload)
        .put((byte) '}')
        .array();
  }
}
