package io.sidetrack.connect.cli.wrap;

import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.List;
import java.util.Map;

/**
 * Handles Connect's own {@code errors.*} keys, which a wrapped config drops, and explains what
 * replaces each of them.
 */
final class ConnectErrorSettings {
  static final String PREFIX = "errors.";

  private static final String OLD_REPLICAS = "errors.deadletterqueue.topic.replication.factor";
  private static final String REPLICAS = "sidetrack.topic.replication.factor";

  private ConnectErrorSettings() {}

  /**
   * Gives Sidetrack's topics the replication factor of the old DLQ, if that was more than 1.
   * Otherwise they would get the broker's default, which is often 1.
   */
  static void carryOverReplicationFactor(Map<String, String> plain, List<String> notes) {
    String replicas = ConnectorKeys.value(plain, OLD_REPLICAS);
    if (replicas.matches("[2-9]") && !plain.containsKey(REPLICAS)) {
      plain.remove(OLD_REPLICAS);
      plain.put(REPLICAS, replicas);
      notes.add("Turned %s into %s=%s.".formatted(OLD_REPLICAS, REPLICAS, replicas));
    }
  }

  static void noteDroppedKeys(Map<String, String> plain, TopicLayout layout, List<String> notes) {
    for (String key : plain.keySet()) {
      if (key.startsWith(PREFIX)) {
        notes.add(
            "Dropped "
                + key
                + ": "
                + describeReplacement(key, ConnectorKeys.value(plain, key), layout));
      }
    }
  }

  private static String describeReplacement(String key, String value, TopicLayout layout) {
    return switch (key.substring(PREFIX.length())) {
      case "tolerance" ->
          value.equalsIgnoreCase("all")
              ? "bad records go to " + layout.dlqTopic() + ", and none is skipped."
              : "a bad record no longer stops the task. A rule with the verdict 'fail' would.";
      case "deadletterqueue.topic.name" -> describeDlqChange(value, layout);
      case "deadletterqueue.topic.replication.factor" ->
          "the journal needs replicas, so " + REPLICAS + " or the broker's default applies.";
      case "deadletterqueue.context.headers.enable" -> "dead letters always carry these headers.";
      case "retry.timeout", "retry.delay.max.ms" ->
          "sidetrack.retry.delays says when a record is retried, and an outage is waited out.";
      case "log.enable", "log.include.messages" ->
          "failures are always logged, and 'sidetrack show' gives the record.";
      default -> "Sidetrack handles the sink's errors, and passes it no errors.* key.";
    };
  }

  private static String describeDlqChange(String topic, TopicLayout layout) {
    if (topic.equals(layout.dlqTopic())) {
      return "Sidetrack's DLQ has the same name. The topic must not be compacted or expire sooner"
          + " than sidetrack.topic.retention; compare it with what --setup commands prints.";
    }
    return "new dead letters go to %s.".formatted(layout.dlqTopic())
        + (topic.isEmpty()
            ? ""
            : " Read the old ones with 'sidetrack list --topic " + topic + "'.");
  }
}
