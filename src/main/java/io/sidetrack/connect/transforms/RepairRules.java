package io.sidetrack.connect.transforms;

import io.sidetrack.connect.expression.RuleViolationException;
import java.util.List;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.errors.DataException;

/** Compiled corrections, as the transform, the reprocessor and the CLI apply them. Immutable. */
public final class RepairRules {
  public static final RepairRules NONE = new RepairRules(List.of());

  private final List<RepairRule> rules;

  private RepairRules(List<RepairRule> rules) {
    this.rules = rules;
  }

  /**
   * Compiles rules as the transform takes them. A path is within the value unless it starts with
   * {@code key}.
   *
   * @throws ConfigException naming {@code setting}, the rule and its fault
   */
  public static RepairRules parse(String setting, String rules) {
    return parse(setting, rules, KeyOrValue.VALUE);
  }

  static RepairRules parse(String setting, String text, KeyOrValue within) {
    List<String> rules = RuleSplitter.splitRules(text);
    if (rules.isEmpty()) {
      throw new ConfigException(setting, text, "give at least one rule");
    }
    return compile(setting, rules, within);
  }

  /** Compiles {@code path=CEL} pairs, and throws what {@link #parse} throws. */
  public static RepairRules parseAssignments(String setting, List<String> pairs) {
    return compile(setting, pairs.stream().map(pair -> "set " + pair).toList(), KeyOrValue.VALUE);
  }

  private static RepairRules compile(String setting, List<String> rules, KeyOrValue within) {
    return new RepairRules(
        rules.stream().map(rule -> RepairRule.parse(setting, rule, within)).toList());
  }

  /**
   * The corrected record. The given one is never changed, and is itself returned if no rule
   * applies; a key or value that no rule touches stays the same object.
   *
   * @throws RuleViolationException with the code {@code repair}, if a rule cannot be applied
   */
  public <R extends ConnectRecord<R>> R apply(R record) {
    R current = record;
    for (RepairRule rule : rules) {
      try {
        current = rule.apply(current);
      } catch (DataException e) {
        throw new RuleViolationException(
            "repair", "Cannot apply '" + rule + "': " + e.getMessage());
      }
    }
    return current;
  }
}
