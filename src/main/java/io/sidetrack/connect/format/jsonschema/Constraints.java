package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.schema.LosslessNumbers;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The keywords of a schema that restrict a value beyond its type, such as {@code minimum}. The
 * checks never descend into a value's properties or items, and their messages quote no value.
 */
final class Constraints {
  private static final int MAX_QUOTED_CHARS = 80;

  /** Throws a {@link MisfitException} if the value breaks the constraint. */
  private interface Check {
    void apply(Object json, DecodingLimits.Budget budget);
  }

  private final List<Check> checks = new ArrayList<>();

  private Constraints() {}

  static Constraints of(Subschema schema) {
    Constraints constraints = new Constraints();
    constraints.addAllowedValues(schema);
    constraints.addNumberChecks(schema);
    constraints.addTextChecks(schema);
    constraints.addArrayChecks(schema);
    constraints.addObjectChecks(schema);
    return constraints;
  }

  /** The constraints of every part, and those of at least one branch of each choice. */
  static Constraints of(MergedSchema schema) {
    Constraints all = ofParts(schema);
    for (MergedSchema.Choice choice : schema.choices()) {
      List<Constraints> branches =
          choice.branches().stream()
              .map(branch -> ofParts(MergedSchema.of(List.of(branch))))
              .toList();
      if (branches.stream().noneMatch(branch -> branch.checks.isEmpty())) {
        all.checks.add((json, budget) -> checkAny(branches, json, budget));
      }
    }
    return all;
  }

  private static Constraints ofParts(MergedSchema schema) {
    Constraints all = new Constraints();
    schema.parts().forEach(part -> all.checks.addAll(part.constraints().checks));
    return all;
  }

  void check(Object json, DecodingLimits.Budget budget) {
    for (Check check : checks) {
      check.apply(json, budget);
    }
  }

  private static void checkAny(
      List<Constraints> branches, Object json, DecodingLimits.Budget budget) {
    BranchFailures failures = new BranchFailures();
    for (Constraints branch : branches) {
      try {
        branch.check(json, budget);
        return;
      } catch (MisfitException e) {
        failures.add(e);
      }
    }
    throw failures.toException();
  }

  /** Adds a check that applies only to values of one Java type, as each keyword does. */
  private <T> void require(Class<T> type, Predicate<T> holds, String otherwise) {
    checks.add(
        (json, budget) -> {
          if (type.isInstance(json) && !holds.test(type.cast(json))) {
            throw MisfitException.mismatch(otherwise);
          }
        });
  }

  private void addAllowedValues(Subschema schema) {
    List<?> values = schema.allowedValues();
    if (values != null) {
      DecodingLimits.Budget ownBudget = DecodingLimits.DEFAULT.newBudget();
      Set<String> allowed =
          values.stream().map(value -> canonical(value, ownBudget)).collect(Collectors.toSet());
      checks.add(
          (json, budget) -> {
            if (!allowed.contains(canonical(json, budget))) {
              throw MisfitException.mismatch("is not one of the values that the schema lists");
            }
          });
    }
  }

  private void addNumberChecks(Subschema schema) {
    // In draft 4 the exclusive keywords are flags on minimum and maximum.
    boolean aboveMinimum = Objects.equals(schema.get("exclusiveMinimum", Boolean.class), true);
    boolean belowMaximum = Objects.equals(schema.get("exclusiveMaximum", Boolean.class), true);
    addLowerBound(schema.get("minimum", Number.class), aboveMinimum);
    addLowerBound(schema.get("exclusiveMinimum", Number.class), true);
    addUpperBound(schema.get("maximum", Number.class), belowMaximum);
    addUpperBound(schema.get("exclusiveMaximum", Number.class), true);
    Number multipleOf = schema.get("multipleOf", Number.class);
    if (multipleOf != null && exact(multipleOf).signum() > 0) {
      BigDecimal step = exact(multipleOf);
      require(
          Number.class,
          number -> exact(number).remainder(step).signum() == 0,
          "must be a multiple of " + step);
    }
  }

  private void addLowerBound(@Nullable Number bound, boolean exclusive) {
    addBound(
        bound, order -> exclusive ? order > 0 : order >= 0, exclusive ? "more than" : "at least");
  }

  private void addUpperBound(@Nullable Number bound, boolean exclusive) {
    addBound(
        bound, order -> exclusive ? order < 0 : order <= 0, exclusive ? "less than" : "at most");
  }

  private void addBound(@Nullable Number bound, IntPredicate allowsOrder, String relation) {
    if (bound != null) {
      BigDecimal limit = exact(bound);
      require(
          Number.class,
          number -> allowsOrder.test(exact(number).compareTo(limit)),
          "must be " + relation + " " + limit);
    }
  }

  private void addTextChecks(Subschema schema) {
    addSize(schema, "Length", String.class, text -> text.codePointCount(0, text.length()));
    String pattern = schema.get("pattern", String.class);
    if (pattern != null) {
      String quoted =
          pattern.length() > MAX_QUOTED_CHARS
              ? pattern.substring(0, MAX_QUOTED_CHARS) + "..."
              : pattern;
      require(String.class, SchemaPatterns.compile(pattern), "must match the pattern " + quoted);
    }
  }

  private <T> void addSize(
      Subschema schema, String keywordEnd, Class<T> type, Function<T, Integer> size) {
    Long least = schema.get("min" + keywordEnd, Long.class);
    Long most = schema.get("max" + keywordEnd, Long.class);
    if (least != null) {
      String fault = "is too short (min" + keywordEnd + " is " + least + ")";
      require(type, value -> size.apply(value) >= least, fault);
    }
    if (most != null) {
      String fault = "is too long (max" + keywordEnd + " is " + most + ")";
      require(type, value -> size.apply(value) <= most, fault);
    }
  }

  private void addArrayChecks(Subschema schema) {
    addSize(schema, "Items", List.class, List::size);
    if (Objects.equals(schema.get("uniqueItems", Boolean.class), true)) {
      checks.add(Constraints::checkUniqueItems);
    }
  }

  private static void checkUniqueItems(Object json, DecodingLimits.Budget budget) {
    if (json instanceof List<?> items) {
      Set<String> seen = new HashSet<>();
      for (Object item : items) {
        if (!seen.add(canonical(item, budget))) {
          throw MisfitException.mismatch("repeats an earlier item").prependIndexToPath(seen.size());
        }
      }
    }
  }

  private void addObjectChecks(Subschema schema) {
    addSize(schema, "Properties", Map.class, Map::size);
    for (Object name : schema.list("required")) {
      checks.add(
          (json, budget) -> {
            if (json instanceof Map<?, ?> object && !object.containsKey(name)) {
              throw MisfitException.mismatch("is required")
                  .prependFieldToPath(String.valueOf(name));
            }
          });
    }
    if (Objects.equals(schema.get("additionalProperties", Boolean.class), false)) {
      Set<String> declared = Set.copyOf(schema.childrenByName("properties").keySet());
      List<Predicate<String>> patterns =
          schema.childrenByName("patternProperties").keySet().stream()
              .map(SchemaPatterns::compile)
              .toList();
      checks.add((json, budget) -> checkPropertyNames(json, declared, patterns));
    }
  }

  private static void checkPropertyNames(
      Object json, Set<String> declared, List<Predicate<String>> patterns) {
    if (json instanceof Map<?, ?> object) {
      for (Object key : object.keySet()) {
        String name = String.valueOf(key);
        if (!declared.contains(name) && patterns.stream().noneMatch(test -> test.test(name))) {
          throw MisfitException.mismatch("is not a field of the schema").prependFieldToPath(name);
        }
      }
    }
  }

  private static BigDecimal exact(Number number) {
    return LosslessNumbers.toBigDecimal(number);
  }

  /** Text that is the same for values that JSON Schema calls equal, such as 1 and 1.0. */
  private static String canonical(@Nullable Object json, DecodingLimits.Budget budget) {
    budget.countValues(1);
    // Streams are not used here, because they take too much stack for deeply nested values.
    if (json instanceof Map<?, ?> object) {
      List<String> entries = new ArrayList<>();
      for (Map.Entry<?, ?> entry : object.entrySet()) {
        entries.add(canonical(entry.getKey(), budget) + canonical(entry.getValue(), budget));
      }
      Collections.sort(entries);
      return "{" + entries + "}";
    } else if (json instanceof List<?> items) {
      List<String> texts = new ArrayList<>();
      for (Object item : items) {
        texts.add(canonical(item, budget));
      }
      return texts.toString();
    } else if (json instanceof String text) {
      return text.length() + ":" + text;
    }
    return String.valueOf(
        json instanceof Number number ? exact(number).stripTrailingZeros() : json);
  }
}
