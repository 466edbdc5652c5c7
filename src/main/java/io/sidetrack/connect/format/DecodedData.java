package io.sidetrack.connect.format;

import org.apache.kafka.connect.data.SchemaAndValue;
import org.jspecify.annotations.Nullable;

/**
 * A decoded key or value, with what is needed to encode it again in the same form.
 *
 * @param format avro, json-schema, json, string, bytes or an alias; the word "null" if the key or
 *     value was null
 * @param schemaId the id under which the registry holds the writer's schema; null unless the format
 *     is avro or json-schema
 * @param enveloped whether the data was JSON inside a schema-and-payload envelope
 */
public record DecodedData(
    SchemaAndValue data, String format, @Nullable SchemaId schemaId, boolean enveloped)
    implements PayloadFormat.ReadResult {
  public static final DecodedData NULL = new DecodedData(SchemaAndValue.NULL, "null");

  public DecodedData(SchemaAndValue data, String format) {
    this(data, format, null, false);
  }

  public @Nullable Object value() {
    return data.value();
  }
}
