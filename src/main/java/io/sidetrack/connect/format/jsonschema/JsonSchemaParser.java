package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.BoundedCache;
import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.registry.RegisteredSchema;
import io.sidetrack.connect.format.registry.SchemaCache;
import io.sidetrack.connect.format.schema.MappedSchema;

/** Parses a registered JSON Schema with its references. Thread-safe. */
public final class JsonSchemaParser implements SchemaCache.SchemaParser {
  private final DecodingLimits limits;
  private final boolean checksConstraints;

  // Makes framed and plain JSON of the same schema share one Connect schema object, because two
  // copies of a recursive Connect schema are never equal.
  private final BoundedCache<RegisteredSchema, MappedJsonSchema> mappedSchemas =
      new BoundedCache<>(10_000);

  public JsonSchemaParser(FallbackConverterConfig settings) {
    limits = settings.limits();
    checksConstraints = settings.getBoolean(FallbackConverterConfig.JSON_FAIL_INVALID);
  }

  @Override
  public MappedSchema parse(RegisteredSchema registered) {
    MappedJsonSchema schema = mappedSchemas.get(registered);
    if (schema == null) {
      ValueMapping root =
          JsonSchemaMapper.map(new SchemaDocuments(registered), registered.version());
      schema = new MappedJsonSchema(root, limits, checksConstraints);
      mappedSchemas.put(registered, schema);
    }
    return schema;
  }
}
