package io.sidetrack.connect.store.tools;

import static org.apache.kafka.common.acl.AclOperation.DELETE;

import io.sidetrack.connect.store.kafka.AddressReader;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.layout.RequiredAcl;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The blocking Kafka client of the CLI, the console and the reprocessor. To the calls of {@link
 * ClusterAdmin} it adds those that only tools make, and it opens readers and producers.
 *
 * <p>The client is thread-safe, but the readers that it opens are not. The caller must close each
 * reader and producer that it opens.
 */
public final class ClusterClient extends ClusterAdmin {
  private static final Logger log = LoggerFactory.getLogger(ClusterClient.class);
  private final KafkaClientFactory clients;

  private ClusterClient(KafkaClientFactory clients) {
    super(clients);
    this.clients = clients;
  }

  /**
   * Connects to the cluster, so that a wrong address or wrong credentials fail at once.
   *
   * @param clientIdPrefix the start of the Kafka clients' ids, unless the settings have a {@code
   *     client.id}
   */
  public static ClusterClient connect(Map<String, ?> clientSettings, String clientIdPrefix) {
    ClusterClient cluster =
        new ClusterClient(new KafkaClientFactory(clientSettings, clientIdPrefix));
    try {
      cluster.awaitResult(
          "connect", null, cluster.getOrCreateAdmin().describeCluster().clusterId());
      return cluster;
    } catch (RuntimeException e) {
      cluster.close();
      throw e;
    }
  }

  public RangeReader openRangeReader() {
    return new RangeReader(this, clients);
  }

  public AddressReader openAddressReader() {
    return new AddressReader(this, clients, Duration.ZERO);
  }

  public OrderedProducer openProducer() {
    return new OrderedProducer(clients, "appender");
  }

  /** Returns the names of the topics that the client may describe. */
  public Set<String> listTopics() {
    return awaitResult("list the topics", null, getOrCreateAdmin().listTopics().names());
  }

  /**
   * Returns each partition's first offset whose timestamp is at or after this time, or its end
   * offset if it has no such record.
   */
  public Map<TopicPartition, Long> offsetsForTime(
      Collection<TopicPartition> partitions, long epochMillis) {
    Map<TopicPartition, Long> offsets = lastStableOffsets(partitions);
    listOffsets(partitions, OffsetSpec.forTimestamp(epochMillis), IsolationLevel.READ_COMMITTED)
        .forEach(
            (partition, offset) ->
                offsets.computeIfPresent(partition, (ignored, end) -> offset < 0 ? end : offset));
    return offsets;
  }

  /** Whether the group has members, as the group of a running or paused connector does. */
  public boolean groupHasMembers(String group) {
    return awaitResultIgnoringExpectedError(
            GroupIdNotFoundException.class,
            "look up group " + group,
            RequiredAcl.onGroup(group),
            getOrCreateAdmin().describeConsumerGroups(List.of(group)).all())
        .orElse(Map.of())
        .values()
        .stream()
        .anyMatch(found -> !found.members().isEmpty());
  }

  /** Deletes every record below these offsets. */
  public void deleteRecordsBefore(Map<TopicPartition, Long> offsets) {
    Map<TopicPartition, RecordsToDelete> request = new HashMap<>();
    log.debug("Deleting the records below {}", offsets);
    offsets.forEach(
        (partition, offset) -> request.put(partition, RecordsToDelete.beforeOffset(offset)));
    getOrCreateAdmin()
        .deleteRecords(request)
        .lowWatermarks()
        .forEach(
            (partition, result) ->
                awaitResult(
                    "delete records of " + partition,
                    RequiredAcl.onTopic(partition.topic(), DELETE),
                    result));
  }
}
