package io.sidetrack.connect.expression;

import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelSourceLocation;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.common.navigation.CelNavigableExpr;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Finds the places where an expression reads a field that a variable can never have, such as the
 * misspelt {@code error.cod}. CEL's type checker cannot find these mistakes, because the variable
 * is declared as a map, which may have any key.
 */
final class UnknownFieldFinder {
  /** A known field is suggested only if it is within this many edits of the misspelt name. */
  private static final int MAX_EDITS = 2;

  private UnknownFieldFinder() {}

  /** Returns one message for each read of an unknown field. Each begins with a line and column. */
  static List<String> findUnknownFields(
      CelAbstractSyntaxTree parsed, String variable, Set<String> known) {
    List<String> mistakes = new ArrayList<>();
    for (CelNavigableExpr node : CelNavigableAst.fromAst(parsed).getRoot().allNodes().toList()) {
      if (node.expr().identOrDefault().name().equals(variable) && !isShadowed(node, variable)) {
        node.parent()
            .flatMap(parent -> fieldName(parent.expr(), node.expr()))
            .filter(name -> !known.contains(name))
            .map(
                name ->
                    describePosition(parsed, node) + describeUnknownField(variable, name, known))
            .ifPresent(mistakes::add);
      }
    }
    return mistakes;
  }

  /**
   * Whether {@code variable} at this node means the loop variable of an enclosing CEL macro, and
   * not the record's variable of the same name. For example, {@code list.all(error, ...)} declares
   * its own {@code error}.
   */
  private static boolean isShadowed(CelNavigableExpr node, String variable) {
    CelNavigableExpr parent = node.parent().orElse(null);
    if (parent == null) {
      return false;
    }
    return (parent.getKind() == Kind.COMPREHENSION
            && parent.expr().comprehension().iterVar().equals(variable)
            && parent.expr().comprehension().iterRange().id() != node.id())
        || isShadowed(parent, variable);
  }

  /**
   * The field name in {@code map.name}, {@code has(map.name)}, {@code map['name']} or {@code 'name'
   * in map}.
   */
  private static Optional<String> fieldName(CelExpr read, CelExpr map) {
    if (read.getKind() == Kind.SELECT) {
      return Optional.of(read.select().field());
    }
    List<CelExpr> args = read.callOrDefault().args();
    return switch (read.callOrDefault().function()) {
      case "_[_]" -> args.get(0).equals(map) ? stringConstant(args.get(1)) : Optional.empty();
      case "@in" -> args.get(1).equals(map) ? stringConstant(args.get(0)) : Optional.empty();
      default -> Optional.empty();
    };
  }

  private static Optional<String> stringConstant(CelExpr node) {
    return node.constantOrDefault().getKind() == CelConstant.Kind.STRING_VALUE
        ? Optional.of(node.constant().stringValue())
        : Optional.empty();
  }

  private static String describePosition(CelAbstractSyntaxTree parsed, CelNavigableExpr node) {
    int offset = parsed.getSource().getPositionsMap().getOrDefault(node.id(), 0);
    return Expression.describePosition(
        parsed.getSource().getOffsetLocation(offset).orElse(CelSourceLocation.NONE));
  }

  private static String describeUnknownField(String variable, String name, Set<String> known) {
    String lowerCaseName = name.toLowerCase(Locale.ROOT);
    Set<String> fields = new TreeSet<>(known);
    return "%s has no field '%s'. ".formatted(variable, name)
        + fields.stream()
            .filter(field -> editDistance(lowerCaseName, field) <= MAX_EDITS)
            .min(Comparator.comparingInt(field -> editDistance(lowerCaseName, field)))
            .map(field -> "Did you mean " + variable + "." + field + "?")
            .orElse("Its fields are " + String.join(", ", fields) + ".");
  }

  /** How many letters must be added, removed or replaced to turn one word into the other. */
  static int editDistance(String from, String to) {
    int[][] cost = new int[from.length() + 1][to.length() + 1];
    for (int i = 0; i <= from.length(); i++) {
      for (int j = 0; j <= to.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
        } else {
          int replace = cost[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
          cost[i][j] = Math.min(replace, 1 + Math.min(cost[i - 1][j], cost[i][j - 1]));
        }
      }
    }
    return cost[from.length()][to.length()];
  }
}
