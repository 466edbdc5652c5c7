package io.sidetrack.connect.expression;

import dev.cel.bundle.CelBuilder;
import dev.cel.common.CelFunctionDecl;
import dev.cel.common.CelOverloadDecl;
import dev.cel.common.types.CelType;
import dev.cel.common.types.OpaqueType;
import dev.cel.common.types.SimpleType;
import dev.cel.runtime.CelFunctionBinding;
import dev.cel.runtime.CelFunctionOverload;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/**
 * Adds an exact decimal type to CEL. Decimals work with the standard operators, and can be mixed
 * with ints and doubles.
 */
@SuppressWarnings("Immutable") // The lambdas close over stateless operators only.
final class DecimalFunctions {
  /**
   * The limit on a decimal's length and exponent. Without it, {@code 1e999999999 + 1} would fill
   * the heap.
   */
  private static final int MAX_DIGITS = 1000;

  private static final Class<?> DECIMAL = BigDecimal.class;
  private static final List<Class<?>> NUMBERS = List.of(DECIMAL, Long.class, Double.class);
  private static final Map<Class<?>, CelType> TYPES =
      Map.of(
          BigDecimal.class, OpaqueType.create("decimal"),
          Long.class, SimpleType.INT,
          Double.class, SimpleType.DOUBLE,
          String.class, SimpleType.STRING,
          Boolean.class, SimpleType.BOOL);

  private final CelBuilder cel;

  private DecimalFunctions(CelBuilder cel) {
    this.cel = cel;
  }

  static void addTo(CelBuilder cel) {
    DecimalFunctions decimals = new DecimalFunctions(cel);
    decimals.defineArithmetic("_+_", "add", BigDecimal::add, Double::sum);
    decimals.defineArithmetic("_-_", "subtract", BigDecimal::subtract, (a, b) -> a - b);
    decimals.defineArithmetic("_*_", "multiply", BigDecimal::multiply, (a, b) -> a * b);
    decimals.defineArithmetic(
        "_/_", "divide", (a, b) -> a.divide(b, MathContext.DECIMAL128), (a, b) -> a / b);
    decimals.defineComparison("_<_", order -> order < 0);
    decimals.defineComparison("_<=_", order -> order <= 0);
    decimals.defineComparison("_>_", order -> order > 0);
    decimals.defineComparison("_>=_", order -> order >= 0);
    decimals.defineFunctions();
  }

  static boolean isFinite(Number number) {
    return !(number instanceof Double value) || Double.isFinite(value);
  }

  /** Converts by the number's printed digits, so that the double 0.1 becomes exactly one tenth. */
  static BigDecimal toDecimal(Object number) {
    if (number instanceof BigDecimal decimal) {
      return decimal;
    } else if (number instanceof Long whole) {
      return BigDecimal.valueOf(whole);
    }
    String text = number.toString().strip();
    if (text.length() <= MAX_DIGITS) {
      BigDecimal decimal = new BigDecimal(text);
      if (Math.abs((long) decimal.scale()) <= MAX_DIGITS) {
        return decimal;
      }
    }
    throw new ArithmeticException("a decimal may have at most " + MAX_DIGITS + " digits");
  }

  private void defineArithmetic(
      String operator, String name, BinaryOperator<BigDecimal> exact, DoubleBinaryOperator binary) {
    for (Class<?> left : NUMBERS) {
      for (Class<?> right : NUMBERS) {
        if (!left.equals(right) || left.equals(DECIMAL)) {
          defineOverload(
              operator,
              DECIMAL,
              List.of(left, right),
              a -> exact.apply(toDecimal(a[0]), toDecimal(a[1])));
        }
      }
    }
    // Arithmetic on two doubles is also done in decimal, and the result is converted back to a
    // double. Schemaless JSON holds amounts of money as doubles, and for those amounts 0.1 + 0.2
    // must equal 0.3.
    cel.addFunctionBindings(
        CelFunctionBinding.from(
            name + "_double",
            Double.class,
            Double.class,
            (a, b) ->
                isFinite(a) && isFinite(b) && b != 0
                    ? exact.apply(toDecimal(a), toDecimal(b)).doubleValue()
                    : binary.applyAsDouble(a, b)));
  }

  private void defineComparison(String operator, IntPredicate acceptsOrder) {
    CelFunctionOverload compare =
        a -> acceptsOrder.test(toDecimal(a[0]).compareTo(toDecimal(a[1])));
    for (Class<?> other : NUMBERS) {
      defineOverload(operator, Boolean.class, List.of(DECIMAL, other), compare);
      if (!other.equals(DECIMAL)) {
        defineOverload(operator, Boolean.class, List.of(other, DECIMAL), compare);
      }
    }
  }

  private void defineFunctions() {
    List<Class<?>> decimal = List.of(DECIMAL);
    defineOverload("-_", DECIMAL, decimal, a -> toDecimal(a[0]).negate());
    defineOverload("math.abs", DECIMAL, decimal, a -> toDecimal(a[0]).abs());
    defineOverload("string", String.class, decimal, a -> toDecimal(a[0]).toPlainString());
    defineOverload("double", Double.class, decimal, a -> toDecimal(a[0]).doubleValue());
    defineOverload(
        "int", Long.class, decimal, a -> toDecimal(a[0]).toBigInteger().longValueExact());
    defineOverload("abs", DECIMAL, decimal, a -> toDecimal(a[0]).abs());
    defineOverload("abs", Long.class, List.of(Long.class), a -> Math.absExact((Long) a[0]));
    defineOverload("abs", Double.class, List.of(Double.class), a -> Math.abs((Double) a[0]));
    defineOverload("decimal", DECIMAL, List.of(String.class), a -> toDecimal(a[0]));
    for (Class<?> number : NUMBERS) {
      defineOverload("decimal", DECIMAL, List.of(number), a -> toDecimal(a[0]));
      defineOverload(
          "round", DECIMAL, List.of(number, Long.class), a -> round(a[0], (Long) a[1], "half_up"));
      defineOverload(
          "round",
          DECIMAL,
          List.of(number, Long.class, String.class),
          a -> round(a[0], (Long) a[1], (String) a[2]));
    }
  }

  private static BigDecimal round(Object number, long places, String mode) {
    if (places < -MAX_DIGITS || places > MAX_DIGITS) {
      throw new ArithmeticException("round() keeps at most " + MAX_DIGITS + " places");
    }
    return toDecimal(number)
        .setScale((int) places, RoundingMode.valueOf(mode.toUpperCase(Locale.ROOT)));
  }

  private void defineOverload(
      String function, Class<?> result, List<Class<?>> parameters, CelFunctionOverload body) {
    String id =
        parameters.stream()
            .map(Class::getSimpleName)
            .collect(Collectors.joining(",", function + "(", ")"));
    List<CelType> types = parameters.stream().map(TYPES::get).toList();
    // Declare a decimal result as dyn, CEL's type for values that are checked only at run time.
    // Otherwise CEL's type checker would not let '==' and 'in' compare the result with an int or a
    // double.
    CelType resultType = result.equals(DECIMAL) ? SimpleType.DYN : TYPES.get(result);
    cel.addFunctionDeclarations(
        CelFunctionDecl.newFunctionDeclaration(
            function, CelOverloadDecl.newGlobalOverload(id, resultType, types)));
    cel.addFunctionBindings(CelFunctionBinding.from(id, parameters, body));
  }
}
