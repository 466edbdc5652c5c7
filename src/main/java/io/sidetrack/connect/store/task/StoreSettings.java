package io.sidetrack.connect.store.task;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.store.check.TopicOwnerFinder;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.layout.TopicRole;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
 * @param namedTopics the roles whose topics the user has named in the config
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
    int headerBytes,
    Set<TopicRole> namedTopics) {

  /** The settings of a config that names only those topics that do not have their default names. */
  public StoreSettings(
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
    this(
        connector,
        task,
        group,
        topics,
        topicsRegex,
        ordering,
        formats,
        client,
        layout,
        headerBytes,
        layout.renamedTopics());
  }

  /** Returns a finder that has read nothing yet. */
  public TopicOwnerFinder newOwnerFinder(ClusterAdmin cluster) {
    return new TopicOwnerFinder(cluster, connector, layout, namedTopics);
  }

  /** Returns the description to write to a new journal. */
  ConnectorDescription toConnectorDescription() {
    return toConnectorDescription(layout, layout.retryTopicNames(), null);
  }

  ConnectorDescription toConnectorDescription(
      TopicLayout inUse, List<String> retryTopics, @Nullable List<String> pendingTopics) {
    return new ConnectorDescription(
        connector,
        group,
        layout.withoutReplayTopic(topics),
        topicsRegex,
        inUse.partitions(),
        retryTopics,
        inUse.dlqTopic(),
        inUse.eventsTopic(),
        ordering,
        formats,
        pendingTopics,
        layout.hasReplayTopic() ? layout.replayTopic() : null);
  }

  /** Leaves out the client settings, which hold secrets. */
  @Override
  public String toString() {
    return "StoreSettings[" + connector + ", task " + task + ", " + layout + "]";
  }
}
