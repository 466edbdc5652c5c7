package io.sidetrack.connect.expression;

import dev.cel.bundle.CelBuilder;
import dev.cel.common.values.NullValue;
import dev.cel.runtime.CelFunctionBinding;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Replaces CEL's {@code ==}, {@code !=} and {@code in}, so that a decimal equals any int or double
 * of the same value. For {@code in}, a map entry whose value is null counts as absent.
 */
final class EqualityOperators {
  private EqualityOperators() {}

  static void addTo(CelBuilder cel) {
    cel.addFunctionBindings(
        CelFunctionBinding.from("equals", Object.class, Object.class, EqualityOperators::areEqual),
        CelFunctionBinding.from(
            "not_equals", Object.class, Object.class, (a, b) -> !areEqual(a, b)),
        CelFunctionBinding.from("in_list", Object.class, List.class, EqualityOperators::isIn),
        CelFunctionBinding.from(
            "in_map",
            Object.class,
            Map.class,
            (name, map) -> !(NullSafeFieldAccess.fieldOrNull(map, name) instanceof NullValue)));
  }

  private static boolean isIn(Object wanted, List<?> list) {
    return list.stream().anyMatch(item -> areEqual(wanted, item));
  }

  private static boolean areEqual(Object left, Object right) {
    if (left instanceof Number a && right instanceof Number b) {
      return (DecimalFunctions.isFinite(a) && DecimalFunctions.isFinite(b))
          ? DecimalFunctions.toDecimal(a).compareTo(DecimalFunctions.toDecimal(b)) == 0
          : a.doubleValue() == b.doubleValue();
    } else if (left instanceof List<?> a && right instanceof List<?> b) {
      return a.size() == b.size()
          && IntStream.range(0, a.size()).allMatch(i -> areEqual(a.get(i), b.get(i)));
    } else if (left instanceof Map<?, ?> a && right instanceof Map<?, ?> b) {
      return a.size() == b.size()
          && a.entrySet().stream()
              .allMatch(
                  e ->
                      b.containsKey(e.getKey())
                          && areEqual(
                              e.getValue(), NullSafeFieldAccess.fieldOrNull(b, e.getKey())));
    }
    return left.equals(right);
  }
}
