package io.sidetrack.connect.testplugins;

import io.sidetrack.connect.testplugins.schemaregistry.client.rest.RestService;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.storage.Converter;

/**
 * Stands in for Confluent's converters, which are not on Maven Central. It asks the registry for a
 * record's schema id, and wraps a failure as bad data, as they do for the statuses that they do not
 * list. The data is an Avro record whose first field is an {@code id} from 0 to 63.
 */
public final class ConfluentLikeConverter implements Converter {
  private static final Schema SCHEMA =
      SchemaBuilder.struct().field("id", Schema.INT64_SCHEMA).build();

  private RestService registry;

  @Override
  public void configure(Map<String, ?> config, boolean isKey) {
    registry =
        new RestService(
            (String) config.get("schema.registry.url"),
            (String) config.get("bearer.auth.issuer.endpoint.url"));
  }

  @Override
  public SchemaAndValue toConnectData(String topic, byte[] bytes) {
    try {
      registry.requireSchema(ByteBuffer.wrap(bytes).getInt(1));
      return new SchemaAndValue(SCHEMA, new Struct(SCHEMA).put("id", bytes[5] / 2L));
    } catch (IOException | RestService.RestClientException | RuntimeException e) {
      throw new DataException("Cannot convert", new SerializationException("Cannot read", e));
    }
  }

  @Override
  public byte[] fromConnectData(String topic, Schema schema, Object value) {
    throw new UnsupportedOperationException("This converter only reads");
  }
}
