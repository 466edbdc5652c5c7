package io.sidetrack.connect.transforms;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.expression.RecordVariables;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** One parsed set, default, rename or remove rule, with its optional {@code if} condition. */
final class RepairRule {
  // A rule can safely be split at "if" and "as". CEL reserves both words, so an expression cannot
  // contain them outside a string literal.
  private static final Pattern IF = Pattern.compile("\\sif\\b");
  private static final Pattern AS = Pattern.compile("\\sas\\s");
  private static final Pattern TO = Pattern.compile("\\sto\\s");
  private static final Pattern ASSIGN = Pattern.compile("(?<![=!<>])=(?!=)");

  /** Returns the new key or value, or null if the rule leaves the record unchanged. */
  private interface Action {
    @Nullable SchemaAndValue apply(SchemaAndValue data, RecordVariables variables);
  }

  private record Edit(KeyOrValue part, Action action) {}

  private final String text;
  private final String verb;
  private final Edit edit;
  private final @Nullable Expression condition;

  private RepairRule(String text, String verb, Edit edit, @Nullable Expression condition) {
    this.text = text;
    this.verb = verb;
    this.edit = edit;
    this.condition = condition;
  }

  static RepairRule parse(String setting, String text, KeyOrValue defaultPart) {
    return parse(setting, text, defaultPart, false);
  }

  /**
   * Parses an operator's {@code path=CEL}. Unlike a rule that runs unattended, it may set the whole
   * key or value to null even if its schema is required, because the operator confirms a delete.
   */
  static RepairRule parseOperatorsAssignment(String setting, String pair) {
    return parse(setting, "set " + pair, KeyOrValue.VALUE, true);
  }

  private static RepairRule parse(
      String setting, String text, KeyOrValue defaultPart, boolean mayClear) {
    try {
      List<String> clauses = RuleSplitter.split(text, IF);
      checkSyntax(clauses.size() <= 2, "a rule has one 'if'; separate rules with semicolons");
      String[] words = clauses.get(0).split("\\s+", 2);
      String verb = words[0].toLowerCase(Locale.ROOT);
      String rest = words.length == 2 ? words[1] : "";
      Edit edit =
          switch (verb) {
            case "set", "default" ->
                parseAssignment(rest, defaultPart, verb.equals("default"), mayClear);
            case "rename" -> parseRename(rest, defaultPart);
            case "remove" -> newRemovalEdit(parseFieldPath(rest, defaultPart));
            default ->
                throw new IllegalArgumentException(
                    "a rule starts with set, default, rename or remove");
          };
      return new RepairRule(
          text,
          verb,
          edit,
          clauses.size() == 1 ? null : compile(Expression::compileCondition, clauses.get(1)));
    } catch (IllegalArgumentException e) {
      throw new ConfigException(setting, text, e.getMessage());
    }
  }

  private static Edit parseAssignment(
      String text, KeyOrValue defaultPart, boolean onlyIfAbsent, boolean mayClear) {
    List<String> sides = RuleSplitter.split(text, ASSIGN);
    checkSyntax(
        sides.size() == 2,
        "write PATH = EXPRESSION, as in currency = 'EUR'; separate rules with semicolons");
    List<String> target = RuleSplitter.split(sides.get(0), AS);
    checkSyntax(target.size() <= 2, "a rule has one 'as'");
    FieldPath path = FieldPath.parse(target.get(0), defaultPart);
    Schema type = target.size() == 2 ? FieldTypes.parseTypeName(target.get(1)) : null;
    Expression value = compile(Expression::compile, sides.get(1));
    return new Edit(
        path.part(),
        (data, variables) -> {
          if (onlyIfAbsent && isSet(FieldEditor.get(data, path.steps()))) {
            return null;
          }
          Object result = value.evaluate(variables);
          if (mayClear && path.steps().isEmpty() && result == null) {
            return SchemaAndValue.NULL;
          }
          return (path.steps().isEmpty() && result instanceof Struct whole)
              ? new SchemaAndValue(whole.schema(), whole)
              : FieldEditor.update(
                  data, path.steps(), old -> FieldTypes.coerceResult(old, result, type));
        });
  }

  private static Edit parseRename(String text, KeyOrValue defaultPart) {
    List<String> paths = RuleSplitter.split(text, TO);
    checkSyntax(paths.size() == 2, "write rename PATH to PATH");
    FieldPath from = parseFieldPath(paths.get(0), defaultPart);
    FieldPath to = parseFieldPath(paths.get(1), from.part());
    checkSyntax(
        from.part() == to.part(), "a field cannot move between key and value; use set and remove");
    return new Edit(from.part(), (data, variables) -> moveField(data, from.steps(), to.steps()));
  }

  private static @Nullable SchemaAndValue moveField(
      SchemaAndValue data, List<Object> from, List<Object> to) {
    SchemaAndValue moved = FieldEditor.get(data, from);
    if (moved == null) {
      return null;
    }
    SchemaAndValue rest = FieldEditor.update(data, from, old -> null);
    SchemaAndValue target = FieldEditor.get(rest, to);
    if (target == null) {
      return FieldEditor.update(rest, to, old -> moved);
    } else if (moved.value() == null) {
      return rest;
    } else if (target.value() != null) {
      throw new DataException("both fields have a value");
    }
    return FieldEditor.update(rest, to, old -> FieldTypes.coerceResult(old, moved.value(), null));
  }

  private static Edit newRemovalEdit(FieldPath path) {
    return new Edit(
        path.part(),
        (data, variables) ->
            FieldEditor.get(data, path.steps()) == null
                ? null
                : FieldEditor.update(data, path.steps(), old -> null));
  }

  private static FieldPath parseFieldPath(String text, KeyOrValue defaultPart) {
    FieldPath path = FieldPath.parse(text, defaultPart);
    checkSyntax(
        !path.steps().isEmpty(), "name a field within the " + text + ", as in " + text + ".id");
    return path;
  }

  private static boolean isSet(@Nullable SchemaAndValue field) {
    return field != null && field.value() != null;
  }

  private static Expression compile(Function<String, Expression> compiler, String source) {
    try {
      return compiler.apply(source);
    } catch (ExpressionException e) {
      throw new IllegalArgumentException("in '" + source + "', " + e.getMessage(), e);
    }
  }

  private static void checkSyntax(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }

  /** The word that the rule starts with: set, default, rename or remove. */
  String verb() {
    return verb;
  }

  /**
   * Returns a corrected copy of the record, or the given record itself if the rule does not apply
   * to it.
   */
  <R extends ConnectRecord<R>> R apply(R record) {
    // Leave a tombstone alone, because giving it a value would turn a delete into a write.
    if (edit.part == KeyOrValue.VALUE && record.value() == null) {
      return record;
    }
    RecordVariables variables = RecordVariables.of(record);
    if (condition != null && !condition.test(variables)) {
      return record;
    }
    SchemaAndValue repaired = edit.action.apply(edit.part.readFrom(record), variables);
    return repaired == null ? record : edit.part.replaceIn(record, repaired);
  }

  @Override
  public String toString() {
    return text;
  }
}
