package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.UndecodableException;
import io.sidetrack.connect.format.WithRegistry;
import io.sidetrack.connect.rig.RegistryApi;
import org.apache.kafka.connect.data.SchemaAndValue;

/** Shorthands for records in Confluent's JSON Schema framing. */
abstract class WithJsonSchemas extends WithRegistry {
  /** Logical types, as Confluent's converter writes them. */
  static final String DECIMAL =
      "{'type':'string','connect.type':'bytes','title':'org.apache.kafka.connect.data.Decimal',"
          + "'connect.version':1,'connect.parameters':{'scale':'2'}}";

  static final String DATE =
      "{'type':'integer','connect.type':'int32','title':'org.apache.kafka.connect.data.Date','connect.version':1}";
  static final String TIMESTAMP =
      "{'type':'integer','connect.type':'int64','title':'org.apache.kafka.connect.data.Timestamp','connect.version':1}";

  /** Registers a schema, in which DECIMAL, DATE and TIMESTAMP stand for those constants. */
  int register(String subject, String schema, RegistryApi.Reference... references) {
    String whole =
        schema.replace("DECIMAL", DECIMAL).replace("DATE", DATE).replace("TIMESTAMP", TIMESTAMP);
    return new RegistryApi(registry.url()).register(subject, "JSON", json(whole), references);
  }

  byte[] framed(String schema, String value, RegistryApi.Reference... references) {
    return AvroBytes.frame(register("orders-value", schema, references), bytes(value));
  }

  SchemaAndValue readFramed(String schema, String value, RegistryApi.Reference... references) {
    return converter("formats=json-schema").toConnectData(TOPIC, framed(schema, value, references));
  }

  UndecodableException refusalOf(String schema, String value) {
    return refusal(converter("formats=avro,json-schema,json"), framed(schema, value));
  }
}
