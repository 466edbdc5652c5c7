package io.sidetrack.connect.store.check;

import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.layout.TopicRole;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.clients.admin.NewTopic;
import org.jspecify.annotations.Nullable;

/**
 * The partitions and settings that one of Sidetrack's topics must have.
 *
 * @param topic the topic as Sidetrack would create it
 * @param minPartitions the lowest acceptable partition count
 * @param minMessageBytes the lowest acceptable {@code max.message.bytes}
 */
public record TopicRequirement(
    TopicRole role, NewTopic topic, int minPartitions, long minMessageBytes) {

  /**
   * Returns the requirements of all the topics that these source topics need.
   *
   * @param sourceBytes the largest {@code max.message.bytes} of the source topics. The replay
   *     topic's must not count, because it is derived from this number.
   * @param headerBytes the size limit for the headers that Sidetrack adds to a record
   */
  public static List<TopicRequirement> forLayout(
      TopicLayout layout, List<String> sources, int sourceBytes, int headerBytes) {
    List<TopicRequirement> all = new ArrayList<>(List.of(forJournal(layout)));
    for (String name : layout.retryTopicNames()) {
      all.add(forRetryOrDlq(TopicRole.RETRY, layout, name, sourceBytes, headerBytes));
    }
    for (String name : layout.dlqTopicsOf(sources)) {
      all.add(forRetryOrDlq(TopicRole.DLQ, layout, name, sourceBytes, headerBytes));
    }
    if (layout.hasReplayTopic()) {
      all.add(
          forRetryOrDlq(TopicRole.REPLAY, layout, layout.replayTopic(), sourceBytes, headerBytes));
    }
    all.add(forEvents(layout));
    return all;
  }

  /** Returns the requirements for source topics that have Kafka's default size limit. */
  public static List<TopicRequirement> forLayout(TopicLayout layout, List<String> sources) {
    return forLayout(
        layout,
        sources,
        TopicLayout.DEFAULT_MAX_MESSAGE_BYTES,
        FailedRecordSerde.DEFAULT_HEADER_BYTES);
  }

  public static TopicRequirement forJournal(TopicLayout layout) {
    return new TopicRequirement(
        TopicRole.JOURNAL,
        layout.newJournalTopic(),
        layout.partitions(),
        KafkaClientFactory.BATCH_BYTES);
  }

  /**
   * Only {@code retry-1} and the replay topic must have all of the layout's partitions, because the
   * partition of a request or a copy is computed from the partition count that the journal stores.
   * The other topics need only one partition, because the journal stores each failed record's
   * address, so the record can be in any partition.
   */
  private static TopicRequirement forRetryOrDlq(
      TopicRole role, TopicLayout layout, String name, int sourceBytes, int headerBytes) {
    long bytes =
        Math.min(
            Integer.MAX_VALUE,
            Math.max(KafkaClientFactory.BATCH_BYTES, (long) sourceBytes + headerBytes));
    int partitions =
        name.equals(layout.retryTopic(1)) || role == TopicRole.REPLAY ? layout.partitions() : 1;
    return new TopicRequirement(
        role, layout.newRetryOrDlqTopic(name, sourceBytes, headerBytes), partitions, bytes);
  }

  /**
   * Any settings suit an events topic, because connectors may share it and no source record depends
   * on it.
   */
  public static TopicRequirement forEvents(TopicLayout layout) {
    return new TopicRequirement(TopicRole.EVENTS, layout.newEventsTopic(), 1, 0);
  }

  /** Returns the requirement for a retry topic, DLQ or events topic of any name. */
  public static TopicRequirement forTopic(TopicRole role, TopicLayout layout, String name) {
    return role == TopicRole.EVENTS
        ? forEvents(layout.withEventsTopic(name))
        : forRetryOrDlq(
            role,
            layout,
            name,
            TopicLayout.DEFAULT_MAX_MESSAGE_BYTES,
            FailedRecordSerde.DEFAULT_HEADER_BYTES);
  }

  /** Returns the {@code retention.ms} in a topic's settings, or null if it is unlimited. */
  public static @Nullable Duration retentionOf(Config config) {
    long millis = longSetting(config, "retention.ms", -1);
    return millis < 0 ? null : Duration.ofMillis(millis);
  }

  /** Returns the {@code max.message.bytes} in a source topic's settings. */
  public static int maxMessageBytesOf(Config source) {
    return (int) longSetting(source, "max.message.bytes", TopicLayout.DEFAULT_MAX_MESSAGE_BYTES);
  }

  public String name() {
    return topic.name();
  }

  /** Returns whichever of two requirements for one topic asks for the higher size limit. */
  public TopicRequirement stricter(TopicRequirement other) {
    return minMessageBytes > other.minMessageBytes ? this : other;
  }

  TopicRequirement withMessageBytesOfAtMost(long bytes) {
    return new TopicRequirement(role, topic, minPartitions, Math.min(minMessageBytes, bytes));
  }

  /**
   * Whether a topic has exactly the settings that Sidetrack would create it with. A retention that
   * the topic merely inherits from the broker does not count, since every topic has that.
   */
  boolean isDefinitionOf(Config config) {
    return topic.configs().entrySet().stream()
        .allMatch(
            wanted -> {
              ConfigEntry actual = config.get(wanted.getKey());
              return actual != null
                  && wanted.getValue().equals(actual.value())
                  && (!wanted.getKey().equals("retention.ms")
                      || actual.source() == ConfigSource.DYNAMIC_TOPIC_CONFIG
                      || actual.source() == ConfigSource.UNKNOWN);
            });
  }

  /**
   * Returns a map from the name of each unacceptable setting to an explanation. The explanation is
   * worded to follow the topic's name in a sentence, as in "is compacted".
   */
  Map<String, String> findViolations(Config config) {
    Map<String, String> violations = new TreeMap<>();
    String policy = stringSetting(config, "cleanup.policy", desiredValue("cleanup.policy"));
    if (role == TopicRole.JOURNAL) {
      if (policy.contains("delete") || !policy.contains("compact")) {
        violations.put(
            "cleanup.policy",
            "must be compacted and never expire, but has cleanup.policy=" + policy);
      }
      if (longSetting(config, "min.compaction.lag.ms", TopicLayout.DAY_MS) < TopicLayout.DAY_MS) {
        violations.put("min.compaction.lag.ms", "has a min.compaction.lag.ms of less than a day");
      }
    } else {
      if (policy.contains("compact")) {
        violations.put(
            "cleanup.policy",
            "is compacted, so Kafka would delete failed records that share a key");
      }
      addRetentionViolations(config, violations);
    }
    long limit = longSetting(config, "max.message.bytes", minMessageBytes);
    if (limit < minMessageBytes) {
      violations.put(
          "max.message.bytes",
          "has max.message.bytes="
              + limit
              + ", and needs "
              + minMessageBytes
              + (role != TopicRole.JOURNAL
                  ? " for the source's largest record and Sidetrack's headers"
                  : ""));
    }
    return violations;
  }

  /** Whether a connector can run with this violation, if the cluster may allow nothing better. */
  static boolean isTolerable(String setting, Config config) {
    return setting.equals("min.compaction.lag.ms")
        || (setting.equals("max.message.bytes")
            && longSetting(config, setting, 0) >= KafkaClientFactory.BATCH_BYTES);
  }

  /**
   * Whether the setting is a limit that the replay topic merely inherits from the broker, as it
   * does if the worker's consumer has auto-created it. The connector can run with such a limit,
   * because that topic holds only copies.
   */
  boolean isInheritedReplayLimit(String setting, Config config) {
    return role == TopicRole.REPLAY
        && config.get(setting).source() != ConfigSource.DYNAMIC_TOPIC_CONFIG
        && (setting.startsWith("retention.") || isTolerable(setting, config));
  }

  /** Whether this variant of the topic has the setting, with an acceptable value. */
  boolean isMetBy(NewTopic variant, String setting) {
    String value = variant.configs().get(setting);
    return value != null
        && !findViolations(new Config(List.of(new ConfigEntry(setting, value))))
            .containsKey(setting);
  }

  private void addRetentionViolations(Config config, Map<String, String> violations) {
    long desired = Long.parseLong(desiredValue("retention.ms"));
    long actual = longSetting(config, "retention.ms", -1);
    if (retentionWithUnlimitedAsMax(actual) < retentionWithUnlimitedAsMax(desired)) {
      violations.put(
          "retention.ms",
          "has retention.ms="
              + actual
              + ", which is less than sidetrack.topic.retention ("
              + (desired < 0 ? "unlimited" : desired + " ms")
              + ")");
    }
    long bytes = longSetting(config, "retention.bytes", -1);
    if (desired < 0 && bytes >= 0) {
      violations.put(
          "retention.bytes",
          "has retention.bytes=" + bytes + ", though sidetrack.topic.retention is unlimited");
    }
  }

  /**
   * Returns the value to suggest for an unacceptable setting. The journal's definition has no
   * {@code max.message.bytes}, so Kafka's default is suggested for that.
   */
  String desiredValue(String setting) {
    return topic
        .configs()
        .getOrDefault(setting, String.valueOf(TopicLayout.DEFAULT_MAX_MESSAGE_BYTES));
  }

  private static long retentionWithUnlimitedAsMax(long retentionMs) {
    return retentionMs < 0 ? Long.MAX_VALUE : retentionMs;
  }

  /**
   * Returns a numeric setting, or the fallback if the setting is absent. Some Kafka-compatible
   * services do not report every setting.
   */
  private static long longSetting(Config config, String setting, long fallback) {
    return Long.parseLong(stringSetting(config, setting, String.valueOf(fallback)));
  }

  private static String stringSetting(Config config, String setting, String fallback) {
    ConfigEntry entry = config.get(setting);
    return entry == null || entry.value() == null ? fallback : entry.value();
  }
}
