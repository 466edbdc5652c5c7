package io.sidetrack.connect.store.task;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The settings of one task's {@link KafkaStateStore}.
 *
 * @param group the consumer group that the worker runs the connector in
 * @param topics the subscribed topics; empty if the connector uses {@code topicsRegex}
 * @param formats the delegate's converter settings. They are written to the journal, so they must
 *     hold no secrets.
 * @param client the Kafka client settings, including secrets
 * @param headerBytes the size limit for the headers that Sidetrack adds to a record
 */
public record StoreSettings(
    String connector,
    int task,
    String group,
    List<String> topics,
    @Nullable String topicsRegex,
    String ordering,
    Map<String, String> formats,
    Map<String, ?> client,
    TopicLayout layout,
    int headerBytes) {

  /** Returns the description to write to a new journal. */
  ConnectorDescription toConnectorDescription() {
    return toConnectorDescription(layout.partitions(), layout.retryTopicNames());
  }

  ConnectorDescription toConnectorDescription(int partitions, List<String> retryTopics) {
    return new ConnectorDescription(
        connector,
        group,
        topics,
        topicsRegex,
        partitions,
        retryTopics,
        layout.dlqTopic(),
        layout.eventsTopic(),
        ordering,
        formats);
  }

  /** Leaves out the client settings, which hold secrets. */
  @Override
  public String toString() {
    return "StoreSettings[" + connector + ", task " + task + ", " + layout + "]";
  }
}
