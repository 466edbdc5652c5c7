package io.sidetrack.connect.transforms;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.expression.RecordVariables;
import io.sidetrack.connect.expression.RuleViolationException;
import io.sidetrack.connect.version.Version;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A transform that checks each record against named CEL rules. The first rule that is broken fails
 * the record with a {@link RuleViolationException}. Any other record passes unchanged.
 */
public abstract class Validate<R extends ConnectRecord<R>> implements Transformation<R>, Versioned {
  private static final Logger LOG = LoggerFactory.getLogger(Validate.class);
  private static final String RULES = "rules";
  private static final String MESSAGES = "messages.";
  private static final Pattern RULE = Pattern.compile("([\\w.-]+)\\s*:\\s*(.*)", Pattern.DOTALL);

  public static final ConfigDef CONFIG_DEF =
      new ConfigDef()
          .define(
              RULES,
              ConfigDef.Type.STRING,
              ConfigDef.NO_DEFAULT_VALUE,
              RuleSplitter.validator(Validate::parseRules, "name: condition; name: condition"),
              ConfigDef.Importance.HIGH,
              "Rules of the form 'name: CEL condition', separated by semicolons and checked in order. The first that"
                  + " does not hold fails the record, with its name as the error code. messages.<name> sets a rule's message.");

  private Map<String, Expression> rules = Map.of();
  private Map<String, Object> messages = Map.of();

  private Validate() {}

  abstract boolean isExempt(R record);

  @Override
  public void configure(Map<String, ?> settings) {
    AbstractConfig config = new AbstractConfig(CONFIG_DEF, settings, false);
    rules = parseRules(RULES, config.getString(RULES));
    messages = config.originalsWithPrefix(MESSAGES);
    for (String name : messages.keySet()) {
      if (!rules.containsKey(name)) {
        throw new ConfigException(
            MESSAGES + name + " names no rule; the rules are " + rules.keySet());
      }
    }
  }

  private static Map<String, Expression> parseRules(String key, String text) {
    Map<String, Expression> rules = new LinkedHashMap<>();
    for (String rule : RuleSplitter.splitRules(text)) {
      Matcher nameAndCondition = RULE.matcher(rule);
      if (!nameAndCondition.matches()) {
        throw new ConfigException(
            key, rule, "write a rule as name: condition, as in positive: value.amount > 0");
      }
      try {
        if (rules.put(
                nameAndCondition.group(1), Expression.compileCondition(nameAndCondition.group(2)))
            != null) {
          throw new ConfigException(key, rule, "two rules are named " + nameAndCondition.group(1));
        }
      } catch (ExpressionException e) {
        throw new ConfigException(
            key,
            nameAndCondition.group(2),
            "rule '" + nameAndCondition.group(1) + "', " + e.getMessage());
      }
    }
    if (rules.isEmpty()) {
      throw new ConfigException(key, text, "give at least one rule");
    }
    return rules;
  }

  @Override
  public R apply(R record) {
    if (!isExempt(record)) {
      RecordVariables variables = RecordVariables.of(record);
      rules.forEach((name, rule) -> checkRule(name, rule, variables, record));
    }
    return record;
  }

  private void checkRule(String name, Expression rule, RecordVariables variables, R record) {
    String detail = "";
    try {
      if (rule.test(variables)) {
        return;
      }
      LOG.debug(
          "Validation rule {} is false for {}, so the record fails",
          name,
          RecordIds.describe(record));
    } catch (ExpressionException e) {
      // A rule that cannot be evaluated, as when a field is missing, counts as broken.
      LOG.debug(
          "Validation rule {} cannot be evaluated for {}, so the record fails",
          name,
          RecordIds.describe(record));
      detail = " (" + e.getMessage() + ")";
    }
    Object message = messages.getOrDefault(name, "expected " + rule);
    throw new RuleViolationException(name, "Rule '" + name + "' is broken: " + message + detail);
  }

  @Override
  public ConfigDef config() {
    return CONFIG_DEF;
  }

  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public void close() {}

  /** Checks every record, tombstones and null keys included. */
  public static final class Key<R extends ConnectRecord<R>> extends Validate<R> {
    @Override
    boolean isExempt(R record) {
      return false;
    }
  }

  /** Lets tombstones pass, since a delete has no value to check. */
  public static final class Value<R extends ConnectRecord<R>> extends Validate<R> {
    @Override
    boolean isExempt(R record) {
      return record.value() == null;
    }
  }
}
