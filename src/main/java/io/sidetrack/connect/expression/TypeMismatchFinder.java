package io.sidetrack.connect.expression;

import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.common.navigation.CelNavigableExpr;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Notices that a condition compares a field with a constant of another type, as {@code key == 17}
 * does where keys are text. CEL answers false, and cannot know better before it has seen records.
 * So this class watches the records, and reports a comparison whose types agreed in none of them.
 * It is not thread-safe.
 */
public final class TypeMismatchFinder {
  private static final Set<String> COMPARISONS =
      Set.of("_==_", "_!=_", "_<_", "_<=_", "_>_", "_>=_");
  private static final String NUMBER = "-?\\d{1,18}(\\.\\d{1,18})?";

  /** The comparisons whose types have not agreed in any record so far. */
  private final List<Comparison> doubted = new ArrayList<>();

  private static final class Comparison {
    final Expression field;
    final String operator;
    final Object constant;
    final boolean constantFirst;
    @Nullable String hint;

    Comparison(Expression field, String operator, Object constant, boolean constantFirst) {
      this.field = field;
      this.operator = operator;
      this.constant = constant;
      this.constantFirst = constantFirst;
    }

    String spell(Object fieldText, Object constantText) {
      return constantFirst
          ? constantText + " " + operator + " " + fieldText
          : fieldText + " " + operator + " " + constantText;
    }
  }

  public TypeMismatchFinder(Expression condition) {
    CelNavigableAst.fromAst(condition.parsed())
        .getRoot()
        .allNodes()
        .filter(node -> node.getKind() == Kind.CALL && !isInMacro(node))
        .forEach(node -> addComparisons(node.expr().call()));
  }

  /** A macro has variables of its own, which may hide those of the record. */
  private static boolean isInMacro(CelNavigableExpr node) {
    return node.parent()
        .map(parent -> parent.getKind() == Kind.COMPREHENSION || isInMacro(parent))
        .orElse(false);
  }

  private void addComparisons(CelExpr.CelCall call) {
    List<CelExpr> sides = call.args();
    if (COMPARISONS.contains(call.function())) {
      String operator = call.function().replace("_", "");
      add(sides.get(0), operator, sides.get(1), false);
      add(sides.get(1), operator, sides.get(0), true);
    } else if (call.function().equals("@in")) {
      List<CelExpr> items = sides.get(1).listOrDefault().elements();
      if (items.stream().map(item -> item.constantOrDefault().getKind()).distinct().count() == 1) {
        add(sides.get(0), "==", items.get(0), false);
      }
    }
  }

  private void add(CelExpr field, String operator, CelExpr constant, boolean constantFirst) {
    Object value = valueOf(constant.constantOrDefault());
    if (value != null) {
      pathOf(field)
          .flatMap(TypeMismatchFinder::compileIfPossible)
          .ifPresent(path -> doubted.add(new Comparison(path, operator, value, constantFirst)));
    }
  }

  private static Optional<Expression> compileIfPossible(String path) {
    try {
      return Optional.of(Expression.compile(path));
    } catch (ExpressionException e) {
      return Optional.empty();
    }
  }

  private static @Nullable Object valueOf(CelConstant constant) {
    return switch (constant.getKind()) {
      case STRING_VALUE -> constant.stringValue();
      case INT64_VALUE -> constant.int64Value();
      case DOUBLE_VALUE -> BigDecimal.valueOf(constant.doubleValue());
      case BOOLEAN_VALUE -> constant.booleanValue();
      default -> null;
    };
  }

  /** The source of a variable or of a field in it, such as {@code value.lines[0].sku}. */
  private static Optional<String> pathOf(CelExpr node) {
    if (node.getKind() == Kind.IDENT) {
      return Optional.of(node.ident().name());
    }
    if (node.getKind() == Kind.SELECT && !node.select().testOnly()) {
      return pathOf(node.select().operand()).map(parent -> parent + "." + node.select().field());
    }
    if (!node.callOrDefault().function().equals("_[_]")) {
      return Optional.empty();
    }
    Object index = valueOf(node.call().args().get(1).constantOrDefault());
    return index == null
        ? Optional.empty()
        : pathOf(node.call().args().get(0)).map(parent -> parent + "[" + literal(index) + "]");
  }

  /** Looks at one more record. A null or missing field says nothing about its type. */
  public void observe(RecordVariables record) {
    doubted.removeIf(comparison -> typesAgree(comparison, record));
  }

  private static boolean typesAgree(Comparison comparison, RecordVariables record) {
    Object found;
    try {
      found = comparison.field.evaluateToCelValue(record);
    } catch (ExpressionException e) {
      return false;
    }
    String type = typeOf(found);
    if (Objects.equals(type, typeOf(comparison.constant))) {
      return true;
    }
    if (type != null && comparison.hint == null) {
      comparison.hint =
          "%s is %s in these records, but %s is %s."
                  .formatted(
                      comparison.field,
                      type,
                      literal(comparison.constant),
                      typeOf(comparison.constant))
              + propose(comparison, found).map(text -> " Try: " + text).orElse("");
    }
    return false;
  }

  private static @Nullable String typeOf(Object value) {
    if (value instanceof String) {
      return "text";
    } else if (value instanceof Number) {
      return "a number";
    } else if (value instanceof Boolean) {
      return "true or false";
    } else if (value instanceof Instant) {
      return "a timestamp";
    } else if (value instanceof List) {
      return "a list";
    }
    return value instanceof Map ? "a struct or map" : null;
  }

  private static Optional<String> propose(Comparison comparison, Object found) {
    Expression field = comparison.field;
    String text = comparison.constant.toString();
    String constant = literal(comparison.constant);
    if (found instanceof String) {
      // Text is ordered by its characters, so '9' would come after '17'.
      return Optional.of(
          comparison.operator.matches("[=!]=")
              ? comparison.spell(field, literal(text))
              : comparison.spell("decimal(" + field + ")", constant));
    } else if (found instanceof Instant) {
      return Optional.of(comparison.spell(field, "timestamp('2025-03-01T14:00:00Z')"));
    } else if (found instanceof List) {
      return Optional.of(constant + " in " + field);
    } else if (found instanceof Map<?, ?> fields) {
      return fields.keySet().stream()
          .flatMap(name -> name instanceof String word ? Stream.of(word) : Stream.empty())
          .filter(name -> name.matches("[A-Za-z_]\\w{0,63}"))
          .findFirst()
          .map(name -> comparison.spell(field + "." + name, constant));
    }
    return Optional.of(comparison.spell(field, text))
        .filter(any -> text.matches(found instanceof Number ? NUMBER : "true|false"));
  }

  private static String literal(Object constant) {
    return constant instanceof String text
        ? "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
        : constant.toString();
  }

  /** Says what to type instead, for each comparison whose types agreed in no record. */
  public List<String> hints() {
    return doubted.stream().flatMap(each -> Stream.ofNullable(each.hint)).distinct().toList();
  }
}
