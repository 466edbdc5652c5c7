package io.sidetrack.connect;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.config.Durations;
import io.sidetrack.connect.delegate.DelegateConfig;
import io.sidetrack.connect.delegate.DelegateSettings;
import io.sidetrack.connect.delegate.InPlaceCondition;
import io.sidetrack.connect.delegate.TaskConfigs;
import io.sidetrack.connect.delivery.port.DeliveryConfig;
import io.sidetrack.connect.delivery.port.FloodAction;
import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.delivery.port.ProbeLimits;
import io.sidetrack.connect.delivery.port.RetryChain;
import io.sidetrack.connect.expression.Conditions;
import io.sidetrack.connect.store.Layout;
import io.sidetrack.connect.store.StoreSettings;
import io.sidetrack.connect.text.Listing;
import io.sidetrack.connect.verdict.UserRule;
import io.sidetrack.connect.verdict.Verdict;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/** A wrapped connector's config, parsed. It loads no plugin and asks no broker. */
public final class SidetrackSinkConfig extends AbstractConfig {
  public static final ConfigDef CONFIG_DEF = SinkKeys.define();

  private static final Duration WORK_TIME_PER_PUT = Duration.ofMillis(500);

  private final Map<String, String> config;

  /** Throws a {@code ConfigException} for the first setting that is wrong. */
  public SidetrackSinkConfig(Map<String, String> config) {
    super(definitionFor(config), config, false);
    this.config = new HashMap<>(config);
    UnknownKeys.find(TaskConfigs.connectorKeys(config), values().keySet())
        .forEach(
            (key, advice) -> {
              throw new ConfigException(key + ": " + advice);
            });
  }

  /** {@link #CONFIG_DEF}, and the keys of this config's rules. */
  static ConfigDef definitionFor(Map<String, String> config) {
    return SinkKeys.defineWithRules(Listing.split(config.get(SinkKeys.RULES)));
  }

  public String name() {
    return rawValueOrDefault("name", "");
  }

  /** The consumer group that the worker runs the connector in. */
  public String consumerGroup() {
    return rawValueOrDefault("consumer.override.group.id", "connect-" + name());
  }

  /** The subscription, or empty if it is {@link #topicsRegex}. */
  List<String> topics() {
    return Listing.split(config.get(SinkTask.TOPICS_CONFIG));
  }

  @Nullable String topicsRegex() {
    String regex = rawValueOrDefault(SinkTask.TOPICS_REGEX_CONFIG, "");
    return regex.isEmpty() ? null : regex;
  }

  public Layout topicLayout() {
    String prefix = rawValueOrDefault(SinkKeys.TOPIC_PREFIX, name());
    Layout defaults = Layout.of(prefix, retryChain().topics());
    return new Layout(
        prefix,
        defaults.retryTopicCount(),
        rawValueOrDefault(SinkKeys.DLQ_TOPIC, defaults.dlqTopic()),
        rawValueOrDefault(SinkKeys.EVENTS_TOPIC, defaults.eventsTopic()),
        getInt(SinkKeys.PARTITIONS),
        getShort(SinkKeys.REPLICATION_FACTOR),
        Durations.parseOptional(SinkKeys.UNLIMITED, getString(SinkKeys.RETENTION)));
  }

  /** The most that our headers add to a record. */
  public int maxHeaderBytes() {
    return getInt(SinkKeys.HEADER_BYTES);
  }

  public DeliveryConfig deliveryConfig(int task) {
    return new DeliveryConfig(
        name(),
        task,
        ordering(),
        retryChain(),
        getInt(SinkKeys.BLOCKING_ATTEMPTS),
        getDuration(SinkKeys.BLOCKING_BACKOFF),
        getDuration(SinkKeys.HOLD_BACKOFF),
        getDuration(SinkKeys.HOLD_BACKOFF_MAX),
        Durations.parseOptional(SinkKeys.NEVER, getString(SinkKeys.OUTAGE_TIMEOUT)),
        getDuration(SinkKeys.CONFIRM_TIMEOUT),
        getInt(SinkKeys.WINDOW_RECORDS),
        getLong(SinkKeys.WINDOW_BYTES),
        WORK_TIME_PER_PUT,
        getInt(SinkKeys.CASES_LIMIT),
        getDuration(SinkKeys.WAITING_INTERVAL),
        FloodAction.valueOf(getEnumName(SinkKeys.FLOOD)),
        ProbeLimits.STANDARD);
  }

  public StoreSettings storeSettings(int task) {
    return new StoreSettings(
        name(),
        task,
        consumerGroup(),
        topics(),
        topicsRegex(),
        ordering().toString(),
        delegateConfig().converterSettingsWithoutSecrets(),
        originalsWithPrefix(SinkKeys.KAFKA_CLIENT_PREFIX),
        topicLayout(),
        maxHeaderBytes());
  }

  public DelegateSettings delegateSettings() {
    return new DelegateSettings(
        delegateConfig(),
        userRules(),
        getBoolean(SinkKeys.INCLUDE_VALUES),
        getDuration(SinkKeys.CONFIRM_TIMEOUT),
        inPlaceCondition());
  }

  /** Mistakes that do not stop the connector, such as a misspelt field in a rule. */
  public List<String> warnings() {
    return userRules().stream().flatMap(rule -> rule.warnings().stream()).toList();
  }

  DelegateConfig delegateConfig() {
    return new DelegateConfig(config);
  }

  private InPlaceCondition inPlaceCondition() {
    String condition = getString(SinkKeys.IN_PLACE);
    if (ordering() == Ordering.NONE) {
      return InPlaceCondition.NONE;
    }
    return condition == null
        ? InPlaceCondition.DEBEZIUM_TRUNCATE
        : InPlaceCondition.of(Conditions.compile(SinkKeys.IN_PLACE, condition));
  }

  private List<UserRule> userRules() {
    return Listing.split(config.get(SinkKeys.RULES)).stream().map(this::parseUserRule).toList();
  }

  private UserRule parseUserRule(String name) {
    String when = SinkKeys.ruleConditionKey(name);
    return new UserRule(
        name,
        Conditions.compile(when, getString(when)),
        Verdict.valueOf(getEnumName(SinkKeys.ruleVerdictKey(name))));
  }

  private Ordering ordering() {
    return Ordering.valueOf(getEnumName(SinkKeys.ORDERING));
  }

  private RetryChain retryChain() {
    return RetryDelays.parse(requireNonNullElse(getList(SinkKeys.RETRY_DELAYS), List.of()));
  }

  private String getEnumName(String key) {
    return getString(key).toUpperCase(Locale.ROOT).replace('-', '_');
  }

  private Duration getDuration(String key) {
    return Durations.parse(getString(key));
  }

  private String rawValueOrDefault(String key, String otherwise) {
    String value = config.get(key);
    return value == null || value.isBlank() ? otherwise : value.strip();
  }
}
