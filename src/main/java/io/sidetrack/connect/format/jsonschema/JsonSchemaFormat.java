package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.ReadMode;
import io.sidetrack.connect.format.registry.RegistryFormat;
import io.sidetrack.connect.format.registry.SchemaCache;
import io.sidetrack.connect.format.registry.SchemaType;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;

/**
 * The {@code json-schema} format: JSON as Confluent's JSON Schema serializer writes it, with the
 * schema id in the first bytes or in a header. It reads records and encodes their corrections, but
 * does not write new records.
 */
public final class JsonSchemaFormat extends RegistryFormat<MappedJsonSchema> {
  private final boolean asWritten;

  public JsonSchemaFormat(SchemaCache schemaCache, boolean isKey, ReadMode mode) {
    super(schemaCache, isKey, SchemaType.JSON, MappedJsonSchema.class);
    asWritten = mode == ReadMode.AS_WRITTEN;
  }

  @Override
  protected SchemaAndValue readDatum(
      String topic, MappedJsonSchema schema, byte[] bytes, int offset) {
    return asWritten ? schema.readForEditing(bytes, offset) : schema.read(bytes, offset);
  }

  @Override
  protected byte[] writeDatum(MappedJsonSchema schema, SchemaAndValue data) {
    return schema.writeEdited(data.value());
  }

  @Override
  public byte[] write(String topic, Headers headers, SchemaAndValue data) {
    throw new DataException(
        "The format json-schema cannot write new records; put avro or json first in formats");
  }
}
