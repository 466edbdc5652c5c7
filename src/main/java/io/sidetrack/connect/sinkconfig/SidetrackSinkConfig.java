package io.sidetrack.connect.sinkconfig;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.config.Durations;
import io.sidetrack.connect.delegate.DelegateConfig;
import io.sidetrack.connect.delegate.DelegateSinkSettings;
import io.sidetrack.connect.delegate.InPlaceCondition;
import io.sidetrack.connect.delegate.TaskConfigs;
import io.sidetrack.connect.delivery.port.DeliveryConfig;
import io.sidetrack.connect.delivery.port.DeliveryMode;
import io.sidetrack.connect.delivery.port.FloodAction;
import io.sidetrack.connect.delivery.port.ProbeLimits;
import io.sidetrack.connect.delivery.port.RetryChain;
import io.sidetrack.connect.expression.ConditionSettings;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.profile.BufferedProfile;
import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnwrappedConfig;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.layout.TopicRole;
import io.sidetrack.connect.store.task.StoreSettings;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.classifier.UserRule;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/**
 * Parses a wrapped connector's config, and builds the settings for each part of a task. It loads no
 * plugin and contacts no broker, so the CLI can use it too.
 */
public final class SidetrackSinkConfig extends AbstractConfig {
  public static final ConfigDef CONFIG_DEF = SinkConfigKeys.define();

  private static final Duration WORK_TIME_PER_PUT = Duration.ofMillis(500);

  private static final List<String> UNUSED_IN_BUFFERED_MODE =
      List.of(
          SinkConfigKeys.BLOCKING_BACKOFF,
          SinkConfigKeys.CONFIRM_TIMEOUT,
          SinkConfigKeys.LIFECYCLE_TIMEOUT,
          SinkConfigKeys.WAITING_INTERVAL);

  private final Map<String, String> config;

  /**
   * Throws a {@code ConfigException} for the first setting that is wrong. Connect does not validate
   * a stored config, so the checks of the concurrency and the buffered mode are made here too. A
   * sink that the confirmed mode should not run gets only a warning, because an earlier release may
   * have run it.
   */
  public SidetrackSinkConfig(Map<String, String> config) {
    this(config, true);
  }

  private SidetrackSinkConfig(Map<String, String> config, boolean checksMode) {
    super(definitionFor(config), config, false);
    this.config = new HashMap<>(config);
    throwFirst(UnknownKeyFinder.find(TaskConfigs.userWrittenKeys(config), values().keySet()));
    if (checksMode) {
      throwFirst(ConcurrencyCheck.findMistakes(config));
    }
    if (checksMode && mode() == DeliveryMode.BUFFERED) {
      throwFirst(ModeCheck.findMistakes(config));
    }
  }

  /**
   * Parses a config even if it does not suit its mode, for a tool that must find the connector's
   * topics all the same.
   */
  public static SidetrackSinkConfig withoutModeCheck(Map<String, String> config) {
    return new SidetrackSinkConfig(config, false);
  }

  private static void throwFirst(Map<String, String> adviceByKey) {
    adviceByKey.forEach(
        (key, advice) -> {
          throw new ConfigException(key + ": " + advice);
        });
  }

  /** {@link #CONFIG_DEF}, with the keys of each rule that this config lists. */
  static ConfigDef definitionFor(Map<String, String> config) {
    return SinkConfigKeys.defineWithRules(CommaLists.split(config.get(SinkConfigKeys.RULES)));
  }

  public String name() {
    return rawValueOrDefault("name", "");
  }

  /** The consumer group that the worker runs the connector in. */
  public String consumerGroup() {
    return rawValueOrDefault("consumer.override.group.id", "connect-" + name());
  }

  /** The subscribed topics. The list is empty if the connector uses {@link #topicsRegex}. */
  List<String> topics() {
    return CommaLists.split(config.get(SinkTask.TOPICS_CONFIG));
  }

  @Nullable String topicsRegex() {
    String regex = rawValueOrDefault(SinkTask.TOPICS_REGEX_CONFIG, "");
    return regex.isEmpty() ? null : regex;
  }

  public DeliveryMode mode() {
    return DeliveryMode.valueOf(getEnumName(SinkConfigKeys.MODE));
  }

  /** How the sink is run in the buffered mode. It is empty in the confirmed mode. */
  public Optional<BufferedProfile> bufferedProfile() {
    UnwrappedConfig sinkConfig = new UnwrappedConfig(delegateConfig().unwrappedConfig());
    return mode() == DeliveryMode.BUFFERED
        ? SinkProfiles.forConfig(sinkConfig).buffered(sinkConfig)
        : Optional.empty();
  }

  public TopicLayout topicLayout() {
    String prefix = rawValueOrDefault(SinkConfigKeys.TOPIC_PREFIX, name());
    TopicLayout defaults = TopicLayout.of(prefix, retryChain().topicCount());
    return new TopicLayout(
        prefix,
        defaults.retryTopicCount(),
        rawValueOrDefault(SinkConfigKeys.DLQ_TOPIC, defaults.dlqTopic()),
        rawValueOrDefault(SinkConfigKeys.EVENTS_TOPIC, defaults.eventsTopic()),
        getInt(SinkConfigKeys.PARTITIONS),
        getShort(SinkConfigKeys.REPLICATION_FACTOR),
        Durations.parseOptional(SinkConfigKeys.UNLIMITED, getString(SinkConfigKeys.RETENTION)),
        mode() == DeliveryMode.BUFFERED);
  }

  /** The most bytes that Sidetrack's headers may add to a record. */
  public int maxHeaderBytes() {
    return getInt(SinkConfigKeys.HEADER_BYTES);
  }

  public int concurrency() {
    return getInt(SinkConfigKeys.CONCURRENCY);
  }

  public DeliveryConfig deliveryConfig(int taskId) {
    return new DeliveryConfig(
        name(),
        taskId,
        ordering(),
        retryChain(),
        getInt(SinkConfigKeys.BLOCKING_ATTEMPTS),
        getDuration(SinkConfigKeys.BLOCKING_BACKOFF),
        getDuration(SinkConfigKeys.HOLD_BACKOFF),
        getDuration(SinkConfigKeys.HOLD_BACKOFF_MAX),
        Durations.parseOptional(SinkConfigKeys.NEVER, getString(SinkConfigKeys.OUTAGE_TIMEOUT)),
        getDuration(SinkConfigKeys.CONFIRM_TIMEOUT),
        getInt(SinkConfigKeys.WINDOW_RECORDS),
        getLong(SinkConfigKeys.WINDOW_BYTES),
        WORK_TIME_PER_PUT,
        getInt(SinkConfigKeys.CASES_LIMIT),
        getDuration(SinkConfigKeys.WAITING_INTERVAL),
        FloodAction.valueOf(getEnumName(SinkConfigKeys.FLOOD)),
        ProbeLimits.STANDARD);
  }

  public StoreSettings storeSettings(int taskId) {
    return new StoreSettings(
        name(),
        taskId,
        consumerGroup(),
        topics(),
        topicsRegex(),
        ordering().toString(),
        delegateConfig().converterSettingsWithoutSecrets(),
        originalsWithPrefix(SinkConfigKeys.KAFKA_CLIENT_PREFIX),
        topicLayout(),
        maxHeaderBytes(),
        Stream.of(TopicRole.DLQ, TopicRole.EVENTS)
            .filter(role -> !rawValueOrDefault(role.nameSetting(), "").isEmpty())
            .collect(Collectors.toSet()));
  }

  public DelegateSinkSettings delegateSettings() {
    return new DelegateSinkSettings(
        delegateConfig(),
        userRules(),
        getBoolean(SinkConfigKeys.INCLUDE_VALUES),
        getDuration(SinkConfigKeys.CONFIRM_TIMEOUT),
        getDuration(SinkConfigKeys.LIFECYCLE_TIMEOUT),
        inPlaceCondition());
  }

  /** Mistakes that do not stop the connector, such as a misspelt field in a rule. */
  public List<String> warnings() {
    Stream<String> unused =
        UNUSED_IN_BUFFERED_MODE.stream()
            .filter(key -> mode() == DeliveryMode.BUFFERED && config.containsKey(key))
            .map(key -> key + " has no effect under sidetrack.mode=buffered. Remove it.");
    return Stream.concat(userRules().stream().flatMap(rule -> rule.warnings().stream()), unused)
        .toList();
  }

  public DelegateConfig delegateConfig() {
    return new DelegateConfig(config);
  }

  private InPlaceCondition inPlaceCondition() {
    String condition = getString(SinkConfigKeys.IN_PLACE);
    if (ordering() == Ordering.NONE) {
      return InPlaceCondition.NONE;
    }
    return condition == null
        ? InPlaceCondition.DEBEZIUM_TRUNCATE
        : InPlaceCondition.of(ConditionSettings.compile(SinkConfigKeys.IN_PLACE, condition));
  }

  private List<UserRule> userRules() {
    return CommaLists.split(config.get(SinkConfigKeys.RULES)).stream()
        .map(this::parseUserRule)
        .toList();
  }

  private UserRule parseUserRule(String name) {
    String conditionKey = SinkConfigKeys.ruleConditionKey(name);
    return new UserRule(
        name,
        ConditionSettings.compile(conditionKey, getString(conditionKey)),
        Verdict.valueOf(getEnumName(SinkConfigKeys.ruleVerdictKey(name))));
  }

  private Ordering ordering() {
    return Ordering.valueOf(getEnumName(SinkConfigKeys.ORDERING));
  }

  private RetryChain retryChain() {
    return RetryDelaysParser.parse(
        requireNonNullElse(getList(SinkConfigKeys.RETRY_DELAYS), List.of()));
  }

  /** The value as the name of an enum constant: {@code dead-letter} becomes {@code DEAD_LETTER}. */
  private String getEnumName(String key) {
    return getString(key).toUpperCase(Locale.ROOT).replace('-', '_');
  }

  private Duration getDuration(String key) {
    return Durations.parse(getString(key));
  }

  private String rawValueOrDefault(String key, String defaultValue) {
    String value = config.get(key);
    return value == null || value.isBlank() ? defaultValue : value.strip();
  }
}
