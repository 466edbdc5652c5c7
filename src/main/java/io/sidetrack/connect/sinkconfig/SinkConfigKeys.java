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
import io.sidetrack.connect.delivery.port.DeliveryMode;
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
  static final String MODE = DeliveryMode.KEY;
  static final String ALLOW_UNTESTED = "sidetrack.buffered.allow.untested";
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
  static final String LIFECYCLE_TIMEOUT = "sidetrack.lifecycle.timeout";
  static final String TOPIC_PREFIX = "sidetrack.topic.prefix";
  static final String PARTITIONS = "sidetrack.topic.partitions";
  static final String REPLICATION_FACTOR = "sidetrack.topic.replication.factor";
  static final String RETENTION = "sidetrack.topic.retention";
  static final String DLQ_TOPIC = "sidetrack.dlq.topic";
  static final String EVENTS_TOPIC = "sidetrack.events.topic";
  static final String CONCURRENCY = "sidetrack.concurrency";
  static final String WINDOW_RECORDS = "sidetrack.window.records";
  static final String WINDOW_BYTES = "sidetrack.window.bytes";
  static final String CASES_LIMIT = "sidetrack.cases.limit";
  static final String WAITING_INTERVAL = "sidetrack.waiting.interval";
  static final String HEADER_BYTES = "sidetrack.headers.max.bytes";

  static final String NEVER = "never";
  static final String UNLIMITED = "unlimited";

  /** Each of the sink's tasks has a thread and connections, so a slip of the finger is refused. */
  private static final int MAX_CONCURRENCY = 64;

  private SinkConfigKeys() {}

  static ConfigDef define() {
    ConfigDef keys = new ConfigDef();
    defineSinkKeys(keys);
    defineFailureKeys(keys);
    defineOutageKeys(keys);
    defineTopicKeys(keys);
    defineLimitKeys(keys);
    return keys;
  }

  /** Like {@link #define}, with the condition and verdict keys of each of these rules. */
  static ConfigDef defineWithRules(List<String> rules) {
    ConfigDef keys = define();
    for (String rule : rules.stream().distinct().toList()) {
      keys.define(
              ruleConditionKey(rule),
              STRING,
              NO_DEFAULT_VALUE,
              ConditionSettings.VALIDATOR,
              MEDIUM,
              "The CEL condition under which the rule applies to a failure.")
          .define(
              ruleVerdictKey(rule),
              STRING,
              NO_DEFAULT_VALUE,
              oneOf(Verdict.values()),
              MEDIUM,
              "The verdict for a failure that the rule applies to.");
    }
    return keys;
  }

  static String ruleConditionKey(String rule) {
    return RULES + '.' + rule + ".when";
  }

  static String ruleVerdictKey(String rule) {
    return RULES + '.' + rule + ".verdict";
  }

  private static void defineSinkKeys(ConfigDef keys) {
    keys.define(
            MODE,
            STRING,
            "confirmed",
            oneOf(DeliveryMode.values()),
            HIGH,
            "`confirmed` has the sink confirm each batch before the next. `buffered` is for a sink that keeps its own offsets, such as Iceberg's. It needs `sidetrack.ordering=none`, and `<prefix>-replay` in the connector's subscription. `sidetrack wrap` chooses the mode, and sets both.")
        .define(
            ALLOW_UNTESTED,
            BOOLEAN,
            false,
            LOW,
            "Whether the `buffered` mode accepts a sink that has not been run under Sidetrack, and has only been modelled from its source.")
        .define(
            DELEGATE_CLASS,
            STRING,
            NO_DEFAULT_VALUE,
            new ConfigDef.NonEmptyString(),
            HIGH,
            "The class or alias of the sink connector to wrap. Put the prefix `delegate.` before each of the sink's own settings, and before its `transforms` and `predicates`.")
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
            "The brokers of the cluster that holds the source topics, as host:port pairs. Give any other Kafka client setting, security included, with the prefix `sidetrack.kafka.`.");
  }

  private static void defineFailureKeys(ConfigDef keys) {
    keys.define(
            ORDERING,
            STRING,
            Ordering.KEY.toString(),
            oneOf(Ordering.values()),
            HIGH,
            "What happens to a record while an earlier record with the same key is set aside. `key`: it waits until the earlier record is delivered or is in the DLQ. `strict`: it also waits while the earlier record is in the DLQ. `latest`: it is delivered, and the earlier record is closed as superseded. `none`: it is delivered, and order is not kept. The `buffered` mode needs `none`.")
        .define(
            IN_PLACE,
            STRING,
            null,
            ConditionSettings.VALIDATOR,
            LOW,
            "A CEL condition that matches records which affect more than their own key, such as a truncate. Such a record keeps its place in its partition: it waits for the open cases before it, and no later record is delivered ahead of it. The condition sees the record before any transform. If unset, it matches a Debezium truncate event, which has a null key and a value whose `op` is `t`. Set it to `false` to match no record. The `buffered` mode refuses any other condition.")
        .define(
            FLOOD,
            STRING,
            FloodAction.DEAD_LETTER.toString(),
            oneOf(FloodAction.values()),
            MEDIUM,
            "What happens when the sink has refused 100 records in a row as bad data, and also refuses the later records that are tried as probes. `dead-letter` goes on sending the refused records to the DLQ. `hold` treats this as an outage, and stops delivering the topic until the sink accepts records again.")
        .define(
            RETRY_DELAYS,
            LIST,
            "10s,1m,10m",
            RetryDelaysParser.VALIDATOR,
            HIGH,
            "The delay before each retry. Each entry has its own retry topic. `30s*5` means five retries, 30 seconds apart, from one topic. Leave it empty for no retries.")
        .define(
            BLOCKING_ATTEMPTS,
            INT,
            0,
            atLeast(0),
            LOW,
            "How many times a record with a `retry` verdict is retried before it goes to a retry topic. These retries block the other records of its topic. The `buffered` mode needs 0.")
        .define(
            BLOCKING_BACKOFF,
            STRING,
            "1s",
            Durations.ANY,
            LOW,
            "The delay before each blocking retry.")
        .define(
            RULES,
            LIST,
            "",
            MEDIUM,
            "The names of your own verdict rules. They are tried in this order, before the built-in rules. Each needs `sidetrack.rules.<name>.when`, a CEL condition, and `sidetrack.rules.<name>.verdict`: `dead-letter`, `retry`, `hold`, `fail` or `drop`.")
        .define(
            INCLUDE_VALUES,
            BOOLEAN,
            true,
            MEDIUM,
            "Whether the headers of failed records and Sidetrack's log lines include the messages of exceptions, which often quote row values. Events never include them.");
  }

  private static void defineOutageKeys(ConfigDef keys) {
    keys.define(
            OUTAGE_TIMEOUT,
            STRING,
            NEVER,
            Durations.positiveOr(NEVER),
            MEDIUM,
            "How long the task may wait for an outage to end (a hold) before the task fails.")
        .define(
            HOLD_BACKOFF,
            STRING,
            "500ms",
            Durations.POSITIVE,
            LOW,
            "The delay before the first new attempt during an outage. It doubles with each failure, with jitter.")
        .define(
            HOLD_BACKOFF_MAX,
            STRING,
            "10s",
            Durations.POSITIVE,
            LOW,
            "The longest delay between attempts during an outage.")
        .define(
            CONFIRM_TIMEOUT,
            STRING,
            "10s",
            Durations.POSITIVE,
            LOW,
            "How long the sink's task may take to start, or to confirm records in `preCommit` after `put` has returned. A longer wait counts as an outage.")
        .define(
            LIFECYCLE_TIMEOUT,
            STRING,
            "45s",
            Durations.POSITIVE,
            LOW,
            "How long the sink's `start`, `open` or `stop` may take before it is interrupted and a fresh task takes over. After each call that misses it, the next call of that method gets twice as long, up to eight times this value. `put`, `preCommit` and `close` have no deadline, because they may still write.");
  }

  private static void defineTopicKeys(ConfigDef keys) {
    keys.define(
            TOPIC_PREFIX,
            STRING,
            null,
            MEDIUM,
            "The prefix of the topics `<prefix>-retry-N`, `<prefix>-dlq`, `<prefix>-journal`, `<prefix>-events` and, in the `buffered` mode, `<prefix>-replay`. If unset, it is the connector's name.")
        .define(
            DLQ_TOPIC,
            STRING,
            null,
            MEDIUM,
            "The name of the DLQ topic. In it, `${topic}` stands for the source topic's name. If unset, it is `<prefix>-dlq`. A topic that holds another tool's dead letters is used only if it is named here.")
        .define(
            EVENTS_TOPIC,
            STRING,
            null,
            LOW,
            "The name of the events topic, which several connectors may share. If unset, it is `<prefix>-events`.")
        .define(
            PARTITIONS,
            INT,
            1,
            atLeast(1),
            LOW,
            "The number of partitions of the journal, the retry topics and the DLQ. It cannot be changed after the connector's first start.")
        .define(
            REPLICATION_FACTOR,
            SHORT,
            (short) -1,
            ConfigDef.LambdaValidator.with(
                SinkConfigKeys::checkReplicationFactor, () -> "-1, or at least 1"),
            MEDIUM,
            "The replication factor of the topics that Sidetrack creates, or -1 for the broker's default.")
        .define(
            RETENTION,
            STRING,
            UNLIMITED,
            Durations.positiveOr(UNLIMITED),
            MEDIUM,
            "How long the retry topics, the DLQ and the events topic keep a record. If retention deletes the record of an open case, that record is lost, and the case closes as `expired`.");
  }

  private static void defineLimitKeys(ConfigDef keys) {
    keys.define(
            CONCURRENCY,
            INT,
            1,
            ConfigDef.Range.between(1, MAX_CONCURRENCY),
            MEDIUM,
            "How many of the sink's tasks each task runs side by side. Each key goes to one of them, so records keep their order only within a key, and each of them has its own connections. It suits a sink that spends its time waiting for its target.")
        .define(
            WINDOW_RECORDS,
            INT,
            5000,
            atLeast(1),
            LOW,
            "The most records in one batch, which is one call of the sink's `put`. With a `sidetrack.concurrency` above 1, it is how many records a task buffers, and its batches share half of that.")
        .define(
            WINDOW_BYTES,
            LONG,
            16L << 20,
            atLeast(1),
            LOW,
            "The size in bytes at which a batch is full, and takes no more records. With a `sidetrack.concurrency` above 1, it is how many bytes a task buffers, and its batches share half of that.")
        .define(
            CASES_LIMIT,
            INT,
            1_000_000,
            atLeast(1),
            LOW,
            "The most open cases in one task. At the limit, the oldest dead cases are closed as `archived`, and their records stay in the DLQ. If none can be archived, the task pauses its source topics.")
        .define(
            WAITING_INTERVAL,
            STRING,
            "5m",
            Durations.POSITIVE,
            LOW,
            "How long records may wait behind an earlier case of their key before an event reports it. The event is repeated at the same interval.")
        .define(
            HEADER_BYTES,
            INT,
            2048,
            between(1024, 1 << 20),
            LOW,
            "The most bytes that Sidetrack's headers add to a record. Error messages and the stack trace are cut to fit.");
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
