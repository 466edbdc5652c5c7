package io.sidetrack.connect.format.jsonschema;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * All the subschemas that apply to one value, with {@code $ref} and {@code allOf} followed. Where
 * several have the same annotation, such as a title, the first counts.
 *
 * @param settled the choices that need no further branching
 * @param kindLimit the kinds that remain after one was chosen from a list of types, or null
 */
record MergedSchema(List<Subschema> parts, Set<Choice> settled, @Nullable Set<JsonKind> kindLimit) {
  private static final int MAX_PARTS = 1000;
  private static final List<String> CHOICE_KEYWORDS = List.of("oneOf", "anyOf");

  /**
   * A subschema with only these keywords adds nothing itself. It is left out, so that every way to
   * a definition gives an equal MergedSchema.
   */
  private static final Set<String> POINTER_KEYWORDS = Set.of("$ref", "allOf", "connect.index");

  /** One {@code oneOf} or {@code anyOf}. */
  record Choice(Subschema owner, String keyword) {
    List<Subschema> branches() {
      return owner.children(keyword);
    }
  }

  static MergedSchema of(List<Subschema> schemas) {
    Set<Subschema> found = new LinkedHashSet<>();
    schemas.forEach(schema -> collect(schema, found));
    found.removeIf(part -> POINTER_KEYWORDS.containsAll(part.keywords()));
    return new MergedSchema(List.copyOf(found), Set.of(), null);
  }

  private static void collect(Subschema schema, Set<Subschema> found) {
    if (found.size() >= MAX_PARTS) {
      throw new DataException("more than " + MAX_PARTS + " of its subschemas apply to one value");
    } else if (found.add(schema)) {
      schema.included().forEach(included -> collect(included, found));
    }
  }

  List<Choice> choices() {
    List<Choice> choices = new ArrayList<>();
    for (Subschema part : parts) {
      for (String keyword : CHOICE_KEYWORDS) {
        if (!part.list(keyword).isEmpty()) {
          choices.add(new Choice(part, keyword));
        }
      }
    }
    return choices;
  }

  @Nullable Choice nextChoice() {
    return choices().stream().filter(choice -> !settled.contains(choice)).findFirst().orElse(null);
  }

  MergedSchema settle(Choice choice) {
    Set<Choice> more = new HashSet<>(settled);
    more.add(choice);
    return new MergedSchema(parts, more, kindLimit);
  }

  /** This schema once for each branch of the choice, with that branch's subschemas in front. */
  List<MergedSchema> branchesOf(Choice choice) {
    Set<Choice> more = settle(choice).settled;
    List<MergedSchema> branches = new ArrayList<>();
    for (Subschema branch : choice.branches()) {
      List<Subschema> merged =
          Stream.concat(of(List.of(branch)).parts.stream(), parts.stream()).distinct().toList();
      branches.add(new MergedSchema(merged, more, kindLimit));
    }
    return branches;
  }

  MergedSchema limitedTo(JsonKind kind) {
    return new MergedSchema(parts, settled, withIntegers(Stream.of(kind)));
  }

  /** The kinds that {@code type}, {@code enum} and {@code const} allow, or null if all are. */
  @Nullable Set<JsonKind> declaredKinds() {
    Set<JsonKind> kinds = kindLimit;
    for (Subschema part : parts) {
      Object type = part.get("type", Object.class);
      if (type != null) {
        List<?> names = type instanceof List<?> several ? several : List.of(type);
        kinds = intersect(kinds, withIntegers(names.stream().map(JsonKind::named)));
      }
    }
    // Listed values say what the type is, but must not turn a declared number into an integer.
    for (Subschema part : parts) {
      List<?> values = part.allowedValues();
      if (values != null) {
        Set<JsonKind> listed = withIntegers(values.stream().map(JsonKind::of));
        if (kinds != null && listed.contains(JsonKind.INTEGER)) {
          listed.add(JsonKind.NUMBER);
        }
        kinds = intersect(kinds, listed);
      }
    }
    return kinds;
  }

  /**
   * The kinds other than null that need a Connect type each, in the order of their declaration. If
   * no type is declared, the keywords imply one. Null if the value can be anything.
   */
  @Nullable List<JsonKind> valueKinds() {
    Set<JsonKind> kinds = declaredKinds();
    if (kinds != null) {
      return kinds.stream()
          .filter(kind -> kind != JsonKind.NULL)
          .filter(kind -> kind != JsonKind.INTEGER || !kinds.contains(JsonKind.NUMBER))
          .toList();
    } else if (has("properties") || has("additionalProperties")) {
      return List.of(JsonKind.OBJECT);
    }
    return has("items") ? List.of(JsonKind.ARRAY) : null;
  }

  private static Set<JsonKind> withIntegers(Stream<JsonKind> kinds) {
    Set<JsonKind> all = kinds.collect(Collectors.toCollection(LinkedHashSet::new));
    if (all.contains(JsonKind.NUMBER)) {
      all.add(JsonKind.INTEGER);
    }
    return all;
  }

  private static Set<JsonKind> intersect(@Nullable Set<JsonKind> before, Set<JsonKind> allowed) {
    Set<JsonKind> both = new LinkedHashSet<>(before == null ? allowed : before);
    both.retainAll(allowed);
    return both;
  }

  boolean has(String keyword) {
    return first(keyword, Object.class) != null;
  }

  <T> @Nullable T first(String keyword, Class<T> type) {
    return all(keyword, type).findFirst().orElse(null);
  }

  <T> Stream<T> all(String keyword, Class<T> type) {
    return parts.stream().map(part -> part.get(keyword, type)).filter(Objects::nonNull);
  }

  /** What the parts say under a keyword such as {@code items}. */
  MergedSchema child(String keyword) {
    return of(parts.stream().map(part -> part.child(keyword)).filter(Objects::nonNull).toList());
  }

  /** Each declared property, with every subschema that declares it. */
  Map<String, List<Subschema>> properties() {
    Map<String, List<Subschema>> properties = new LinkedHashMap<>();
    for (Subschema part : parts) {
      part.childrenByName("properties")
          .forEach(
              (name, schema) ->
                  properties.computeIfAbsent(name, first -> new ArrayList<>()).add(schema));
    }
    return properties;
  }

  Set<Object> requiredProperties() {
    return parts.stream()
        .flatMap(part -> part.list("required").stream())
        .collect(Collectors.toSet());
  }
}
