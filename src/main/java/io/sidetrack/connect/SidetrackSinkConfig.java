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

  private static final Duration SLICE = Duration.ofMillis(500);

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
    return SinkKeys.defineWith(Listing.split(config.get(SinkKeys.RULES)));
  }

  public String name() {
    return text("name", "");
  }

  /** The consumer group that the worker runs the connector in. */
  public String group() {
    return text("consumer.override.group.id", "connect-" + name());
  }

  /** The subscription, or empty if it is {@link #topicsRegex}. */
  List<String> topics() {
    return Listing.split(config.get(SinkTask.TOPICS_CONFIG));
  }

  @Nullable String topicsRegex() {
    String regex = text(SinkTask.TOPICS_REGEX_CONFIG, "");
    return regex.isEmpty() ? null : regex;
  }

  public Layout layout() {
    String prefix = text(SinkKeys.TOPIC_PREFIX, name());
    Layout defaults = Layout.of(prefix, chain().topics());
    return new Layout(
        prefix,
        defaults.retryTopics(),
        text(SinkKeys.DLQ_TOPIC, defaults.dlqTopic()),
        text(SinkKeys.EVENTS_TOPIC, defaults.eventsTopic()),
        getInt(SinkKeys.PARTITIONS),
        getShort(SinkKeys.REPLICATION_FACTOR),
        Durations.parseOr(SinkKeys.UNLIMITED, getString(SinkKeys.RETENTION)));
  }

  /** The most that our headers add to a record. */
  public int headerBytes() {
    return getInt(SinkKeys.HEADER_BYTES);
  }

  public DeliveryConfig policy(int task) {
    return new DeliveryConfig(
        name(),
        task,
        ordering(),
        chain(),
        getInt(SinkKeys.BLOCKING_ATTEMPTS),
        duration(SinkKeys.BLOCKING_BACKOFF),
        duration(SinkKeys.HOLD_BACKOFF),
        duration(SinkKeys.HOLD_BACKOFF_MAX),
        Durations.parseOr(SinkKeys.NEVER, getString(SinkKeys.OUTAGE_TIMEOUT)),
        duration(SinkKeys.CONFIRM_TIMEOUT),
        getInt(SinkKeys.WINDOW_RECORDS),
        getLong(SinkKeys.WINDOW_BYTES),
        SLICE,
        getInt(SinkKeys.CASES_LIMIT),
        duration(SinkKeys.WAITING_INTERVAL),
        FloodAction.valueOf(constant(SinkKeys.FLOOD)),
        ProbeLimits.STANDARD);
  }

  public StoreSettings storeSettings(int task) {
    return new StoreSettings(
        name(),
        task,
        group(),
        topics(),
        topicsRegex(),
        ordering().toString(),
        delegate().formats(),
        originalsWithPrefix(SinkKeys.KAFKA),
        layout(),
        headerBytes());
  }

  public DelegateSettings delegateSettings() {
    return new DelegateSettings(
        delegate(),
        rules(),
        getBoolean(SinkKeys.INCLUDE_VALUES),
        duration(SinkKeys.CONFIRM_TIMEOUT),
        inPlace());
  }

  /** Mistakes that do not stop the connector, such as a misspelt field in a rule. */
  public List<String> warnings() {
    return rules().stream().flatMap(rule -> rule.warnings().stream()).toList();
  }

  DelegateConfig delegate() {
    return new DelegateConfig(config);
  }

  private InPlaceCondition inPlace() {
    String condition = getString(SinkKeys.IN_PLACE);
    if (ordering() == Ordering.NONE) {
      return InPlaceCondition.NONE;
    }
    return condition == null
        ? InPlaceCondition.DEBEZIUM_TRUNCATE
        : InPlaceCondition.of(Conditions.compile(SinkKeys.IN_PLACE, condition));
  }

  private List<UserRule> rules() {
    return Listing.split(config.get(SinkKeys.RULES)).stream().map(this::rule).toList();
  }

  private UserRule rule(String name) {
    String when = SinkKeys.when(name);
    return new UserRule(
        name,
        Conditions.compile(when, getString(when)),
        Verdict.valueOf(constant(SinkKeys.verdict(name))));
  }

  private Ordering ordering() {
    return Ordering.valueOf(constant(SinkKeys.ORDERING));
  }

  private RetryChain chain() {
    return RetryDelays.parse(requireNonNullElse(getList(SinkKeys.RETRY_DELAYS), List.of()));
  }

  private String constant(String key) {
    return getString(key).toUpperCase(Locale.ROOT).replace('-', '_');
  }

  private Duration duration(String key) {
    return Durations.parse(getString(key));
  }

  private String text(String key, String otherwise) {
    String value = config.get(key);
    return value == null || value.isBlank() ? otherwise : value.strip();
  }
}
