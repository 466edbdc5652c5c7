package io.sidetrack.connect.format;

import org.apache.kafka.connect.data.SchemaAndValue;
import org.jspecify.annotations.Nullable;

/**
 * A key or value as Connect data, and how it was written.
 *
 * @param format avro, json, string, bytes or an alias; the word "null" if there were no bytes
 * @param schemaId the registry's id, for Avro
 * @param enveloped whether it was JSON inside a schema-and-payload envelope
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
