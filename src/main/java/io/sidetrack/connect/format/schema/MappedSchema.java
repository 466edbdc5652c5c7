package io.sidetrack.connect.format.schema;

import io.sidetrack.connect.format.MisfitException;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.jspecify.annotations.Nullable;

/** An Avro schema or a JSON Schema, together with the Connect schema that it maps to. */
public interface MappedSchema {
  /**
   * Fits parsed plain JSON to this schema.
   *
   * @throws MisfitException if the schema cannot hold the value exactly
   */
  SchemaAndValue coerce(@Nullable Object value, SchemaCoercer.Options options);
}
