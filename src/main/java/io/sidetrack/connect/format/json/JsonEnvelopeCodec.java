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
 * The schema-and-payload envelope of Kafka's JsonConverter. That converter reads and writes the
 * schemas, through bytes only, since its Jackson is not the one that the plugin carries.
 */
final class JsonEnvelopeCodec {
  private static final byte[] USUAL_START = "{\"schema\":".getBytes(StandardCharsets.US_ASCII);
  private static final Set<String> TYPES =
      Set.of(
          "boolean", "int8", "int16", "int32", "int64", "float", "double", "bytes", "string",
          "array", "map", "struct");

  private static final int MAX_PREFIXES = 16;

  /** An envelope's bytes up to its payload, which a producer repeats in every record. */
  record Prefix(byte[] bytes, Schema schema) {}

  private volatile Prefix[] recentPrefixes = {};
  private final JsonConverter jsonConverter = new JsonConverter();
  private final BoundedCache<Object, Schema> schemas = new BoundedCache<>(1000);

  JsonEnvelopeCodec() {
    jsonConverter.configure(
        Map.of("schemas.enable", true, "replace.null.with.default", false), false);
  }

  static boolean startsLikeEnvelope(byte[] bytes) {
    return startsWith(bytes, USUAL_START);
  }

  private static boolean startsWith(byte[] bytes, byte[] start) {
    int length = start.length;
    return bytes.length > length && Arrays.equals(bytes, 0, length, start, 0, length);
  }

  /** The head of a recent envelope, if these bytes have it and end as an envelope does. */
  @Nullable Prefix findKnownPrefix(byte[] bytes) {
    for (Prefix head : recentPrefixes) {
      if (startsWith(bytes, head.bytes) && bytes[bytes.length - 1] == '}') {
        return head;
      }
    }
    return null;
  }

  /** Takes note of a sound envelope, so that the next like it need not be parsed whole. */
  void rememberPrefix(byte[] envelope, Schema schema) {
    if (startsLikeEnvelope(envelope) && envelope[envelope.length - 1] == '}') {
      Prefix head =
          new Prefix(
              Arrays.copyOf(envelope, JsonPayloadReader.offsetOfSecondValue(envelope)), schema);
      recentPrefixes =
          Stream.concat(Stream.of(head), Stream.of(recentPrefixes))
              .limit(MAX_PREFIXES)
              .toArray(Prefix[]::new);
    }
  }

  /** A record that merely has fields named schema and payload is not an envelope. */
  static boolean isEnvelope(@Nullable Object json) {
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
      // An empty array is a payload that fits whatever its items' schema is.
      Object probe = Map.of("schema", Map.of("type", "array", "items", json), "payload", List.of());
      try {
        schema =
            jsonConverter
                .toConnectData(
                    "",
                    JsonPayloadWriter.write(
                        new SchemaAndValue(null, probe), JsonPayloadWriter.Style.RECORD))
                .schema()
                .valueSchema();
      } catch (RuntimeException e) {
        throw MisfitException.malformed("the envelope's schema is invalid: " + e.getMessage());
      }
      schemas.put(json, schema);
    }
    return schema;
  }

  byte[] wrap(SchemaAndValue data) {
    if (data.schema() != null) {
      return jsonConverter.fromConnectData("", data.schema(), data.value());
    }
    String payload =
        new String(
            JsonPayloadWriter.write(data, JsonPayloadWriter.Style.RECORD), StandardCharsets.UTF_8);
    return ("{\"schema\":null,\"payload\":" + payload + "}").getBytes(StandardCharsets.UTF_8);
  }
}
