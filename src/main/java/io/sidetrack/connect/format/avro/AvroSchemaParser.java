package io.sidetrack.connect.format.avro;

import io.sidetrack.connect.format.BoundedCache;
import io.sidetrack.connect.format.registry.RegisteredSchema;
import io.sidetrack.connect.format.registry.SchemaCache;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Parses a registered Avro schema with its references. Thread-safe. */
public final class AvroSchemaParser implements SchemaCache.SchemaParser {
  private record TextAndVersion(String schema, @Nullable Integer version) {}

  // Makes Avro and JSON records of the same schema share one Connect schema object. Two copies of a
  // recursive Connect schema are never equal, so with separate copies the sink would see a schema
  // change between an Avro record and a JSON record.
  private final BoundedCache<TextAndVersion, MappedAvroSchema> mappedSchemas =
      new BoundedCache<>(10_000);

  @Override
  public MappedAvroSchema parse(RegisteredSchema registered) {
    Schema.Parser parser = MappedAvroSchema.newLenientParser();
    registered.references().values().forEach(parser::parse);
    Schema avro = parser.parse(registered.text());
    TextAndVersion key = new TextAndVersion(avro.toString(), registered.version());
    MappedAvroSchema schema = mappedSchemas.get(key);
    if (schema == null) {
      schema = new MappedAvroSchema(avro, key.version);
      mappedSchemas.put(key, schema);
    }
    return schema;
  }
}
