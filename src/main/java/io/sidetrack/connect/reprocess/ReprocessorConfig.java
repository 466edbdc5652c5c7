package io.sidetrack.connect.reprocess;

import static java.util.Objects.requireNonNullElse;
import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.NO_DEFAULT_VALUE;
import static org.apache.kafka.common.config.ConfigDef.Range.atLeast;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.sidetrack.connect.config.Durations;
import io.sidetrack.connect.expression.ConditionSettings;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.transforms.RepairRules;
import io.sidetrack.connect.triage.codec.ConverterOverrides;
import io.sidetrack.connect.triage.query.RecordFilter;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/** The reprocessor's settings. Text that is blank counts as unset. */
public final class ReprocessorConfig extends AbstractConfig {
  static final String KAFKA = "sidetrack.kafka.";
  static final String BOOTSTRAP_SERVERS = KAFKA + "bootstrap.servers";
  static final String PREFIX = "reprocess.";
  static final String CONNECTOR = PREFIX + "connector";
  static final String TOPIC = PREFIX + "topic";
  static final String TO_TOPIC = PREFIX + "to.topic";
  static final String ORIGIN_TOPIC = PREFIX + "origin.topic";
  static final String ORIGIN_CONNECTOR = PREFIX + "origin.connector";
  static final String WHERE = PREFIX + "where";
  static final String REPAIR = PREFIX + "repair";
  static final String TRANSFORMS = PREFIX + "transforms";
  static final String PREDICATES = PREFIX + "predicates";
  static final String AVRO_SUBJECT = PREFIX + "avro.subject";
  static final String KEY_CONVERTER = PREFIX + "key.converter";
  static final String VALUE_CONVERTER = PREFIX + "value.converter";
  static final String MODE = PREFIX + "mode";
  static final String DELAY = PREFIX + "delay";
  static final String RATE = PREFIX + "rate";
  static final String MAX_REPLAYS = PREFIX + "max.replays";
  static final String ALLOW_STALE = PREFIX + "allow.stale";
  static final String SCAN_SOURCE = PREFIX + "scan.source";
  static final String REASON = PREFIX + "reason";

  private static final String ONCE = "once";

  public static final ConfigDef CONFIG_DEF =
      defineCorrection(definePacing(defineSelection(defineTopics(new ConfigDef()))));

  /**
   * Parses and validates each setting by itself. {@link #findConflicts} checks them against each
   * other.
   */
  ReprocessorConfig(Map<String, String> settings) {
    super(CONFIG_DEF, settings, false);
  }

  private static ConfigDef defineTopics(ConfigDef def) {
    return def.define(
            BOOTSTRAP_SERVERS,
            STRING,
            NO_DEFAULT_VALUE,
            new ConfigDef.NonEmptyString(),
            HIGH,
            "The worker's Kafka cluster. Other client settings, such as those for security, go"
                + " under sidetrack.kafka. too.")
        .define(
            CONNECTOR,
            STRING,
            null,
            HIGH,
            "The wrapped connector that gets the replays, and whose DLQ is read by default.")
        .define(
            TOPIC,
            STRING,
            null,
            MEDIUM,
            "A DLQ to read in place of the connector's own. Another tool may have written it.")
        .define(
            TO_TOPIC,
            STRING,
            null,
            MEDIUM,
            "An existing topic that gets the records of reprocess.topic, in place of a wrapped"
                + " connector.")
        .define(
            ORIGIN_TOPIC,
            STRING,
            null,
            LOW,
            "The source topic to assume for dead letters whose headers name none.")
        .define(
            REASON,
            STRING,
            "",
            LOW,
            "Why the dead letters are replayed. It is recorded in the events topic.");
  }

  private static ConfigDef defineSelection(ConfigDef def) {
    return def.define(
            WHERE,
            STRING,
            null,
            HIGH,
            "A CEL condition over key, value, headers, topic, partition, offset and error."
                + " Without one, every dead letter is selected.")
        .define(
            ORIGIN_CONNECTOR,
            STRING,
            null,
            LOW,
            "Dead letters whose headers name any other connector are left out. The default is"
                + " reprocess.connector.")
        .define(
            ALLOW_STALE,
            BOOLEAN,
            false,
            MEDIUM,
            "Whether to replay overtaken, archived and foreign dead letters, which may"
                + " overwrite newer rows.")
        .define(
            SCAN_SOURCE,
            BOOLEAN,
            false,
            MEDIUM,
            "Whether to read the source topic, and replay an archived or foreign dead letter only"
                + " if its key has no later record there.");
  }

  private static ConfigDef definePacing(ConfigDef def) {
    return def.define(
            MODE,
            STRING,
            ONCE,
            ConfigDef.CaseInsensitiveValidString.in(ONCE, "continuous"),
            HIGH,
            "'once' reads up to where the DLQ ended at the start. 'continuous' follows the DLQ.")
        .define(
            DELAY,
            STRING,
            "1m",
            ConfigDef.CompositeValidator.of(new ConfigDef.NonNullValidator(), Durations.ANY),
            MEDIUM,
            "In continuous mode, how old a dead letter must be, by its Kafka timestamp, before it is"
                + " replayed.")
        .define(RATE, INT, 1000, atLeast(1), MEDIUM, "The most replays in a second.")
        .define(
            MAX_REPLAYS,
            INT,
            3,
            atLeast(1),
            MEDIUM,
            "A record that has been replayed this often, by anyone, is left in the DLQ.");
  }

  private static ConfigDef defineCorrection(ConfigDef def) {
    return def.define(
            REPAIR,
            STRING,
            null,
            HIGH,
            "Rules as the Repair transform takes them, such as 'set amount = -value.amount'.")
        .define(
            TRANSFORMS,
            LIST,
            "",
            MEDIUM,
            "Transforms to run on the decoded record after the rules, each set up under"
                + " reprocess.transforms.NAME. as in any connector.")
        .define(PREDICATES, LIST, "", LOW, "The predicates that those transforms use.")
        .define(
            AVRO_SUBJECT,
            STRING,
            null,
            LOW,
            "Writes each value as Avro, under this subject's latest schema.")
        .define(KEY_CONVERTER, STRING, null, LOW, "Like reprocess.value.converter, for keys.")
        .define(
            VALUE_CONVERTER,
            STRING,
            null,
            LOW,
            "The converter that reads the values; by default the wrapped connector's. Settings"
                + " under this key, such as the registry's credentials, win over the connector's.");
  }

  /**
   * The errors that come from combining settings, each under the key that the user should change.
   */
  Map<String, String> findConflicts() {
    Map<String, String> conflicts = new LinkedHashMap<>();
    String topic = optionalString(TOPIC);
    String toTopic = optionalString(TO_TOPIC);
    if (optionalString(CONNECTOR) == null && toTopic == null) {
      conflicts.put(
          CONNECTOR,
          "Name the wrapped connector in %s, or a topic in %s.".formatted(CONNECTOR, TO_TOPIC));
    } else if (optionalString(CONNECTOR) != null && toTopic != null) {
      conflicts.put(
          TO_TOPIC, "Replays go to %s or to %s. Keep one.".formatted(CONNECTOR, TO_TOPIC));
    } else if (toTopic != null && topic == null) {
      conflicts.put(TOPIC, "Name the DLQ to read in " + TOPIC + ".");
    } else if (toTopic != null && toTopic.equals(topic)) {
      conflicts.put(TO_TOPIC, TO_TOPIC + " is the DLQ itself. Name a topic that the sink reads.");
    }
    if (topic != null && !mayReplayWithoutCase()) {
      conflicts.put(
          SCAN_SOURCE,
          "A later record may have overtaken any dead letter of %s. Set %s=true to replay only those whose key has no later record, or set %s=true to replay them all."
              .formatted(topic, SCAN_SOURCE, ALLOW_STALE));
    }
    return conflicts;
  }

  @Nullable String optionalString(String key) {
    String text = getString(key);
    return text == null || text.isBlank() ? null : text;
  }

  String name() {
    return originalsStrings().getOrDefault("name", "reprocessor");
  }

  Requester requester() {
    return new Requester(
        name(), "reprocessor " + name(), requireNonNullElse(optionalString(REASON), ""));
  }

  Map<String, Object> clientSettings() {
    return originalsWithPrefix(KAFKA);
  }

  boolean runsOnce() {
    return getString(MODE).equalsIgnoreCase(ONCE);
  }

  Duration delay() {
    return Durations.parse(getString(DELAY));
  }

  /**
   * Whether dead letters with no open case may be replayed. No task has tracked whether they are
   * overtaken, so the user must either allow stale replays or have the source scanned.
   */
  boolean mayReplayWithoutCase() {
    return getBoolean(ALLOW_STALE) || getBoolean(SCAN_SOURCE);
  }

  RecordFilter compileFilter() {
    String where = optionalString(WHERE);
    return where == null
        ? RecordFilter.ALL
        : RecordFilter.ALL.withWhere(ConditionSettings.compile(WHERE, where));
  }

  RepairRules parseRepairRules() {
    String rules = optionalString(REPAIR);
    return rules == null ? RepairRules.NONE : RepairRules.parse(REPAIR, rules);
  }

  ConverterOverrides converterOverrides() {
    return ConverterOverrides.from(originalsWithPrefix(PREFIX));
  }
}
