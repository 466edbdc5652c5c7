package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.schema.ScalarCoercion;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

/** A JSON object with declared properties, as a Struct. */
final class StructMapping extends ValueMapping {
  private final SchemaBuilder builder;
  private final Map<String, ValueMapping> properties = new LinkedHashMap<>();

  StructMapping(Basis basis) {
    super(basis);
    builder = basis.builder();
  }

  void addProperty(String name, ValueMapping mapping) {
    properties.put(name, mapping);
    builder.field(name, mapping.schema());
  }

  /** How many of the object's properties are declared here. */
  int countDeclared(Map<?, ?> object) {
    return (int) properties.keySet().stream().filter(object::containsKey).count();
  }

  @Override
  Object convert(Object json, Conversion conversion, int depth) {
    Map<?, ?> object = ScalarCoercion.requireType(Map.class, json, "an object");
    int innerDepth = conversion.budget().enterContainer(depth);
    Struct struct = new Struct(schema());
    for (Map.Entry<String, ValueMapping> property : properties.entrySet()) {
      String name = property.getKey();
      Object given = object.get(name);
      try {
        struct.put(
            name,
            given != null || object.containsKey(name)
                ? property.getValue().toConnect(given, conversion, innerDepth)
                : property.getValue().valueIfAbsent(conversion, innerDepth));
      } catch (MisfitException e) {
        throw e.prependFieldToPath(name);
      }
    }
    if (!conversion.dropsUndeclaredProperties()) {
      for (Object name : object.keySet()) {
        if (!properties.containsKey(String.valueOf(name))) {
          throw MisfitException.mismatch("is not a field of the schema")
              .prependFieldToPath(String.valueOf(name));
        }
      }
    }
    return struct;
  }

  @Override
  Object rewriteContent(Object json, Notation target, Conversion conversion, int depth) {
    return rewriteProperties(
        json, name -> properties.get(String.valueOf(name)), target, conversion, depth);
  }

  @Override
  List<ValueMapping> children() {
    return List.copyOf(properties.values());
  }
}
