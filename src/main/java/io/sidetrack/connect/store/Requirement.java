package io.sidetrack.connect.store;

import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * What one of our topics must be like.
 *
 * @param topic the topic as we would create it
 * @param partitions the fewest that will do
 * @param messageBytes the lowest {@code max.message.bytes} that will do
 */
record Requirement(Role role, NewTopic topic, int partitions, long messageBytes) {
  /** Decides which settings matter. */
  enum Role {
    JOURNAL,
    SHELF,
    /** It may be shared, and nothing is lost with it, so any settings will do. */
    EVENTS
  }

  static Requirement journal(Layout layout) {
    return new Requirement(
        Role.JOURNAL, layout.newJournal(), layout.partitions(), Clients.BATCH_BYTES);
  }

  /** Tools find requests by the description's count. Any other letter has its address noted. */
  static Requirement shelf(Layout layout, String name, int sourceBytes, int headerBytes) {
    long bytes =
        Math.min(
            Integer.MAX_VALUE, Math.max(Clients.BATCH_BYTES, (long) sourceBytes + headerBytes));
    int partitions = name.equals(layout.retry(1)) ? layout.partitions() : 1;
    return new Requirement(
        Role.SHELF, layout.newShelf(name, sourceBytes, headerBytes), partitions, bytes);
  }

  static Requirement events(Layout layout) {
    return new Requirement(Role.EVENTS, layout.newEvents(), 1, 0);
  }

  String name() {
    return topic.name();
  }

  /** The settings that will not do, each with a sentence on why. */
  Map<String, String> faults(Config config) {
    Map<String, String> faults = new TreeMap<>();
    String policy = value(config, "cleanup.policy", wanted("cleanup.policy"));
    if (role == Role.JOURNAL) {
      if (policy.contains("delete") || !policy.contains("compact")) {
        faults.put(
            "cleanup.policy",
            "must be compacted and never expire, but has cleanup.policy=" + policy);
      }
      if (number(config, "min.compaction.lag.ms", Layout.DAY_MS) < Layout.DAY_MS) {
        faults.put("min.compaction.lag.ms", "has a min.compaction.lag.ms of less than a day");
      }
    } else {
      if (policy.contains("compact")) {
        faults.put("cleanup.policy", "is compacted, which would lose letters that share a key");
      }
      addRetentionFaults(config, faults);
    }
    long limit = number(config, "max.message.bytes", messageBytes);
    if (limit < messageBytes) {
      faults.put(
          "max.message.bytes",
          "has max.message.bytes="
              + limit
              + ", and needs "
              + messageBytes
              + (role == Role.SHELF
                  ? " for the source's largest record and Sidetrack's headers"
                  : ""));
    }
    return faults;
  }

  private void addRetentionFaults(Config config, Map<String, String> faults) {
    long wanted = Long.parseLong(wanted("retention.ms"));
    long actual = number(config, "retention.ms", -1);
    if (span(actual) < span(wanted)) {
      faults.put(
          "retention.ms",
          "has retention.ms="
              + actual
              + ", which is less than sidetrack.topic.retention ("
              + (wanted < 0 ? "unlimited" : wanted + " ms")
              + ")");
    }
    long bytes = number(config, "retention.bytes", -1);
    if (wanted < 0 && bytes >= 0) {
      faults.put(
          "retention.bytes",
          "has retention.bytes=" + bytes + ", though sidetrack.topic.retention is unlimited");
    }
  }

  /** The value that mends a setting. */
  String wanted(String setting) {
    return topic.configs().getOrDefault(setting, String.valueOf(Layout.DEFAULT_SOURCE_BYTES));
  }

  private static long span(long retentionMs) {
    return retentionMs < 0 ? Long.MAX_VALUE : retentionMs;
  }

  /** Some services that speak Kafka's protocol leave settings out. */
  static long number(Config config, String setting, long otherwise) {
    return Long.parseLong(value(config, setting, String.valueOf(otherwise)));
  }

  private static String value(Config config, String setting, String otherwise) {
    ConfigEntry entry = config.get(setting);
    return entry == null || entry.value() == null ? otherwise : entry.value();
  }
}
