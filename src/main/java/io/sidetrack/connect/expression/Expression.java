package io.sidetrack.connect.expression;

import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelIssue;
import dev.cel.common.CelSourceLocation;
import dev.cel.common.CelValidationException;
import dev.cel.common.types.CelKind;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import dev.cel.runtime.CelVariableResolver;
import java.util.List;
import java.util.Set;
import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * A compiled CEL expression over a record's {@link RecordVariables}. Immutable, and safe to share
 * between threads.
 */
public final class Expression {
  private final String source;
  private final CelAbstractSyntaxTree parsed;
  private final CelRuntime.Program program;

  private Expression(String source, boolean condition) {
    this.source = source;
    try {
      this.parsed = CelEnvironment.CEL.parse(source).getAst();
      CelAbstractSyntaxTree tree =
          CelEnvironment.CEL.check(NullSafeFieldAccess.rewrite(parsed)).getAst();
      CelKind kind = tree.getResultType().kind();
      if (condition && kind != CelKind.BOOL && kind != CelKind.DYN) {
        throw new ExpressionException(
            "line 1, column 1: a condition must give a bool, not "
                + tree.getResultType().name()
                + ". Compare it with something, as in value.amount < 0");
      }
      this.program = CelEnvironment.CEL.createProgram(tree);
    } catch (CelValidationException e) {
      CelIssue issue = e.getErrors().get(0);
      throw new ExpressionException(
          describePosition(issue.getSourceLocation())
              + oneLine(
                  SyntaxHints.explain(
                      source, oneLine(issue.getMessage()), Expression::firstComplaintAbout)));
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
  public static Expression compileCondition(String source) {
    return new Expression(source, true);
  }

  /**
   * Finds each place where the expression reads a field of the {@code error} variable that is not
   * in {@code known}, and returns a message for each place. Each message begins with a line and
   * column. The caller supplies the known fields because they depend on where the expression is
   * used.
   */
  public List<String> describeUnknownErrorFields(Set<String> known) {
    return UnknownFieldFinder.findUnknownFields(parsed, "error", known);
  }

  /**
   * Throws an {@link ExpressionException} if the expression reads a field of the {@code error}
   * variable that is not in {@code known}. The message is the first that {@link
   * #describeUnknownErrorFields} returns.
   */
  public void rejectUnknownErrorFields(Set<String> known) {
    List<String> mistakes = describeUnknownErrorFields(known);
    if (!mistakes.isEmpty()) {
      throw new ExpressionException(mistakes.get(0));
    }
  }

  /**
   * Evaluates the condition, and returns whether it is true.
   *
   * @throws ExpressionException if the condition cannot be evaluated, as when it reads a field that
   *     the record lacks
   * @throws RetriableException if a key or value supplier in {@code variables} throws that
   *     exception, as during a registry outage
   */
  public boolean test(RecordVariables variables) {
    if (evaluateToCelValue(variables) instanceof Boolean answer) {
      return answer;
    }
    throw new ExpressionException(
        "the condition gave something other than true or false. Compare it with something, as in value.amount < 0");
  }

  /**
   * Evaluates the expression. The result is null, a Boolean, Long, Double, BigDecimal, String,
   * byte[], Date, List or Map, or a Struct from the record. Throws the same exceptions as {@link
   * #test}.
   */
  public @Nullable Object evaluate(RecordVariables variables) {
    return CelValues.toJava(evaluateToCelValue(variables));
  }

  CelAbstractSyntaxTree parsed() {
    return parsed;
  }

  Object evaluateToCelValue(RecordVariables variables) {
    try {
      return program.eval((CelVariableResolver) variables::resolve);
    } catch (CelEvaluationException e) {
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        if (cause instanceof RetriableException outage) {
          throw outage;
        }
      }
      throw new ExpressionException(describe(e));
    }
  }

  private static String firstComplaintAbout(String source) {
    try {
      CelEnvironment.CEL
          .check(NullSafeFieldAccess.rewrite(CelEnvironment.CEL.parse(source).getAst()))
          .getAst();
      return "";
    } catch (CelValidationException e) {
      return e.getErrors().get(0).getMessage();
    }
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

  static String describePosition(CelSourceLocation location) {
    int line = Math.max(1, location.getLine());
    int column = Math.max(0, location.getColumn()) + 1;
    return "line " + line + ", column " + column + ": ";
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
