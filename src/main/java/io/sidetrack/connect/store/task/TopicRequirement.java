package io.sidetrack.connect.store.task;

import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * The partitions and settings that one of Sidetrack's topics must have.
 *
 * @param topic the topic as Sidetrack would create it
 * @param minPartitions the lowest acceptable partition count
 * @param minMessageBytes the lowest acceptable {@code max.message.bytes}
 */
record TopicRequirement(Role role, NewTopic topic, int minPartitions, long minMessageBytes) {
  /** What the topic is used for, which decides the settings that are checked. */
  enum Role {
    JOURNAL,
    RETRY_OR_DLQ,
    /**
     * Any settings are accepted, because connectors may share the topic and no source record
     * depends on it.
     */
    EVENTS
  }

  static TopicRequirement forJournal(TopicLayout layout) {
    return new TopicRequirement(
        Role.JOURNAL,
        layout.newJournalTopic(),
        layout.partitions(),
        KafkaClientFactory.BATCH_BYTES);
  }

  /**
   * Returns the requirement for a retry topic or a DLQ. Only {@code retry-1} must have all of the
   * layout's partitions, because tools compute a request's partition from the partition count that
   * the journal stores. The other topics need only one partition, because the journal stores each
   * failed record's address, so the record can be in any partition.
   */
  static TopicRequirement forRetryOrDlq(
      TopicLayout layout, String name, int sourceBytes, int headerBytes) {
    long bytes =
        Math.min(
            Integer.MAX_VALUE,
            Math.max(KafkaClientFactory.BATCH_BYTES, (long) sourceBytes + headerBytes));
    int partitions = name.equals(layout.retryTopic(1)) ? layout.partitions() : 1;
    return new TopicRequirement(
        Role.RETRY_OR_DLQ,
        layout.newRetryOrDlqTopic(name, sourceBytes, headerBytes),
        partitions,
        bytes);
  }

  static TopicRequirement forEvents(TopicLayout layout) {
    return new TopicRequirement(Role.EVENTS, layout.newEventsTopic(), 1, 0);
  }

  String name() {
    return topic.name();
  }

  /**
   * Returns a map from the name of each unacceptable setting to an explanation. The explanation is
   * worded to follow the topic's name in a sentence, as in "is compacted".
   */
  Map<String, String> findViolations(Config config) {
    Map<String, String> violations = new TreeMap<>();
    String policy = stringSetting(config, "cleanup.policy", desiredValue("cleanup.policy"));
    if (role == Role.JOURNAL) {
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
              + (role == Role.RETRY_OR_DLQ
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
  static long longSetting(Config config, String setting, long fallback) {
    return Long.parseLong(stringSetting(config, setting, String.valueOf(fallback)));
  }

  private static String stringSetting(Config config, String setting, String fallback) {
    ConfigEntry entry = config.get(setting);
    return entry == null || entry.value() == null ? fallback : entry.value();
  }
}
