package io.sidetrack.connect.format.avro;

import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.StrictUtf8;
import io.sidetrack.connect.format.schema.TemporalTypes;
import io.sidetrack.connect.util.ByteBuffers;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Writes Connect data as one Avro datum. The data must already have been coerced to the Avro
 * schema's Connect schema.
 */
final class AvroWriter {
  private final Encoder out;

  private AvroWriter(Encoder out) {
    this.out = out;
  }

  static byte[] writeDatum(org.apache.avro.Schema avro, Schema connect, @Nullable Object value) {
    if (avro.getType() == org.apache.avro.Schema.Type.BYTES && value != null) {
      return toBytes(value);
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      new AvroWriter(EncoderFactory.get().directBinaryEncoder(bytes, null))
          .writeValue(avro, connect, value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  private void writeValue(org.apache.avro.Schema avro, Schema connect, @Nullable Object given)
      throws IOException {
    Object value = (given == null && !connect.isOptional()) ? connect.defaultValue() : given;
    if (avro.isUnion()) {
      writeUnion(avro, connect, value);
      return;
    } else if (value == null) {
      throw MisfitException.mismatch("must not be null");
    }
    switch (avro.getType()) {
      case BOOLEAN -> out.writeBoolean((Boolean) value);
      case INT, LONG ->
          out.writeLong(
              value instanceof Date date
                  ? TemporalTypes.toNumber(connect, date)
                  : ((Number) value).longValue());
      case FLOAT -> out.writeFloat((Float) value);
      case DOUBLE -> out.writeDouble((Double) value);
      case STRING -> out.writeBytes(StrictUtf8.encode((String) value));
      case BYTES -> out.writeBytes(toBytes(value));
      case FIXED -> out.writeFixed(toFixedBytes(value, avro.getFixedSize()));
      case ENUM -> out.writeEnum(enumOrdinal(avro, (String) value));
      case RECORD -> writeStruct(avro, (Struct) value);
      default -> writeArrayOrMap(avro, connect, value);
    }
  }

  private static int enumOrdinal(org.apache.avro.Schema avro, String symbol) {
    if (!avro.hasEnumSymbol(symbol)) {
      throw MisfitException.mismatch("is not a symbol of the enum " + avro.getFullName());
    }
    return avro.getEnumOrdinal(symbol);
  }

  private void writeUnion(org.apache.avro.Schema avro, Schema connect, @Nullable Object value)
      throws IOException {
    for (int i = 0; i < avro.getTypes().size(); i++) {
      org.apache.avro.Schema branch = avro.getTypes().get(i);
      if (value == null && branch.getType() == org.apache.avro.Schema.Type.NULL) {
        out.writeIndex(i);
        return;
      } else if (value != null && branch.getType() != org.apache.avro.Schema.Type.NULL) {
        Field field =
            MappedAvroSchema.isSingleTypeUnion(avro)
                ? null
                : MappedAvroSchema.branchField(avro, i, connect);
        Object chosen = field == null ? value : ((Struct) value).getWithoutDefault(field.name());
        if (chosen != null) {
          requireAtMostOneBranch(field == null ? null : (Struct) value);
          out.writeIndex(i);
          writeValue(branch, field == null ? connect : field.schema(), chosen);
          return;
        }
      }
    }
    throw MisfitException.mismatch("must set one branch of the union");
  }

  private static void requireAtMostOneBranch(@Nullable Struct union) {
    if (union != null
        && union.schema().fields().stream()
                .filter(f -> union.getWithoutDefault(f.name()) != null)
                .count()
            > 1) {
      throw MisfitException.mismatch("sets more than one branch of the union");
    }
  }

  private void writeStruct(org.apache.avro.Schema avro, Struct struct) throws IOException {
    for (Field field : struct.schema().fields()) {
      try {
        writeValue(
            avro.getFields().get(field.index()).schema(),
            field.schema(),
            struct.getWithoutDefault(field.name()));
      } catch (MisfitException e) {
        throw e.prependFieldToPath(field.name());
      }
    }
  }

  private void writeArrayOrMap(org.apache.avro.Schema avro, Schema connect, Object value)
      throws IOException {
    if (value instanceof List<?> list) {
      out.setItemCount(list.size());
      for (Object item : list) {
        writeValue(avro.getElementType(), connect.valueSchema(), item);
      }
    } else {
      Map<?, ?> map = (Map<?, ?>) value;
      out.setItemCount(map.size());
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        writeMapEntry(avro, connect, entry);
      }
    }
    out.writeArrayEnd();
  }

  private void writeMapEntry(org.apache.avro.Schema avro, Schema connect, Map.Entry<?, ?> entry)
      throws IOException {
    if (avro.getType() == org.apache.avro.Schema.Type.MAP) {
      out.writeBytes(StrictUtf8.encode((String) entry.getKey()));
      writeValue(avro.getValueType(), connect.valueSchema(), entry.getValue());
      return;
    }
    for (org.apache.avro.Schema.Field entryField : avro.getElementType().getFields()) {
      boolean isKey = entryField.name().equals("key");
      writeValue(
          entryField.schema(),
          isKey ? connect.keySchema() : connect.valueSchema(),
          isKey ? entry.getKey() : entry.getValue());
    }
  }

  private static byte[] toBytes(Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal.unscaledValue().toByteArray();
    }
    return value instanceof ByteBuffer buffer ? ByteBuffers.toArray(buffer) : (byte[]) value;
  }

  private static byte[] toFixedBytes(Object value, int size) {
    byte[] bytes = toBytes(value);
    if (bytes.length == size) {
      return bytes;
    } else if (!(value instanceof BigDecimal) || bytes.length > size) {
      throw MisfitException.mismatch("is not " + size + " bytes long");
    }
    byte[] padded = new byte[size];
    Arrays.fill(padded, (byte) (bytes[0] < 0 ? -1 : 0));
    System.arraycopy(bytes, 0, padded, size - bytes.length, bytes.length);
    return padded;
  }
}
