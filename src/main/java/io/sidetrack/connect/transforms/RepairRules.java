package io.sidetrack.connect.transforms;

import io.sidetrack.connect.expression.RuleViolationException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.errors.DataException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A list of compiled repair rules, which are applied in order. The Repair transform, the
 * reprocessor and the CLI all correct records with this class. Immutable.
 */
public final class RepairRules {
  private static final Logger LOG = LoggerFactory.getLogger(RepairRules.class);
  public static final RepairRules NONE = new RepairRules(List.of());

  private final List<RepairRule> rules;

  private RepairRules(List<RepairRule> rules) {
    this.rules = rules;
  }

  /**
   * Compiles rules in the syntax of the Repair transform. A path is within the value unless it
   * starts with {@code key}.
   *
   * @throws ConfigException if a rule is invalid. The message names {@code setting}, the rule and
   *     its fault.
   */
  public static RepairRules parse(String setting, String rules) {
    return parse(setting, rules, KeyOrValue.VALUE);
  }

  /** Like {@link #parse}, but a path is within the key unless it starts with {@code value}. */
  public static RepairRules parseForKey(String setting, String rules) {
    return parse(setting, rules, KeyOrValue.KEY);
  }

  /**
   * Like {@link #parse}, for a file of rules. There a new line may take the place of a semicolon,
   * and {@code #} starts a comment too.
   */
  public static RepairRules parseFile(String setting, String text) {
    return compile(setting, text, RuleSplitter.splitFile(text), KeyOrValue.VALUE);
  }

  /** Whether the text starts like a file of rules, after any comments. */
  public static boolean startsWithRule(String text) {
    return RuleSplitter.startsWithRule(text);
  }

  static RepairRules parse(String setting, String text, KeyOrValue defaultPart) {
    return compile(setting, text, RuleSplitter.splitRules(text), defaultPart);
  }

  private static RepairRules compile(
      String setting, String text, List<String> rules, KeyOrValue defaultPart) {
    if (rules.isEmpty()) {
      throw new ConfigException(setting, text, "give at least one rule");
    }
    return new RepairRules(
        rules.stream().map(rule -> RepairRule.parse(setting, rule, defaultPart)).toList());
  }

  /** Compiles {@code path=CEL} pairs as set rules. Throws the same exception as {@link #parse}. */
  public static RepairRules parseAssignments(String setting, List<String> pairs) {
    return new RepairRules(
        pairs.stream().map(pair -> RepairRule.parseOperatorsAssignment(setting, pair)).toList());
  }

  /** These rules, followed by the others. */
  public RepairRules andThen(RepairRules next) {
    return new RepairRules(Stream.concat(rules.stream(), next.rules.stream()).toList());
  }

  public boolean isEmpty() {
    return rules.isEmpty();
  }

  /**
   * Returns the corrected record, and never modifies the given record. If no rule applies, the
   * given record itself is returned. A key or value that no rule changes stays the same object.
   *
   * @throws RuleViolationException with the code {@code repair}, if a rule cannot be applied
   */
  @SuppressWarnings("ReferenceEquality") // A rule that does not apply returns the same instance.
  public <R extends ConnectRecord<R>> R apply(R record) {
    R current = record;
    for (int i = 0; i < rules.size(); i++) {
      RepairRule rule = rules.get(i);
      try {
        R repaired = rule.apply(current);
        // Log the rule's position in the list and not its text, because the text may contain data
        // values.
        if (LOG.isDebugEnabled() && repaired != current) {
          LOG.debug(
              "Applied repair rule {} of {} ({}) to {}",
              i + 1,
              rules.size(),
              rule.verb(),
              RecordIds.describe(record));
        }
        current = repaired;
      } catch (DataException e) {
        LOG.debug(
            "Repair rule {} of {} ({}) cannot be applied to {}, so the record fails ({})",
            i + 1,
            rules.size(),
            rule.verb(),
            RecordIds.describe(record),
            e.getClass().getSimpleName());
        throw new RuleViolationException(
            "repair", "Cannot apply '" + rule + "': " + e.getMessage());
      }
    }
    return current;
  }
}
