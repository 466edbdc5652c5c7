package io.sidetrack.connect.format.avro;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.apicurio.registry.utils.converter.avro.AvroData;
import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.SchemaJson;
import io.sidetrack.connect.format.schema.MappedSchema;
import io.sidetrack.connect.format.schema.SchemaCoercer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.NameValidator;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.jspecify.annotations.Nullable;

/**
 * An Avro schema together with the Connect schema that Confluent's converter maps it to. It reads,
 * writes and coerces data of that schema. Immutable, and safe to share between threads.
 */
public final class MappedAvroSchema implements MappedSchema {
  // Avro's fast reader is off because it caches every pair of schemas without limit, and loads the
  // Java classes that a schema names.
  private static final GenericData RESOLVER = new GenericData().setFastReaderEnabled(false);

  private final org.apache.avro.Schema avro;

  /**
   * The Connect schema. It is null if the Avro schema is the type "null", or is the special Avro
   * record in which Confluent's converter stores schemaless data.
   */
  private final @Nullable Schema connect;

  private final IdentityHashMap<Field, Supplier<@Nullable Object>> defaults =
      new IdentityHashMap<>();

  public MappedAvroSchema(org.apache.avro.Schema avro, @Nullable Integer version) {
    this.avro = avro;
    if (avro.getType() == org.apache.avro.Schema.Type.NULL) {
      this.connect = null;
    } else if (avro.getFullName().equals(AvroData.AVRO_TYPE_ANYTHING)) {
      AvroReader.requireSchemalessLayout(avro);
      this.connect = null;
    } else {
      org.apache.avro.Schema adapted =
          newLenientParser()
              .parse(adaptForApicurio(SchemaJson.parseOrMissing(avro.toString())).toString());
      if (version != null
          && avro.getType() == org.apache.avro.Schema.Type.RECORD
          && adapted.getObjectProp(AvroData.CONNECT_VERSION_PROP) == null) {
        // Set the version on the Avro schema before mapping it to a Connect schema. A record type
        // that contains itself then has the version in its nested occurrences too.
        adapted.addProp(AvroData.CONNECT_VERSION_PROP, version);
      }
      Schema mapped = new AvroData(1).toConnectSchema(adapted);
      this.connect =
          (version == null || mapped.version() != null || isSingleTypeUnion(avro))
              ? mapped
              : withVersion(mapped, version);
      collectDefaults(avro, connect, Collections.newSetFromMap(new IdentityHashMap<>()));
    }
  }

  /**
   * A parser that checks neither names nor defaults. Registries hold schemas with invalid defaults
   * and namespaces, and the records of those schemas are still readable.
   */
  public static org.apache.avro.Schema.Parser newLenientParser() {
    return new org.apache.avro.Schema.Parser(NameValidator.NO_VALIDATION)
        .setValidateDefaults(false);
  }

  SchemaAndValue read(byte[] bytes, int offset, DecodingLimits limits, boolean allowTrailing) {
    StrictAvroInput input = new StrictAvroInput(bytes, offset);
    Object value = new AvroReader(input, limits).readDatum(avro, connect);
    if (input.remaining() > 0 && !allowTrailing) {
      throw MisfitException.malformed(input.remaining() + " bytes follow the value");
    }
    return value == null ? SchemaAndValue.NULL : new SchemaAndValue(connect, value);
  }

  /**
   * Reads a datum of the {@code writer} schema as this schema, by Avro's rules for schema
   * evolution. This uses Avro's own lenient decoder, so the caller must first check the datum with
   * {@code writer.read}.
   */
  SchemaAndValue readEvolved(
      MappedAvroSchema writer, byte[] bytes, int offset, DecodingLimits limits) {
    Object generic;
    try {
      generic =
          new GenericDatumReader<>(writer.avro, avro, RESOLVER)
              .read(
                  null,
                  DecoderFactory.get().binaryDecoder(bytes, offset, bytes.length - offset, null));
    } catch (IOException | AvroRuntimeException e) {
      throw MisfitException.mismatch(
          "it does not resolve to the subject's latest schema: " + e.getMessage());
    }
    return read(encodeGeneric(avro, generic), 0, limits, false);
  }

  /**
   * Whether the whole schema is {@code bytes}. Such a value is stored without its length, so it is
   * not an Avro datum and {@link #readEvolved} cannot read it.
   */
  boolean isTopLevelBytes() {
    return avro.getType() == org.apache.avro.Schema.Type.BYTES;
  }

  /**
   * Compares the schemas' full text. Avro's own {@code equals} ignores docs, but docs are part of
   * the Connect schema.
   */
  public boolean hasSameTextAs(MappedAvroSchema other) {
    return avro.toString().equals(other.avro.toString());
  }

  @Override
  public SchemaAndValue coerce(@Nullable Object value, SchemaCoercer.Options options) {
    if (connect == null) {
      return new SchemaAndValue(null, value);
    }
    Object fitted = SchemaCoercer.coerce(value, connect, options, defaults);
    return fitted == null ? SchemaAndValue.NULL : new SchemaAndValue(connect, fitted);
  }

  public byte[] write(@Nullable Object value, SchemaCoercer.Options options) {
    if (connect != null) {
      return AvroWriter.writeDatum(avro, connect, coerce(value, options).value());
    } else if (avro.getType() == org.apache.avro.Schema.Type.NULL && value != null) {
      throw MisfitException.mismatch("must be null");
    }
    return encodeGeneric(avro, value == null ? null : new AvroData(1).fromConnectData(null, value));
  }

  /**
   * Encodes a value that is in Avro's generic representation, such as a GenericRecord, and is not
   * Connect data.
   */
  static byte[] encodeGeneric(org.apache.avro.Schema schema, @Nullable Object generic) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      new GenericDatumWriter<>(schema)
          .write(generic, EncoderFactory.get().directBinaryEncoder(bytes, null));
    } catch (IOException | AvroRuntimeException | ClassCastException | NullPointerException e) {
      throw MisfitException.mismatch(
          "does not fit its Avro schema (" + e.getClass().getSimpleName() + ")");
    }
    return bytes.toByteArray();
  }

  /**
   * Whether this is a union with only one branch besides null. Such a union maps to that branch's
   * Connect type, and any other union maps to a Struct.
   */
  static boolean isSingleTypeUnion(org.apache.avro.Schema schema) {
    return schema.isUnion() && schema.getTypes().size() == (schema.isNullable() ? 2 : 1);
  }

  /**
   * Returns the Struct field that holds the union's branch at {@code index}. The Struct has one
   * field for each branch, except for the null branch.
   */
  static Field branchField(org.apache.avro.Schema union, int index, Schema connect) {
    Integer nullIndex = union.getIndexNamed("null");
    return connect.fields().get((nullIndex != null && nullIndex < index) ? index - 1 : index);
  }

  private static Schema withVersion(Schema schema, int version) {
    boolean map = schema.type() == Schema.Type.MAP;
    return new ConnectSchema(
        schema.type(),
        schema.isOptional(),
        schema.defaultValue(),
        schema.name(),
        version,
        schema.doc(),
        schema.parameters(),
        schema.type() == Schema.Type.STRUCT ? schema.fields() : null,
        map ? schema.keySchema() : null,
        (map || schema.type() == Schema.Type.ARRAY) ? schema.valueSchema() : null);
  }

  /**
   * Rewrites an Avro schema so that Apicurio's AvroData, which this plugin uses, gives the same
   * Connect schema as Confluent's AvroData gives for the original. The two libraries differ on
   * unions of one branch, and on decimals of the type {@code fixed}.
   */
  private static JsonNode adaptForApicurio(JsonNode type) {
    if (type instanceof ArrayNode union) {
      for (int i = 0; i < union.size(); i++) {
        union.set(i, adaptForApicurio(union.get(i)));
      }
      return union.size() == 1 ? union.get(0) : union;
    } else if (type instanceof ObjectNode object) {
      if (object.path("type").asText().equals("fixed")
          && object.path("logicalType").asText().equalsIgnoreCase("decimal")) {
        object.put(AvroData.CONNECT_NAME_PROP, Decimal.LOGICAL_NAME);
      }
      for (String child : List.of("items", "values")) {
        if (object.has(child)) {
          object.set(child, adaptForApicurio(object.get(child)));
        }
      }
      for (JsonNode field : object.path("fields")) {
        if (field.get("type").isArray() && field.get("type").size() == 1) {
          ((ObjectNode) field).remove("default");
        }
        ((ObjectNode) field).set("type", adaptForApicurio(field.get("type")));
      }
    }
    return type;
  }

  private void collectDefaults(org.apache.avro.Schema type, Schema mapped, Set<Field> seen) {
    switch (type.getType()) {
      case RECORD -> {
        for (org.apache.avro.Schema.Field field : type.getFields()) {
          Field target = mapped.fields().get(field.pos());
          if (seen.add(target)) {
            collectDefault(field, target);
            collectDefaults(field.schema(), target.schema(), seen);
          }
        }
      }
      case UNION -> {
        for (int i = 0; i < type.getTypes().size(); i++) {
          org.apache.avro.Schema branch = type.getTypes().get(i);
          if (branch.getType() != org.apache.avro.Schema.Type.NULL) {
            collectDefaults(
                branch,
                isSingleTypeUnion(type) ? mapped : branchField(type, i, mapped).schema(),
                seen);
          }
        }
      }
      case ARRAY -> {
        org.apache.avro.Schema item = type.getElementType();
        boolean entries = mapped.type() == Schema.Type.MAP;
        collectDefaults(
            entries ? item.getField("value").schema() : item, mapped.valueSchema(), seen);
      }
      case MAP -> collectDefaults(type.getValueType(), mapped.valueSchema(), seen);
      default -> {}
    }
  }

  /**
   * Stores the field's default in {@code defaults}. The default is kept as Avro bytes and decoded
   * for each record, so that records never share a mutable value.
   */
  private void collectDefault(org.apache.avro.Schema.Field field, Field target) {
    byte[] bytes = encodedDefault(field);
    if (bytes != null) {
      defaults.put(
          target,
          () ->
              new AvroReader(new StrictAvroInput(bytes, 0), DecodingLimits.DEFAULT)
                  .readValue(field.schema(), target.schema(), 0));
    }
  }

  private static byte @Nullable [] encodedDefault(org.apache.avro.Schema.Field field) {
    try {
      return field.hasDefaultValue()
          ? encodeGeneric(field.schema(), GenericData.get().getDefaultValue(field))
          : null;
    } catch (AvroRuntimeException
        | MisfitException
        | IllegalArgumentException
        | StackOverflowError invalidDefault) {
      // Treat an invalid default as no default. StackOverflowError is caught because Avro throws it
      // for an invalid default on a field whose type is the enclosing record type.
      return null;
    }
  }
}
