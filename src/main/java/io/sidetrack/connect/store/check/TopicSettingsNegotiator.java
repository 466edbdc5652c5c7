package io.sidetrack.connect.store.check;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out which of a topic's settings the cluster allows. Hosted clusters refuse some settings
 * and cap others, and each words its refusal differently. So this class asks the cluster to
 * validate variants of the topic, which creates nothing.
 */
public final class TopicSettingsNegotiator {
  private static final Logger log = LoggerFactory.getLogger(TopicSettingsNegotiator.class);
  private static final String MAX_BYTES = "max.message.bytes";
  private static final String SLOW_COMPACTION =
      "Only closed segments are compacted, so the journal may grow larger, and tasks and tools may take longer to load it.";

  /** The settings that Sidetrack can do without, and what doing so costs. */
  private static final Map<String, String> COSTS =
      Map.of(
          "segment.bytes",
          SLOW_COMPACTION,
          "segment.ms",
          SLOW_COMPACTION,
          "min.compaction.lag.ms",
          "If a frozen worker or another program writes to the journal, compaction may keep that record before the partition's owner has overwritten it. A closed case could then reopen, or an open one be forgotten.",
          "retention.bytes",
          "The broker's default applies, and is checked like the setting of an existing topic.",
          MAX_BYTES,
          "A failed record that does not fit with Sidetrack's headers cannot be set aside, and holds its partition.");

  private final ClusterAdmin cluster;

  public TopicSettingsNegotiator(ClusterAdmin cluster) {
    this.cluster = cluster;
  }

  /** What it costs to go without a setting, or with a lower value, as whole sentences. */
  public static String costOf(String setting) {
    return requireNonNull(COSTS.get(setting));
  }

  /** Whether the cluster refused a topic's definition, as opposed to the client or the moment. */
  public static boolean isRefusal(ClusterException e) {
    return e.getCause() instanceof PolicyViolationException
        || e.getCause() instanceof InvalidConfigurationException
        || e.getCause() instanceof InvalidRequestException;
  }

  /** Adds to the cluster's reason for not creating a topic what the operator can do about it. */
  public ClusterException explainFailedCreation(NewTopic topic, ClusterException e) {
    String advice = e.advice();
    if (e.getCause() instanceof InvalidTopicException) {
      return new ClusterException(
          requireNonNull(e.getMessage()),
          "Choose another name with sidetrack.topic.prefix, sidetrack.dlq.topic or sidetrack.events.topic.",
          e.getCause());
    } else if (e.getCause() instanceof InvalidReplicationFactorException) {
      advice = "Lower sidetrack.topic.replication.factor, or bring the missing brokers back.";
    } else if (isRefusal(e)) {
      advice =
          "Choose a sidetrack.topic.retention, .replication.factor and .partitions that the cluster allows.";
    }
    return new ClusterException(
        requireNonNull(e.getMessage()),
        advice
            + " Or make the topic yourself: "
            + cluster.clients().errorTranslator().commands().createTopicCommand(topic),
        e.getCause());
  }

  /**
   * Returns the topic with as many of its settings as the cluster allows. Returns empty if the
   * cluster refuses even the essential settings, or will not answer this client.
   *
   * @param name the name to ask about, which no topic may have
   */
  public Optional<NewTopic> negotiate(NewTopic wanted, String name) {
    try {
      return Optional.ofNullable(allowedSettings(wanted, name))
          .map(allowed -> copy(wanted, wanted.name(), allowed));
    } catch (ClusterException e) {
      if (e.isTransient()) {
        throw e;
      }
      log.debug("Could not learn which settings {} may have: {}", wanted.name(), e.errorClass());
      return Optional.empty();
    }
  }

  /** Throws the cluster's reason if it would not create the topic even with the fewest settings. */
  public void requireCreatable(NewTopic topic) {
    cluster.validateNewTopic(copy(topic, topic.name(), essentialSettingsOf(topic)));
  }

  private static Map<String, String> essentialSettingsOf(NewTopic topic) {
    Map<String, String> settings = new TreeMap<>(topic.configs());
    settings.keySet().removeAll(COSTS.keySet());
    return settings;
  }

  private @Nullable Map<String, String> allowedSettings(NewTopic wanted, String name) {
    if (isAllowed(copy(wanted, name, wanted.configs()))) {
      return wanted.configs();
    }
    Map<String, String> allowed = essentialSettingsOf(wanted);
    if (!isAllowed(copy(wanted, name, allowed))) {
      return null;
    }
    BiPredicate<String, Object> addIfAllowed =
        (setting, value) -> {
          Map<String, String> tried = new TreeMap<>(allowed);
          tried.put(setting, value.toString());
          if (!isAllowed(copy(wanted, name, tried))) {
            return false;
          }
          allowed.putAll(tried);
          return true;
        };
    wanted
        .configs()
        .forEach(
            (setting, value) -> {
              if (COSTS.containsKey(setting)
                  && !addIfAllowed.test(setting, value)
                  && setting.equals(MAX_BYTES)) {
                addHighestLimit(Long.parseLong(value), addIfAllowed);
              }
            });
    return allowed;
  }

  /** If even Kafka's default is refused, the limit is left to the broker. */
  private static void addHighestLimit(long knownRefused, BiPredicate<String, Object> addIfAllowed) {
    long allowed = TopicLayout.DEFAULT_MAX_MESSAGE_BYTES;
    if (!addIfAllowed.test(MAX_BYTES, allowed)) {
      return;
    }
    for (long refused = knownRefused; refused - allowed > 1; ) {
      long middle = (allowed + refused) / 2;
      if (addIfAllowed.test(MAX_BYTES, middle)) {
        allowed = middle;
      } else {
        refused = middle;
      }
    }
  }

  private boolean isAllowed(NewTopic topic) {
    try {
      cluster.validateNewTopic(topic);
      return true;
    } catch (ClusterException e) {
      if (!isRefusal(e)) {
        throw e;
      }
      log.debug("The cluster would refuse topic {} with {}", topic.name(), topic.configs());
      return false;
    }
  }

  private static NewTopic copy(NewTopic topic, String name, Map<String, String> settings) {
    return new NewTopic(
            name,
            Optional.of(topic.numPartitions()),
            Optional.of(topic.replicationFactor()).filter(replicas -> replicas > 0))
        .configs(settings);
  }
}
