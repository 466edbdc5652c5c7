package io.sidetrack.connect.store.task;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one task's store needs to know.
 *
 * @param group the consumer group that the worker runs the connector in
 * @param topics the subscription, or empty if it is {@code topicsRegex}
 * @param formats the delegate's converter settings, without secrets: they go into the journal
 * @param client Kafka client settings, secrets included
 * @param headerBytes what our headers may add to a record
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

  /** What the journal would say if it were new. */
  ConnectorDescription description() {
    return description(layout.partitions(), layout.retryTopicNames());
  }

  ConnectorDescription description(int partitions, List<String> retryTopics) {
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
