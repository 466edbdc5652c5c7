package io.sidetrack.connect.format;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Reads one Avro datum straight into Connect data, walking both schemas side by side. */
final class AvroReader {
  private final AvroInput in;
  private final Limits.Budget budget;

  AvroReader(AvroInput in, Limits limits) {
    this.in = in;
    this.budget = limits.budget();
  }

  @Nullable Object datum(org.apache.avro.Schema avro, @Nullable Schema connect) {
    if (connect == null) {
      return avro.getType() == org.apache.avro.Schema.Type.NULL ? null : schemaless(avro, 0);
    }
    // Confluent's serializer writes top-level bytes without their length.
    return avro.getType() == org.apache.avro.Schema.Type.BYTES
        ? bytes(connect, in.remaining())
        : value(avro, connect, 0);
  }

  @Nullable Object value(org.apache.avro.Schema avro, Schema connect, int depth) {
    return switch (avro.getType()) {
      case NULL -> null;
      case BOOLEAN -> in.bool();
      case INT, LONG -> Scalars.integer(connect, in.varLong());
      case FLOAT -> Float.intBitsToFloat((int) in.littleEndian(Float.BYTES));
      case DOUBLE -> Double.longBitsToDouble(in.littleEndian(Double.BYTES));
      case STRING -> in.string();
      case BYTES -> bytes(connect, in.varLong());
      case FIXED -> bytes(connect, avro.getFixedSize());
      case ENUM -> avro.getEnumSymbols().get(in.choice(avro.getEnumSymbols().size()));
      case UNION -> union(avro, connect, depth);
      case RECORD -> struct(avro, connect, budget.enter(depth));
      case MAP -> map(avro, connect, budget.enter(depth));
      case ARRAY ->
          connect.type() == Schema.Type.MAP
              ? map(avro, connect, budget.enter(depth))
              : array(avro, connect, budget.enter(depth));
    };
  }

  private Object bytes(Schema connect, long length) {
    byte[] bytes = in.take(length);
    return Scalars.isDecimal(connect) ? Scalars.decimal(connect, bytes) : ByteBuffer.wrap(bytes);
  }

  private @Nullable Object union(org.apache.avro.Schema avro, Schema connect, int depth) {
    int index = in.choice(avro.getTypes().size());
    org.apache.avro.Schema branch = avro.getTypes().get(index);
    if (branch.getType() == org.apache.avro.Schema.Type.NULL || AvroSchema.isPlainUnion(avro)) {
      return value(branch, connect, depth);
    }
    Field field = AvroSchema.branchField(avro, index, connect);
    budget.spend(connect.fields().size());
    return new Struct(connect).put(field, value(branch, field.schema(), depth));
  }

  private Struct struct(org.apache.avro.Schema avro, Schema connect, int depth) {
    List<Field> fields = connect.fields();
    budget.spend(fields.size());
    Struct struct = new Struct(connect);
    for (int i = 0; i < fields.size(); i++) {
      Field field = fields.get(i);
      try {
        struct.put(field, value(avro.getFields().get(i).schema(), field.schema(), depth));
      } catch (MisfitException e) {
        throw e.in(field.name());
      }
    }
    return struct;
  }

  private List<@Nullable Object> array(org.apache.avro.Schema avro, Schema connect, int depth) {
    List<@Nullable Object> items = new ArrayList<>();
    eachItem(() -> items.add(value(avro.getElementType(), connect.valueSchema(), depth)));
    return items;
  }

  private Map<@Nullable Object, @Nullable Object> map(
      org.apache.avro.Schema avro, Schema connect, int depth) {
    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
    if (avro.getType() == org.apache.avro.Schema.Type.MAP) {
      eachItem(
          () -> map.put(in.string(), value(avro.getValueType(), connect.valueSchema(), depth)));
      return map;
    }
    // A map whose keys are not strings is stored as an array of entries.
    org.apache.avro.Schema.Field key = avro.getElementType().getField("key");
    org.apache.avro.Schema value = avro.getElementType().getField("value").schema();
    eachItem(
        () -> {
          if (key.pos() == 0) {
            map.put(
                value(key.schema(), connect.keySchema(), depth),
                value(value, connect.valueSchema(), depth));
          } else {
            Object entry = value(value, connect.valueSchema(), depth);
            map.put(value(key.schema(), connect.keySchema(), depth), entry);
          }
        });
    return map;
  }

  private void eachItem(Runnable read) {
    int index = 0;
    for (long count = in.blockCount(); count > 0; count = in.blockCount()) {
      budget.spend(count);
      for (long i = 0; i < count; i++) {
        try {
          read.run();
        } catch (MisfitException e) {
          throw e.at(index);
        }
        index++;
      }
    }
  }

  /** Confluent stores schemaless data as a record with one nullable field for each type. */
  private @Nullable Object schemaless(org.apache.avro.Schema anything, int depth) {
    Object found = null;
    for (org.apache.avro.Schema.Field field : anything.getFields()) {
      org.apache.avro.Schema type = field.schema().getTypes().get(in.choice(2));
      if (type.getType() == org.apache.avro.Schema.Type.ARRAY) {
        int inner = budget.enter(depth);
        List<@Nullable Object> items = new ArrayList<>();
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        boolean isMap = field.name().equals("map");
        eachItem(
            isMap
                ? () -> entries.put(schemaless(anything, inner), schemaless(anything, inner))
                : () -> items.add(schemaless(anything, inner)));
        found = isMap ? entries : items;
      } else if (type.getType() != org.apache.avro.Schema.Type.NULL) {
        found =
            value(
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
