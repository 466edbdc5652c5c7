package io.sidetrack.connect.format.jsonschema;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a {@link ValueMapping}, and so a Connect schema, for each place in a JSON Schema. It
 * follows Confluent's converter, except where that would drop data or refuse a valid record. A
 * schema that is unusable, too deep or too large throws a {@link DataException}.
 */
final class JsonSchemaMapper {
  private static final int MAX_DEPTH = 100;

  /** A few definitions that each use the next one twice would otherwise expand without bound. */
  private static final int MAX_SIZE = 100_000;

  /**
   * What the place where a schema is used demands of its mapping.
   *
   * @param nullable whether an enclosing choice has a null branch
   * @param isBranch whether it is a field of a union, which must have no default, or Connect would
   *     report that branch as set
   */
  private record Usage(boolean optional, boolean nullable, boolean isBranch) {
    static final Usage REQUIRED = new Usage(false, false, false);
    static final Usage OPTIONAL = new Usage(true, false, false);
    static final Usage BRANCH = new Usage(true, false, true);

    Usage orNull() {
      return new Usage(true, true, isBranch);
    }
  }

  /** A schema in one usage. Equal places share a mapping, which is how recursion ends. */
  private record Place(MergedSchema schema, Usage usage) {}

  private final Map<Place, ValueMapping> mappings = new HashMap<>();
  private long steps;

  private JsonSchemaMapper() {}

  static ValueMapping map(SchemaDocuments documents, @Nullable Integer version) {
    return new JsonSchemaMapper()
        .map(MergedSchema.of(List.of(documents.root())), Usage.REQUIRED, version, 0);
  }

  private ValueMapping map(MergedSchema schema, Usage given, @Nullable Integer version, int depth) {
    Usage usage = allowsNull(schema, depth) ? given.orNull() : given;
    Place place = new Place(schema, usage);
    ValueMapping known = mappings.get(place);
    if (known != null) {
      return known.reused();
    }
    MergedSchema.Choice choice = schema.nextChoice();
    List<MergedSchema> branches =
        choice == null
            ? splitByKind(schema)
            : schema.branchesOf(choice).stream().filter(JsonSchemaMapper::allowsValues).toList();
    if (choice != null && branches.size() == 1) {
      return map(branches.get(0), usage, version, depth + 1);
    } else if (choice != null && (branches.isEmpty() || addOnlyConstraints(schema, branches))) {
      return map(schema.settle(choice), usage, version, depth + 1);
    }
    ValueMapping mapping =
        branches.size() > 1
            ? mapUnion(place, branches, version, depth)
            : mapSingleKind(place, version, depth);
    mapping.finish();
    requireSmall(mapping.size());
    mappings.put(place, mapping);
    return mapping;
  }

  /** This runs for every place and every branch, so it also enforces the limits on the work. */
  private boolean allowsNull(MergedSchema schema, int depth) {
    steps += 1 + schema.parts().size() / 8;
    requireSmall(steps);
    if (depth > MAX_DEPTH) {
      throw new DataException(
          "it is nested deeper than "
              + MAX_DEPTH
              + " levels, or an array or a map contains itself");
    }
    Set<JsonKind> kinds = schema.declaredKinds();
    if (kinds != null && !kinds.contains(JsonKind.NULL)) {
      return false;
    }
    MergedSchema.Choice choice = schema.nextChoice();
    if (choice == null) {
      return kinds != null || schema.valueKinds() == null;
    }
    for (MergedSchema branch : schema.branchesOf(choice)) {
      if (allowsNull(branch, depth + 1)) {
        return true;
      }
    }
    return false;
  }

  private static void requireSmall(long count) {
    if (count > MAX_SIZE) {
      throw new DataException("it expands to more than " + MAX_SIZE + " subschemas");
    }
  }

  private static boolean allowsValues(MergedSchema schema) {
    List<JsonKind> kinds = schema.valueKinds();
    return kinds == null || !kinds.isEmpty();
  }

  private static List<MergedSchema> splitByKind(MergedSchema schema) {
    List<JsonKind> kinds = schema.valueKinds();
    return kinds == null ? List.of() : kinds.stream().map(schema::limitedTo).toList();
  }

  /**
   * Whether the schema has one Connect type without its branches, as when they only say which of
   * its properties are required.
   */
  private static boolean addOnlyConstraints(MergedSchema schema, List<MergedSchema> branches) {
    List<JsonKind> kinds = schema.valueKinds();
    if (kinds == null || kinds.size() != 1) {
      return false;
    }
    Set<String> names = schema.properties().keySet();
    return switch (kinds.get(0)) {
      case OBJECT ->
          !names.isEmpty()
              && branches.stream()
                  .allMatch(
                      branch ->
                          names.containsAll(branch.properties().keySet())
                              && branch.choices().size() == schema.choices().size());
      case ARRAY -> schema.has("items");
      default -> true;
    };
  }

  private ValueMapping mapUnion(
      Place place, List<MergedSchema> branches, @Nullable Integer version, int depth) {
    UnionMapping union =
        new UnionMapping(basis(SchemaBuilder.struct().name(UnionMapping.NAME), place, version));
    mappings.put(place, union);
    for (MergedSchema branch : branches) {
      union.addBranch(map(branch, Usage.BRANCH, null, depth + 1));
    }
    return union;
  }

  private ValueMapping mapSingleKind(Place place, @Nullable Integer version, int depth) {
    MergedSchema schema = place.schema;
    List<JsonKind> kinds = schema.valueKinds();
    JsonKind kind = kinds == null || kinds.isEmpty() ? null : kinds.get(0);
    if (kind == JsonKind.ARRAY) {
      return mapArray(place, version, depth);
    } else if (kind == JsonKind.OBJECT && isMap(schema)) {
      ValueMapping values =
          map(schema.child("additionalProperties"), Usage.REQUIRED, null, depth + 1);
      SchemaBuilder builder = SchemaBuilder.map(Schema.STRING_SCHEMA, values.schema());
      return new MapMapping(basis(builder, place, version), values);
    } else if (kind == JsonKind.OBJECT && !schema.properties().isEmpty()) {
      return mapStruct(place, version, depth);
    } else if (kind == null || kind == JsonKind.OBJECT) {
      return new JsonTextMapping(basis(SchemaBuilder.string(), place, version), kinds);
    }
    return new ScalarMapping(
        basis(ConnectAnnotations.scalarBuilder(schema, kind), place, version), kind);
  }

  private static boolean isMap(MergedSchema schema) {
    return ConnectAnnotations.isMap(schema)
        || (schema.properties().isEmpty()
            && !schema.has("patternProperties")
            && schema.first("additionalProperties", Map.class) != null);
  }

  private ValueMapping mapArray(Place place, @Nullable Integer version, int depth) {
    // The items of a tuple differ by position, so they can have no type in common.
    MergedSchema itemSchema =
        place.schema.has("prefixItems") ? MergedSchema.of(List.of()) : place.schema.child("items");
    ValueMapping items = map(itemSchema, Usage.REQUIRED, null, depth + 1);
    SchemaBuilder builder = SchemaBuilder.array(items.schema());
    if (ConnectAnnotations.isMap(place.schema) && items instanceof StructMapping) {
      Field key = items.schema().field(ArrayMapping.KEY);
      Field value = items.schema().field(ArrayMapping.VALUE);
      if (key != null && value != null) {
        builder = SchemaBuilder.map(key.schema(), value.schema());
      }
    }
    return new ArrayMapping(basis(builder, place, version), items);
  }

  private ValueMapping mapStruct(Place place, @Nullable Integer version, int depth) {
    StructMapping struct = new StructMapping(basis(SchemaBuilder.struct(), place, version));
    mappings.put(place, struct);
    Set<Object> required = place.schema.requiredProperties();
    List<Map.Entry<String, List<Subschema>>> properties =
        new ArrayList<>(place.schema.properties().entrySet());
    properties.sort(
        Comparator.comparingLong(
            property ->
                Objects.requireNonNullElse(
                    ConnectAnnotations.indexOf(property.getValue()), Long.MAX_VALUE)));
    for (Map.Entry<String, List<Subschema>> property : properties) {
      // Confluent's converter writes no list of required properties. It gives each field an index,
      // and marks an optional field with a null branch.
      boolean isRequired =
          required.isEmpty()
              ? ConnectAnnotations.indexOf(property.getValue()) != null
              : required.contains(property.getKey());
      struct.addProperty(
          property.getKey(), mapProperty(MergedSchema.of(property.getValue()), isRequired, depth));
    }
    return struct;
  }

  /** A property that may be absent is optional, unless its Connect schema has a default. */
  private ValueMapping mapProperty(MergedSchema schema, boolean isRequired, int depth) {
    if (isRequired || schema.has("default")) {
      ValueMapping mapping = map(schema, Usage.REQUIRED, null, depth + 1);
      if (isRequired || mapping.schema().defaultValue() != null) {
        return mapping;
      }
    }
    return map(schema, Usage.OPTIONAL, null, depth + 1);
  }

  private static ValueMapping.Basis basis(
      SchemaBuilder builder, Place place, @Nullable Integer version) {
    ConnectAnnotations.applyTo(builder, place.schema, version);
    return new ValueMapping.Basis(
        place.usage.optional ? builder.optional() : builder,
        place.usage.nullable,
        Constraints.of(place.schema),
        place.usage.isBranch ? null : place.schema.first("default", Object.class));
  }
}
