package io.sidetrack.connect.expression;

import dev.cel.bundle.CelBuilder;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelFunctionDecl;
import dev.cel.common.CelMutableAst;
import dev.cel.common.CelOverloadDecl;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.ast.CelMutableExpr;
import dev.cel.common.ast.CelMutableExpr.CelMutableCall;
import dev.cel.common.navigation.CelNavigableMutableAst;
import dev.cel.common.navigation.CelNavigableMutableExpr;
import dev.cel.common.types.SimpleType;
import dev.cel.common.values.NullValue;
import dev.cel.runtime.CelFunctionBinding;
import java.util.List;
import java.util.Map;

/**
 * Rewrites a parsed expression so that {@code has(a.b)} and {@code a.b == null} treat a null field
 * and a missing field alike. Avro writes null where JSON leaves a field out, and one rule must work
 * for both. Any other read of a missing field is still an error, so that a misspelt name is
 * noticed.
 */
final class NullSafeFieldAccess {
  private static final String FIELD_OR_NULL = "@fieldOrNull";
  private static final CelConstant NULL = CelConstant.ofValue(NullValue.NULL_VALUE);

  private long lastId;

  private NullSafeFieldAccess(long lastId) {
    this.lastId = lastId;
  }

  static void addTo(CelBuilder cel) {
    cel.addFunctionDeclarations(
            CelFunctionDecl.newFunctionDeclaration(
                FIELD_OR_NULL,
                CelOverloadDecl.newGlobalOverload(
                    FIELD_OR_NULL, SimpleType.DYN, SimpleType.DYN, SimpleType.DYN)))
        .addFunctionBindings(
            CelFunctionBinding.from(
                FIELD_OR_NULL, Object.class, Object.class, NullSafeFieldAccess::fieldOrNull));
  }

  static Object fieldOrNull(Object parent, Object name) {
    Object field = parent instanceof Map<?, ?> map ? map.get(name) : null;
    return field == null ? NullValue.NULL_VALUE : field;
  }

  static CelAbstractSyntaxTree rewrite(CelAbstractSyntaxTree parsed) {
    CelMutableAst tree = CelMutableAst.fromCelAst(parsed);
    List<CelMutableExpr> nodes =
        CelNavigableMutableAst.fromAst(tree)
            .getRoot()
            .allNodes()
            .map(CelNavigableMutableExpr::expr)
            .toList();
    NullSafeFieldAccess presence =
        new NullSafeFieldAccess(nodes.stream().mapToLong(CelMutableExpr::id).max().orElse(0));
    nodes.forEach(presence::rewrite);
    return CelAbstractSyntaxTree.newParsedAst(tree.toParsedAst().getExpr(), parsed.getSource());
  }

  private void rewrite(CelMutableExpr node) {
    if (node.getKind() == Kind.SELECT && node.select().testOnly()) {
      CelMutableExpr path = CelMutableExpr.ofSelect(++lastId, node.select());
      makePathNullSafe(path);
      node.setCall(CelMutableCall.create("_!=_", path, CelMutableExpr.ofConstant(++lastId, NULL)));
    } else if ((isCall(node, "_==_") || isCall(node, "_!=_"))
        && node.call().args().stream().anyMatch(side -> isConstant(side, NULL.getKind()))) {
      node.call().args().forEach(this::makePathNullSafe);
    }
  }

  private void makePathNullSafe(CelMutableExpr path) {
    if (path.getKind() == Kind.SELECT) {
      CelConstant name = CelConstant.ofValue(path.select().field());
      replaceWithFieldOrNull(
          path, path.select().operand(), CelMutableExpr.ofConstant(++lastId, name));
    } else if (isCall(path, "_[_]")
        && isConstant(path.call().args().get(1), CelConstant.Kind.STRING_VALUE)) {
      replaceWithFieldOrNull(path, path.call().args().get(0), path.call().args().get(1));
    }
  }

  private void replaceWithFieldOrNull(
      CelMutableExpr path, CelMutableExpr parent, CelMutableExpr name) {
    makePathNullSafe(parent);
    path.setCall(CelMutableCall.create(FIELD_OR_NULL, parent, name));
  }

  private static boolean isCall(CelMutableExpr node, String function) {
    return node.getKind() == Kind.CALL && node.call().function().equals(function);
  }

  private static boolean isConstant(CelMutableExpr node, CelConstant.Kind kind) {
    return node.getKind() == Kind.CONSTANT && node.constant().getKind() == kind;
  }
}
