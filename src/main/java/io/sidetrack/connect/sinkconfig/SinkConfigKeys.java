package io.sidetrack.connect.sinkconfig;

import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.NO_DEFAULT_VALUE;
import static org.apache.kafka.common.config.ConfigDef.Range.atLeast;
import static org.apache.kafka.common.config.ConfigDef.Range.between;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.LONG;
import static org.apache.kafka.common.config.ConfigDef.Type.SHORT;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.sidetrack.connect.config.Durations;
import io.sidetrack.connect.delivery.port.FloodAction;
import io.sidetrack.connect.expression.ConditionSettings;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.verdict.Verdict;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;

/**
 * Defines the keys, defaults and help text of {@code SidetrackSinkConnector}. The help text is the
 * source of docs/reference/configuration.md.
 */
final class SinkConfigKeys {
  static final String PREFIX = "sidetrack.";
  static final String KAFKA_CLIENT_PREFIX = "sidetrack.kafka.";
  static final String BOOTSTRAP_SERVERS = KAFKA_CLIENT_PREFIX + "bootstrap.servers";
  static final String DELEGATE_CLASS = "delegate.connector.class";
  static final String ORDERING = "sidetrack.ordering";
  static final String IN_PLACE = "sidetrack.ordering.in.place";
  static final String FLOOD = "sidetrack.flood";
  static final String RETRY_DELAYS = "sidetrack.retry.delays";
  static final String BLOCKING_ATTEMPTS = "sidetrack.retry.blocking.attempts";
  static final String BLOCKING_BACKOFF = "sidetrack.retry.blocking.backoff";
  static final String RULES = "sidetrack.rules";
  static final String INCLUDE_VALUES = "sidetrack.errors.include.values";
  static final String OUTAGE_TIMEOUT = "sidetrack.outage.timeout";
  static final String HOLD_BACKOFF = "sidetrack.hold.backoff";
  static final String HOLD_BACKOFF_MAX = "sidetrack.hold.backoff.max";
  static final String CONFIRM_TIMEOUT = "sidetrack.confirm.timeout";
  static final String TOPIC_PREFIX = "sidetrack.topic.prefix";
  static final String PARTITIONS = "sidetrack.topic.partitions";
  static final String REPLICATION_FACTOR = "sidetrack.topic.replication.factor";
  static final String RETENTION = "sidetrack.topic.retention";
  static final String DLQ_TOPIC = "sidetrack.dlq.topic";
  static final String EVENTS_TOPIC = "sidetrack.events.topic";
  static final String WINDOW_RECORDS = "sidetrack.window.records";
  static final String WINDOW_BYTES = "sidetrack.window.bytes";
  static final String CASES_LIMIT = "sidetrack.cases.limit";
  static final String WAITING_INTERVAL = "sidetrack.waiting.interval";
  static final String HEADER_BYTES = "sidetrack.headers.max.bytes";

  static final String NEVER = "never";
  static final String UNLIMITED = "unlimited";

  private SinkConfigKeys() {}

  static ConfigDef define() {
    ConfigDef keys = new ConfigDef();
    defineSink(keys);
    defineFailures(keys);
    defineOutages(keys);
    defineTopics(keys);
    defineLimits(keys);
    return keys;
  }

  /** The same, and the keys of the rules that {@link #RULES} lists. */
  static ConfigDef defineWithRules(List<String> rules) {
    ConfigDef keys = define();
    for (String rule : rules.stream().distinct().toList()) {
      keys.define(
              ruleConditionKey(rule),
              STRING,
              NO_DEFAULT_VALUE,
              ConditionSettings.VALIDATOR,
              MEDIUM,
              "When the rule applies.")
          .define(
              ruleVerdictKey(rule),
              STRING,
              NO_DEFAULT_VALUE,
              oneOf(Verdict.values()),
              MEDIUM,
              "What happens then.");
    }
    return keys;
  }

  static String ruleConditionKey(String rule) {
    return RULES + '.' + rule + ".when";
  }

  static String ruleVerdictKey(String rule) {
    return RULES + '.' + rule + ".verdict";
  }

  private static void defineSink(ConfigDef keys) {
    keys.define(
            DELEGATE_CLASS,
            STRING,
            NO_DEFAULT_VALUE,
            new ConfigDef.NonEmptyString(),
            HIGH,
            "The sink to wrap: its class or alias. Each of its own settings takes the prefix `delegate.`, and so do its `transforms` and `predicates`.")
        .define(
            "delegate.key.converter",
            STRING,
            NO_DEFAULT_VALUE,
            new ConfigDef.NonEmptyString(),
            HIGH,
            "The converter for the sink's keys. A plugin cannot see the worker's default, so name it here.")
        .define(
            "delegate.value.converter",
            STRING,
            NO_DEFAULT_VALUE,
            new ConfigDef.NonEmptyString(),
            HIGH,
            "The converter for the sink's values. A plugin cannot see the worker's default, so name it here.")
        .define(
            "delegate.header.converter",
            STRING,
            SimpleHeaderConverter.class.getName(),
            LOW,
            "The converter for the sink's headers.")
        .define(
            BOOTSTRAP_SERVERS,
            STRING,
            NO_DEFAULT_VALUE,
            new ConfigDef.NonEmptyString(),
            HIGH,
            "The cluster of the source topics, as host:port pairs. Any other Kafka client setting, security included, takes the prefix `sidetrack.kafka.`.");
  }

  private static void defineFailures(ConfigDef keys) {
    keys.define(
            ORDERING,
            STRING,
            Ordering.KEY.toString(),
            oneOf(Ordering.values()),
            HIGH,
            "What a later record of a key does while an earlier one is set aside. `key`: it waits until that one is delivered or dead. `strict`: it waits even then. `latest`: it goes ahead and supersedes it. `none`: it goes ahead.")
        .define(
            IN_PLACE,
            STRING,
            null,
            ConditionSettings.VALIDATOR,
            LOW,
            "A CEL condition for records that affect more than their key. Such a record keeps its place in its partition: it waits for the cases before it, and nothing passes it. The condition sees the record before any transform. Unset, it matches a Debezium truncate event: a null key, and a value whose `op` is `t`. `false` matches no record.")
        .define(
            FLOOD,
            STRING,
            FloodAction.DEAD_LETTER.toString(),
            oneOf(FloodAction.values()),
            MEDIUM,
            "What happens when the sink has refused 100 records in a row as bad data, and takes none of the later records that are tried. `dead-letter` goes on filling the DLQ. `hold` takes it for an outage, and holds the topic.")
        .define(
            RETRY_DELAYS,
            LIST,
            "10s,1m,10m",
            RetryDelaysParser.VALIDATOR,
            HIGH,
            "The waits before each retry, with one retry topic for each entry. `30s*5` is one topic that is tried five times. Empty for no retries.")
        .define(
            BLOCKING_ATTEMPTS,
            INT,
            0,
            atLeast(0),
            LOW,
            "How often a record with a `retry` verdict is tried again in place, while its topic waits, before it goes to a retry topic.")
        .define(
            BLOCKING_BACKOFF,
            STRING,
            "1s",
            Durations.ANY,
            LOW,
            "The wait before each retry in place.")
        .define(
            RULES,
            LIST,
            "",
            MEDIUM,
            "The names of your own rules, which are tried in this order before the built-in ones. Each needs `sidetrack.rules.<name>.when`, a CEL condition, and `sidetrack.rules.<name>.verdict`: `dead-letter`, `retry`, `hold`, `fail` or `drop`.")
        .define(
            INCLUDE_VALUES,
            BOOLEAN,
            true,
            MEDIUM,
            "Whether headers and Sidetrack's log lines keep the messages of exceptions, which often quote row values. Events never do.");
  }

  private static void defineOutages(ConfigDef keys) {
    keys.define(
            OUTAGE_TIMEOUT,
            STRING,
            NEVER,
            Durations.positiveOr(NEVER),
            MEDIUM,
            "How long a hold may last before the task fails.")
        .define(
            HOLD_BACKOFF,
            STRING,
            "500ms",
            Durations.POSITIVE,
            LOW,
            "The first wait in an outage. It doubles with each failure, with jitter.")
        .define(
            HOLD_BACKOFF_MAX,
            STRING,
            "10s",
            Durations.POSITIVE,
            LOW,
            "The longest wait in an outage.")
        .define(
            CONFIRM_TIMEOUT,
            STRING,
            "10s",
            Durations.POSITIVE,
            LOW,
            "How long the sink may take to start, or to confirm records after `put` has returned, before that counts as an outage.");
  }

  private static void defineTopics(ConfigDef keys) {
    keys.define(
            TOPIC_PREFIX,
            STRING,
            null,
            MEDIUM,
            "Names the topics `<prefix>-retry-N`, `-dlq`, `-journal` and `-events`. Unset, it is the connector's name.")
        .define(
            DLQ_TOPIC,
            STRING,
            null,
            MEDIUM,
            "The dead-letter topic. `${topic}` in it stands for the source topic. Unset, it is `<prefix>-dlq`.")
        .define(
            EVENTS_TOPIC,
            STRING,
            null,
            LOW,
            "The topic for events, which connectors may share. Unset, it is `<prefix>-events`.")
        .define(
            PARTITIONS,
            INT,
            1,
            atLeast(1),
            LOW,
            "The partitions of the journal, the retry topics and the DLQ. It is fixed at the first start.")
        .define(
            REPLICATION_FACTOR,
            SHORT,
            (short) -1,
            ConfigDef.LambdaValidator.with(
                SinkConfigKeys::checkReplicationFactor, () -> "-1, or at least 1"),
            MEDIUM,
            "The replicas of the topics that Sidetrack creates, or -1 for the broker's default.")
        .define(
            RETENTION,
            STRING,
            UNLIMITED,
            Durations.positiveOr(UNLIMITED),
            MEDIUM,
            "How long the retry topics, the DLQ and the events keep a record. A case whose bytes are gone is lost, and closes as expired.");
  }

  private static void defineLimits(ConfigDef keys) {
    keys.define(WINDOW_RECORDS, INT, 5000, atLeast(1), LOW, "The most records in one `put`.")
        .define(
            WINDOW_BYTES,
            LONG,
            16L << 20,
            atLeast(1),
            LOW,
            "The size in bytes at which a `put` takes no more records.")
        .define(
            CASES_LIMIT,
            INT,
            1_000_000,
            atLeast(1),
            LOW,
            "The most open cases in one task. At the limit the oldest dead ones are archived, and if there are none the source pauses.")
        .define(
            WAITING_INTERVAL,
            STRING,
            "5m",
            Durations.POSITIVE,
            LOW,
            "How long records may wait behind a case before an event says so, and how often it is repeated.")
        .define(
            HEADER_BYTES,
            INT,
            2048,
            between(1024, 1 << 20),
            LOW,
            "The most that Sidetrack's headers add to a record. Messages and the stack trace are cut to fit.");
  }

  private static void checkReplicationFactor(String name, Object value) {
    if (!(value instanceof Short replicas) || replicas == 0 || replicas < -1) {
      throw new ConfigException(name, value, "give at least 1, or -1 for the broker's default");
    }
  }

  private static ConfigDef.Validator oneOf(Enum<?>[] values) {
    return ConfigDef.CaseInsensitiveValidString.in(
        Arrays.stream(values).map(Object::toString).toArray(String[]::new));
  }
}
