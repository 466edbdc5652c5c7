package io.sidetrack.connect.format.avro;

import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.schema.ScalarCoercion;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Reads one Avro datum directly into Connect data, by following the Avro schema and its Connect
 * schema together.
 */
final class AvroReader {
  private final StrictAvroInput in;
  private final DecodingLimits.Budget budget;

  AvroReader(StrictAvroInput in, DecodingLimits limits) {
    this.in = in;
    this.budget = limits.newBudget();
  }

  @Nullable Object readDatum(org.apache.avro.Schema avro, @Nullable Schema connect) {
    if (connect == null) {
      return avro.getType() == org.apache.avro.Schema.Type.NULL ? null : readSchemaless(avro, 0);
    }
    // Confluent's serializer writes top-level bytes without their length.
    return avro.getType() == org.apache.avro.Schema.Type.BYTES
        ? readBytesOrDecimal(connect, in.remaining())
        : readValue(avro, connect, 0);
  }

  @Nullable Object readValue(org.apache.avro.Schema avro, Schema connect, int depth) {
    return switch (avro.getType()) {
      case NULL -> null;
      case BOOLEAN -> in.readBoolean();
      case INT, LONG -> ScalarCoercion.fromLong(connect, in.readVarLong());
      case FLOAT -> Float.intBitsToFloat((int) in.readLittleEndian(Float.BYTES));
      case DOUBLE -> Double.longBitsToDouble(in.readLittleEndian(Double.BYTES));
      case STRING -> in.readString();
      case BYTES -> readBytesOrDecimal(connect, in.readVarLong());
      case FIXED -> readBytesOrDecimal(connect, avro.getFixedSize());
      case ENUM -> avro.getEnumSymbols().get(in.readIndex(avro.getEnumSymbols().size()));
      case UNION -> readUnion(avro, connect, depth);
      case RECORD -> readStruct(avro, connect, budget.enterContainer(depth));
      case MAP -> readMap(avro, connect, budget.enterContainer(depth));
      case ARRAY ->
          connect.type() == Schema.Type.MAP
              ? readMap(avro, connect, budget.enterContainer(depth))
              : readArray(avro, connect, budget.enterContainer(depth));
    };
  }

  private Object readBytesOrDecimal(Schema connect, long length) {
    byte[] bytes = in.readBytes(length);
    return ScalarCoercion.isDecimal(connect)
        ? ScalarCoercion.toDecimal(connect, bytes)
        : ByteBuffer.wrap(bytes);
  }

  private @Nullable Object readUnion(org.apache.avro.Schema avro, Schema connect, int depth) {
    int index = in.readIndex(avro.getTypes().size());
    org.apache.avro.Schema branch = avro.getTypes().get(index);
    if (branch.getType() == org.apache.avro.Schema.Type.NULL
        || MappedAvroSchema.isSingleTypeUnion(avro)) {
      return readValue(branch, connect, depth);
    }
    Field field = MappedAvroSchema.branchField(avro, index, connect);
    budget.countValues(connect.fields().size());
    return new Struct(connect).put(field, readValue(branch, field.schema(), depth));
  }

  private Struct readStruct(org.apache.avro.Schema avro, Schema connect, int depth) {
    List<Field> fields = connect.fields();
    budget.countValues(fields.size());
    Struct struct = new Struct(connect);
    for (int i = 0; i < fields.size(); i++) {
      Field field = fields.get(i);
      try {
        struct.put(field, readValue(avro.getFields().get(i).schema(), field.schema(), depth));
      } catch (MisfitException e) {
        throw e.prependFieldToPath(field.name());
      }
    }
    return struct;
  }

  private List<@Nullable Object> readArray(org.apache.avro.Schema avro, Schema connect, int depth) {
    List<@Nullable Object> items = new ArrayList<>();
    readEachItem(() -> items.add(readValue(avro.getElementType(), connect.valueSchema(), depth)));
    return items;
  }

  private Map<@Nullable Object, @Nullable Object> readMap(
      org.apache.avro.Schema avro, Schema connect, int depth) {
    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
    if (avro.getType() == org.apache.avro.Schema.Type.MAP) {
      readEachItem(
          () ->
              map.put(
                  in.readString(), readValue(avro.getValueType(), connect.valueSchema(), depth)));
      return map;
    }
    // A map whose keys are not strings is stored as an array of entries.
    org.apache.avro.Schema.Field key = avro.getElementType().getField("key");
    org.apache.avro.Schema value = avro.getElementType().getField("value").schema();
    readEachItem(
        () -> {
          if (key.pos() == 0) {
            map.put(
                readValue(key.schema(), connect.keySchema(), depth),
                readValue(value, connect.valueSchema(), depth));
          } else {
            Object entry = readValue(value, connect.valueSchema(), depth);
            map.put(readValue(key.schema(), connect.keySchema(), depth), entry);
          }
        });
    return map;
  }

  private void readEachItem(Runnable read) {
    int index = 0;
    for (long count = in.readBlockCount(); count > 0; count = in.readBlockCount()) {
      budget.countValues(count);
      for (long i = 0; i < count; i++) {
        try {
          read.run();
        } catch (MisfitException e) {
          throw e.prependIndexToPath(index);
        }
        index++;
      }
    }
  }

  /** Throws unless {@link #readSchemaless} can follow this schema. */
  static void requireSchemalessLayout(org.apache.avro.Schema schema) {
    if (schema.getType() != org.apache.avro.Schema.Type.RECORD
        || schema.getFields().isEmpty()
        || !schema.getFields().stream().allMatch(field -> isSchemalessField(field.schema()))) {
      throw new DataException(
          "the name "
              + schema.getFullName()
              + " is reserved for the record in which Confluent's converter stores schemaless data");
    }
  }

  private static boolean isSchemalessField(org.apache.avro.Schema union) {
    return union.isUnion()
        && union.isNullable()
        && union.getTypes().size() == 2
        && union.getTypes().stream()
            .allMatch(
                branch ->
                    switch (branch.getType()) {
                      case RECORD, MAP, ENUM, FIXED -> false;
                      default -> true;
                    });
  }

  /**
   * Reads schemaless data, which Confluent's converter stores as a record with one nullable field
   * for each type.
   */
  private @Nullable Object readSchemaless(org.apache.avro.Schema schemalessRecord, int depth) {
    Object found = null;
    for (org.apache.avro.Schema.Field field : schemalessRecord.getFields()) {
      org.apache.avro.Schema type = field.schema().getTypes().get(in.readIndex(2));
      if (type.getType() == org.apache.avro.Schema.Type.ARRAY) {
        int itemDepth = budget.enterContainer(depth);
        List<@Nullable Object> items = new ArrayList<>();
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        boolean isMap = field.name().equals("map");
        readEachItem(
            isMap
                ? () ->
                    entries.put(
                        readSchemaless(schemalessRecord, itemDepth),
                        readSchemaless(schemalessRecord, itemDepth))
                : () -> items.add(readSchemaless(schemalessRecord, itemDepth)));
        found = isMap ? entries : items;
      } else if (type.getType() != org.apache.avro.Schema.Type.NULL) {
        found =
            readValue(
                type,
                type.getType() == org.apache.avro.Schema.Type.INT
                    ? Schema.INT32_SCHEMA
                    : Schema.INT64_SCHEMA,
                depth);
      }
    }
    return found;
  }
}
