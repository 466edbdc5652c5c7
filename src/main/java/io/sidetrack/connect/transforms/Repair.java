package io.sidetrack.connect.transforms;

import io.sidetrack.connect.version.Version;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.transforms.Transformation;

/**
 * A transform that sets, defaults, renames and removes fields by the rules in its {@code rules}
 * setting. {@link RepairRules} does the work.
 */
public abstract class Repair<R extends ConnectRecord<R>> implements Transformation<R>, Versioned {
  private static final String RULES = "rules";

  public static final ConfigDef CONFIG_DEF =
      new ConfigDef()
          .define(
              RULES,
              ConfigDef.Type.STRING,
              ConfigDef.NO_DEFAULT_VALUE,
              RuleSplitter.validator(RepairRules::parse, "set, default, rename and remove rules"),
              ConfigDef.Importance.HIGH,
              "Rules separated by semicolons and applied in order: 'set PATH = CEL', 'default PATH = CEL',"
                  + " 'rename PATH to PATH' or 'remove PATH'. Each may end in 'if CONDITION'.");

  private final KeyOrValue part;
  private RepairRules repairs = RepairRules.NONE;

  private Repair(KeyOrValue part) {
    this.part = part;
  }

  @Override
  public void configure(Map<String, ?> settings) {
    repairs =
        RepairRules.parse(
            RULES, new AbstractConfig(CONFIG_DEF, settings, false).getString(RULES), part);
  }

  @Override
  public R apply(R record) {
    return repairs.apply(record);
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

  /** A path that starts with neither {@code key} nor {@code value} is within the key. */
  public static final class Key<R extends ConnectRecord<R>> extends Repair<R> {
    public Key() {
      super(KeyOrValue.KEY);
    }
  }

  /** A path that starts with neither {@code key} nor {@code value} is within the value. */
  public static final class Value<R extends ConnectRecord<R>> extends Repair<R> {
    public Value() {
      super(KeyOrValue.VALUE);
    }
  }
}
