package io.sidetrack.connect.expression;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.primitives.UnsignedLong;
import dev.cel.common.values.CelByteString;
import dev.cel.common.values.NullValue;
import io.sidetrack.connect.util.ByteBuffers;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Converts Connect data to the types that CEL works with, and back. CEL gets views of Structs, Maps
 * and Lists, so a record is not copied.
 */
final class CelValues {
  private CelValues() {}

  @SuppressWarnings("JavaUtilDate") // Connect's logical types are Dates.
  static Object toCel(@Nullable Object data) {
    if (data == null) {
      return NullValue.NULL_VALUE;
    } else if (data instanceof Number number) {
      return toCelNumber(number);
    } else if (data instanceof Struct struct) {
      return new StructView(struct);
    } else if (data instanceof Map<?, ?> map) {
      return Maps.transformValues(withCelKeys(map), CelValues::toCel);
    } else if (data instanceof List<?> list) {
      return Lists.transform(list, CelValues::toCel);
    } else if (data instanceof byte[] bytes) {
      return CelByteString.of(bytes);
    } else if (data instanceof ByteBuffer buffer) {
      return CelByteString.of(ByteBuffers.toArray(buffer));
    } else if (data instanceof Date date) {
      return Instant.ofEpochMilli(date.getTime());
    }
    return data instanceof Boolean ? data : data.toString();
  }

  private static Object toCelNumber(Number number) {
    if (number instanceof Long || number instanceof Double || number instanceof BigDecimal) {
      return number;
    } else if (number instanceof Float) {
      // Convert through text, because a cast would turn 0.1f into 0.10000000149.
      return Double.valueOf(number.toString());
    }
    return number instanceof BigInteger big ? new BigDecimal(big) : number.longValue();
  }

  private static Map<?, ?> withCelKeys(Map<?, ?> map) {
    if (map.isEmpty() || map.keySet().iterator().next() instanceof String) {
      return map;
    }
    Map<Object, @Nullable Object> copy = new LinkedHashMap<>();
    map.forEach((key, value) -> copy.put(toCel(key), value));
    return copy;
  }

  static @Nullable Object toJava(Object value) {
    if (value instanceof NullValue) {
      return null;
    } else if (value instanceof StructView view) {
      return view.struct;
    } else if (value instanceof Map<?, ?> map) {
      Map<@Nullable Object, @Nullable Object> copy = new LinkedHashMap<>();
      map.forEach((key, entry) -> copy.put(toJava(key), toJava(entry)));
      return copy;
    } else if (value instanceof List<?> list) {
      List<@Nullable Object> copy = new ArrayList<>();
      list.forEach(item -> copy.add(toJava(item)));
      return copy;
    } else if (value instanceof CelByteString bytes) {
      return bytes.toByteArray();
    } else if (value instanceof Instant instant) {
      return Date.from(instant);
    } else if (value instanceof UnsignedLong unsigned) {
      return unsigned.longValue() >= 0
          ? unsigned.longValue()
          : DecimalFunctions.toDecimal(unsigned);
    } else if (value instanceof Number || value instanceof String || value instanceof Boolean) {
      return value;
    }
    throw new ExpressionException("a record cannot hold " + value + "; convert it with string()");
  }

  /** Presents a Struct to CEL as a map from field name to value. */
  private static final class StructView extends AbstractMap<String, Object> {
    private final Struct struct;

    StructView(Struct struct) {
      this.struct = struct;
    }

    @Override
    public boolean containsKey(Object name) {
      return name instanceof String text && struct.schema().field(text) != null;
    }

    @Override
    public @Nullable Object get(Object name) {
      // Struct.get would show a field's default where the producer wrote null.
      return containsKey(name) ? toCel(struct.getWithoutDefault((String) name)) : null;
    }

    @Override
    public Set<Entry<String, Object>> entrySet() {
      Map<String, Object> fields = new LinkedHashMap<>();
      for (Field field : struct.schema().fields()) {
        fields.put(field.name(), toCel(struct.getWithoutDefault(field.name())));
      }
      return fields.entrySet();
    }
  }
}
