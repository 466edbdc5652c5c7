package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.schema.ScalarCoercion;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A JSON object whose properties all have one schema, as a Connect map with string keys. */
final class MapMapping extends ValueMapping {
  private final ValueMapping valueMapping;

  MapMapping(Basis basis, ValueMapping valueMapping) {
    super(basis);
    this.valueMapping = valueMapping;
  }

  @Override
  Object convert(Object json, Conversion conversion, int depth) {
    Map<?, ?> object = ScalarCoercion.requireType(Map.class, json, "an object");
    int innerDepth = conversion.budget().enterContainer(depth);
    Map<Object, @Nullable Object> map = new LinkedHashMap<>();
    for (Map.Entry<?, ?> entry : object.entrySet()) {
      try {
        map.put(entry.getKey(), valueMapping.toConnect(entry.getValue(), conversion, innerDepth));
      } catch (MisfitException e) {
        throw e.prependFieldToPath(String.valueOf(entry.getKey()));
      }
    }
    return map;
  }

  @Override
  Object rewriteContent(Object json, Notation target, Conversion conversion, int depth) {
    return rewriteProperties(json, name -> valueMapping, target, conversion, depth);
  }

  @Override
  List<ValueMapping> children() {
    return List.of(valueMapping);
  }
}
