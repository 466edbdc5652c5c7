package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.schema.ScalarCoercion;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * A JSON array. It is a Connect map if its items are the {@code key} and {@code value} objects in
 * which Confluent's converter writes a map whose keys are not strings.
 */
final class ArrayMapping extends ValueMapping {
  static final String KEY = "key";
  static final String VALUE = "value";

  private final ValueMapping itemMapping;

  ArrayMapping(Basis basis, ValueMapping itemMapping) {
    super(basis);
    this.itemMapping = itemMapping;
  }

  @Override
  Object convert(Object json, Conversion conversion, int depth) {
    List<?> given = ScalarCoercion.requireType(List.class, json, "an array");
    int itemDepth = conversion.budget().enterContainer(depth);
    List<@Nullable Object> items = new ArrayList<>();
    for (Object item : given) {
      try {
        items.add(itemMapping.toConnect(item, conversion, itemDepth));
      } catch (MisfitException e) {
        throw e.prependIndexToPath(items.size());
      }
    }
    return schema().type() == Schema.Type.MAP ? toMap(items) : items;
  }

  private static Map<@Nullable Object, @Nullable Object> toMap(List<@Nullable Object> entries) {
    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
    for (Object item : entries) {
      if (!(item instanceof Struct entry)) {
        throw MisfitException.mismatch("must not be null").prependIndexToPath(map.size());
      } else if (map.containsKey(entry.getWithoutDefault(KEY))) {
        throw MisfitException.mismatch("repeats an earlier key").prependIndexToPath(map.size());
      }
      map.put(entry.getWithoutDefault(KEY), entry.getWithoutDefault(VALUE));
    }
    return map;
  }

  @Override
  Object rewriteContent(Object json, Notation target, Conversion conversion, int depth) {
    if (!(json instanceof List<?> given)) {
      return json;
    }
    int itemDepth = conversion.budget().enterContainer(depth);
    List<@Nullable Object> items = new ArrayList<>();
    for (Object item : given) {
      try {
        items.add(itemMapping.rewrite(item, target, conversion, itemDepth));
      } catch (MisfitException e) {
        throw e.prependIndexToPath(items.size());
      }
    }
    return items;
  }

  @Override
  List<ValueMapping> children() {
    return List.of(itemMapping);
  }
}
