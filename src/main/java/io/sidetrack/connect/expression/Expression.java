package io.sidetrack.connect.expression;

import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelIssue;
import dev.cel.common.CelValidationException;
import dev.cel.common.types.CelKind;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import dev.cel.runtime.CelVariableResolver;
import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** A compiled CEL expression over a {@link Scope}. Immutable and safe to share between threads. */
public final class Expression {
  private final String source;
  private final CelRuntime.Program program;

  private Expression(String source, boolean condition) {
    this.source = source;
    try {
      CelAbstractSyntaxTree parsed = Presence.rewrite(Language.CEL.parse(source).getAst());
      CelAbstractSyntaxTree tree = Language.CEL.check(parsed).getAst();
      CelKind kind = tree.getResultType().kind();
      if (condition && kind != CelKind.BOOL && kind != CelKind.DYN) {
        throw new ExpressionException(
            "line 1, column 1: a condition must give a bool, not " + tree.getResultType().name());
      }
      this.program = Language.CEL.createProgram(tree);
    } catch (CelValidationException e) {
      throw new ExpressionException(describe(e.getErrors().get(0)));
    } catch (CelEvaluationException e) {
      throw new ExpressionException(describe(e));
    }
  }

  /**
   * Compiles an expression of any type.
   *
   * @throws ExpressionException with the line and column of the first fault
   */
  public static Expression compile(String source) {
    return new Expression(source, false);
  }

  /** Like {@link #compile}, but also refuses an expression that cannot give true or false. */
  public static Expression condition(String source) {
    return new Expression(source, true);
  }

  /**
   * Whether the condition holds.
   *
   * @throws ExpressionException if it has no answer, as when it reads a field that is not there
   * @throws RetriableException if one of the scope's suppliers does
   */
  public boolean test(Scope scope) {
    if (run(scope) instanceof Boolean answer) {
      return answer;
    }
    throw new ExpressionException("the condition gave something other than true or false");
  }

  /**
   * The result as plain Java: null, Boolean, Long, Double, BigDecimal, String, byte[], Date, List,
   * Map, or a Struct that the scope holds. Throws what {@link #test} throws.
   */
  public @Nullable Object evaluate(Scope scope) {
    return CelValues.toJava(run(scope));
  }

  private Object run(Scope scope) {
    try {
      return program.eval((CelVariableResolver) scope::find);
    } catch (CelEvaluationException e) {
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        if (cause instanceof RetriableException outage) {
          throw outage;
        }
      }
      throw new ExpressionException(describe(e));
    }
  }

  private static String describe(CelIssue issue) {
    int line = Math.max(1, issue.getSourceLocation().getLine());
    int column = Math.max(0, issue.getSourceLocation().getColumn()) + 1;
    return "line " + line + ", column " + column + ": " + oneLine(issue.getMessage());
  }

  private static String describe(CelEvaluationException e) {
    String message =
        String.valueOf(e.getMessage())
            .replaceFirst("^evaluation error( at [^ ]*)?: ", "")
            .replaceFirst(" Overload candidates: .*", " An operand is null or has the wrong type.");
    Throwable cause = e.getCause();
    if (cause != null && cause.getMessage() != null && !message.contains(cause.getMessage())) {
      message += " (" + cause.getMessage() + ")";
    }
    return oneLine(message);
  }

  private static String oneLine(String text) {
    return text.replaceAll("\\s+", " ").replace(" (in container '')", "");
  }

  /** The source text. */
  @Override
  public String toString() {
    return source;
  }
}
