package io.sidetrack.connect.store.tools;

import static org.apache.kafka.common.acl.AclOperation.DELETE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;

import io.sidetrack.connect.store.kafka.AddressReader;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.layout.RequiredAcl;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DeleteRecordsResult;
import org.apache.kafka.clients.admin.DeletedRecords;
import org.apache.kafka.clients.admin.DescribeTopicsResult;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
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
      cluster.call("connect", null, admin -> admin.describeCluster().clusterId());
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
    return new AddressReader(this, Duration.ZERO);
  }

  public OrderedProducer openProducer() {
    return new OrderedProducer(clients, "appender");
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

  /**
   * Returns each partition's first offset whose timestamp is at or after the time given for it. A
   * partition with no such record is left out. The partitions must exist.
   */
  public Map<TopicPartition, Long> firstOffsetsAtOrAfter(Map<TopicPartition, Long> epochMillis) {
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    epochMillis.forEach((partition, time) -> request.put(partition, OffsetSpec.forTimestamp(time)));
    Map<TopicPartition, Long> offsets =
        withAdmin(admin -> awaitOffsets(admin.listOffsets(request), request.keySet()));
    offsets.values().removeIf(offset -> offset < 0);
    return offsets;
  }

  /** Where a partition begins, and where it ends without and with its open transactions. */
  public record Bounds(long earliest, long lastStable, long highWatermark) {}

  /** Returns the bounds of these partitions, which must exist. */
  public Map<TopicPartition, Bounds> boundsOf(Collection<TopicPartition> partitions) {
    return withAdmin(admin -> boundsOf(admin, partitions));
  }

  private Map<TopicPartition, Bounds> boundsOf(Admin admin, Collection<TopicPartition> partitions) {
    var earliest =
        requestOffsets(admin, partitions, OffsetSpec.earliest(), IsolationLevel.READ_COMMITTED);
    var stable =
        requestOffsets(admin, partitions, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
    var high =
        requestOffsets(admin, partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
    Map<TopicPartition, Bounds> bounds = new HashMap<>();
    for (TopicPartition each : partitions) {
      bounds.put(
          each,
          new Bounds(
              awaitOffset(earliest, each), awaitOffset(stable, each), awaitOffset(high, each)));
    }
    return bounds;
  }

  private static ListOffsetsResult requestOffsets(
      Admin admin,
      Collection<TopicPartition> partitions,
      OffsetSpec spec,
      IsolationLevel isolation) {
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    partitions.forEach(partition -> request.put(partition, spec));
    return admin.listOffsets(request, new ListOffsetsOptions(isolation));
  }

  /** Returns the partitions of those of the topics that exist, with one request for all. */
  public List<TopicPartition> partitionsOfAll(Collection<String> topics) {
    return withAdmin(admin -> awaitPartitions(admin.describeTopics(topics)));
  }

  private List<TopicPartition> awaitPartitions(DescribeTopicsResult result) {
    List<TopicPartition> partitions = new ArrayList<>();
    for (var topic : result.topicNameValues().entrySet()) {
      String name = topic.getKey();
      awaitResultIgnoringExpectedError(
              UnknownTopicOrPartitionException.class,
              "look up topic " + name,
              RequiredAcl.onTopic(name, DESCRIBE),
              topic.getValue())
          .map(TopicDescription::partitions)
          .orElse(List.of())
          .forEach(each -> partitions.add(new TopicPartition(name, each.partition())));
    }
    return partitions;
  }

  /** Whether the group has members, as the group of a running or paused connector does. */
  public boolean groupHasMembers(String group) {
    return !groupMembers(group).isEmpty();
  }

  /** Returns the group's members, or none if the group does not exist. */
  public List<MemberDescription> groupMembers(String group) {
    return callIgnoringExpectedError(
            GroupIdNotFoundException.class,
            "look up group " + group,
            RequiredAcl.onGroup(group),
            admin -> admin.describeConsumerGroups(List.of(group)).all())
        .orElse(Map.of())
        .values()
        .stream()
        .flatMap(found -> found.members().stream())
        .toList();
  }

  /** Deletes every record below these offsets. */
  public void deleteRecordsBefore(Map<TopicPartition, Long> offsets) {
    Map<TopicPartition, RecordsToDelete> request = new HashMap<>();
    log.debug("Deleting the records below {}", offsets);
    offsets.forEach(
        (partition, offset) -> request.put(partition, RecordsToDelete.beforeOffset(offset)));
    withAdmin(admin -> awaitDeletion(admin.deleteRecords(request)));
  }

  private List<DeletedRecords> awaitDeletion(DeleteRecordsResult result) {
    return result.lowWatermarks().entrySet().stream()
        .map(
            partition ->
                awaitResult(
                    "delete records of " + partition.getKey(),
                    RequiredAcl.onTopic(partition.getKey().topic(), DELETE),
                    partition.getValue()))
        .toList();
  }
}
