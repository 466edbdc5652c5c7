package io.sidetrack.connect.format.json;

import io.sidetrack.connect.format.BoundedCache;
import io.sidetrack.connect.format.MisfitException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.jspecify.annotations.Nullable;

/**
 * Recognises, reads and writes the schema-and-payload envelope of Kafka's JsonConverter.
 * Thread-safe.
 *
 * <p>A JsonConverter does the conversion between an envelope's schema and a Connect schema. JSON is
 * passed to it as bytes and never as Jackson objects, because JsonConverter uses the worker's
 * Jackson classes, while this plugin uses its own relocated copy of them.
 */
public final class JsonEnvelopeCodec {
  private static final byte[] ENVELOPE_START = "{\"schema\":".getBytes(StandardCharsets.US_ASCII);
  private static final Set<String> TYPES =
      Set.of(
          "boolean", "int8", "int16", "int32", "int64", "float", "double", "bytes", "string",
          "array", "map", "struct");

  private static final int MAX_PREFIXES = 16;

  /**
   * The bytes of an envelope up to the start of its payload, and the schema in them. A producer
   * repeats these bytes in every record.
   */
  record Prefix(byte[] bytes, Schema schema) {}

  private volatile Prefix[] recentPrefixes = {};
  private final JsonConverter jsonConverter = new JsonConverter();
  private final BoundedCache<Object, Schema> schemas = new BoundedCache<>(1000);

  public JsonEnvelopeCodec() {
    jsonConverter.configure(
        Map.of("schemas.enable", true, "replace.null.with.default", false), false);
  }

  static boolean startsLikeEnvelope(byte[] bytes) {
    return startsWith(bytes, ENVELOPE_START);
  }

  private static boolean startsWith(byte[] bytes, byte[] start) {
    int length = start.length;
    return bytes.length > length && Arrays.equals(bytes, 0, length, start, 0, length);
  }

  /**
   * The remembered prefix that these bytes start with. Null if there is none, or if the bytes do
   * not end with a closing brace.
   */
  @Nullable Prefix findKnownPrefix(byte[] bytes) {
    for (Prefix prefix : recentPrefixes) {
      if (startsWith(bytes, prefix.bytes) && bytes[bytes.length - 1] == '}') {
        return prefix;
      }
    }
    return null;
  }

  /**
   * Remembers the prefix of a valid envelope, so that later records with the same prefix need only
   * their payload parsed.
   */
  void rememberPrefix(byte[] envelope, Schema schema) {
    if (startsLikeEnvelope(envelope) && envelope[envelope.length - 1] == '}') {
      Prefix prefix =
          new Prefix(
              Arrays.copyOf(envelope, JsonPayloadReader.findEnvelopePayloadOffset(envelope)),
              schema);
      recentPrefixes =
          Stream.concat(Stream.of(prefix), Stream.of(recentPrefixes))
              .limit(MAX_PREFIXES)
              .toArray(Prefix[]::new);
    }
  }

  /**
   * Whether parsed JSON is an envelope. Having fields named schema and payload is not enough: the
   * schema must be null or name a Connect type.
   */
  public static boolean isEnvelope(@Nullable Object json) {
    return json instanceof Map<?, ?> map
        && map.size() == 2
        && map.containsKey("payload")
        && map.containsKey("schema")
        && (map.get("schema") == null
            || (map.get("schema") instanceof Map<?, ?> schema
                && schema.get("type") instanceof String type
                && TYPES.contains(type)));
  }

  Schema toConnectSchema(Object json) {
    Schema schema = schemas.get(json);
    if (schema == null) {
      // JsonConverter converts a schema only together with a payload. Wrap the schema in an array
      // schema, because an empty array is a valid payload for any type of item.
      Object arrayEnvelope =
          Map.of("schema", Map.of("type", "array", "items", json), "payload", List.of());
      try {
        schema =
            jsonConverter
                .toConnectData(
                    "",
                    JsonPayloadWriter.write(
                        new SchemaAndValue(null, arrayEnvelope), JsonPayloadWriter.Style.RECORD))
                .schema()
                .valueSchema();
      } catch (RuntimeException e) {
        throw MisfitException.malformed("the envelope's schema is invalid: " + e.getMessage());
      }
      schemas.put(json, schema);
    }
    return schema;
  }

  /** Writes an envelope whose payload is this JSON as it stands. The schema must be optional. */
  public byte[] writeEnvelopeAround(Schema schema, String payload) {
    String empty =
        new String(jsonConverter.fromConnectData("", schema, null), StandardCharsets.UTF_8);
    return (empty.substring(0, empty.lastIndexOf("null")) + payload + "}")
        .getBytes(StandardCharsets.UTF_8);
  }

  byte[] writeEnvelope(SchemaAndValue data) {
    if (data.schema() != null) {
      return jsonConverter.fromConnectData("", data.schema(), data.value());
    }
    String payload =
        new String(
            JsonPayloadWriter.write(data, JsonPayloadWriter.Style.RECORD), StandardCharsets.UTF_8);
    return ("{\"schema\":null,\"payload\":" + payload + "}").getBytes(StandardCharsets.UTF_8);
  }
}
