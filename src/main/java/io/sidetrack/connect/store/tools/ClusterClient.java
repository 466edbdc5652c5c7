package io.sidetrack.connect.store.tools;

import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DELETE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;

import io.sidetrack.connect.store.kafka.AddressReader;
import io.sidetrack.connect.store.kafka.ClusterException;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.layout.RequiredAcl;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * A Kafka cluster, as Sidetrack's tools see it. Calls block, for eight seconds at most unless the
 * settings give another {@code default.api.timeout.ms}, and fail with a {@link ClusterException}.
 * It is thread-safe. What it opens is not, and is the caller's to close.
 */
public final class ClusterClient implements AutoCloseable {
  private final KafkaClientFactory clients;
  private @Nullable Admin admin;
  private boolean closed;

  /** Connects on first use, since even a name that does not resolve may be a passing trouble. */
  public ClusterClient(KafkaClientFactory clients) {
    this.clients = clients;
  }

  /**
   * Connects, and proves the address and the credentials.
   *
   * @param name starts the clients' ids
   */
  public static ClusterClient connect(Map<String, ?> clientSettings, String name) {
    ClusterClient cluster = new ClusterClient(new KafkaClientFactory(clientSettings, name));
    try {
      cluster.await("connect", null, cluster.admin().describeCluster().clusterId());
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
    return new OrderedProducer(clients, "appender", Map.of());
  }

  /** The topics that the client may see. */
  public Set<String> listTopics() {
    return await("list the topics", null, admin().listTopics().names());
  }

  /** A topic's id and partitions, or nothing if there is no such topic. */
  public Optional<TopicDescription> describeTopic(String topic) {
    return awaitOrEmpty(
            UnknownTopicOrPartitionException.class,
            "look up topic " + topic,
            RequiredAcl.onTopic(topic, DESCRIBE),
            admin().describeTopics(List.of(topic)).allTopicNames())
        .map(found -> found.get(topic));
  }

  /** A topic's partitions: none if there is no such topic. */
  public List<TopicPartition> partitionsOf(String topic) {
    int count = describeTopic(topic).map(found -> found.partitions().size()).orElse(0);
    return IntStream.range(0, count).mapToObj(i -> new TopicPartition(topic, i)).toList();
  }

  /** The first offsets. Here and below, a partition that does not exist is left out. */
  public Map<TopicPartition, Long> earliestOffsets(Collection<TopicPartition> partitions) {
    return listOffsets(partitions, OffsetSpec.earliest(), IsolationLevel.READ_COMMITTED);
  }

  /** The offsets that a scan can reach: the end, or the start of an open transaction. */
  public Map<TopicPartition, Long> latestOffsets(Collection<TopicPartition> partitions) {
    return listOffsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
  }

  /** The first offsets stamped at or after a time; where there is none, the end. */
  public Map<TopicPartition, Long> offsetsForTime(
      Collection<TopicPartition> partitions, long epochMillis) {
    Map<TopicPartition, Long> offsets = latestOffsets(partitions);
    listOffsets(partitions, OffsetSpec.forTimestamp(epochMillis), IsolationLevel.READ_COMMITTED)
        .forEach(
            (partition, at) ->
                offsets.computeIfPresent(partition, (same, end) -> at < 0 ? end : at));
    return offsets;
  }

  /** The ends, open transactions included. */
  public Map<TopicPartition, Long> highWatermarks(Collection<TopicPartition> partitions) {
    return listOffsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  private Map<TopicPartition, Long> listOffsets(
      Collection<TopicPartition> partitions, OffsetSpec spec, IsolationLevel isolation) {
    // The admin client would wait for a missing topic to appear.
    Map<TopicPartition, OffsetSpec> asked = new HashMap<>();
    partitions.stream()
        .map(TopicPartition::topic)
        .distinct()
        .flatMap(topic -> partitionsOf(topic).stream())
        .forEach(partition -> asked.put(partition, spec));
    asked.keySet().retainAll(new HashSet<>(partitions));
    Map<TopicPartition, Long> offsets = new HashMap<>();
    var answer = admin().listOffsets(asked, new ListOffsetsOptions(isolation));
    for (TopicPartition partition : asked.keySet()) {
      offsets.put(
          partition,
          await(
                  "read the offsets of " + partition,
                  RequiredAcl.onTopic(partition.topic(), DESCRIBE),
                  answer.partitionResult(partition))
              .offset());
    }
    return offsets;
  }

  /** What a group has committed, for the topics that the client may see. */
  public Map<TopicPartition, OffsetAndMetadata> committedOffsets(String group) {
    Map<TopicPartition, OffsetAndMetadata> offsets =
        new HashMap<>(
            awaitOrEmpty(
                    GroupIdNotFoundException.class,
                    "read the offsets of group " + group,
                    RequiredAcl.onGroup(group),
                    admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .orElse(Map.of()));
    offsets.values().removeIf(Objects::isNull);
    return offsets;
  }

  /** Whether the group has members, as that of a running or paused connector does. */
  public boolean groupHasMembers(String group) {
    return awaitOrEmpty(
            GroupIdNotFoundException.class,
            "look up group " + group,
            RequiredAcl.onGroup(group),
            admin().describeConsumerGroups(List.of(group)).all())
        .orElse(Map.of())
        .values()
        .stream()
        .anyMatch(found -> !found.members().isEmpty());
  }

  /** Deletes every record below these offsets. */
  public void deleteRecordsBefore(Map<TopicPartition, Long> offsets) {
    Map<TopicPartition, RecordsToDelete> asked = new HashMap<>();
    offsets.forEach(
        (partition, offset) -> asked.put(partition, RecordsToDelete.beforeOffset(offset)));
    admin()
        .deleteRecords(asked)
        .lowWatermarks()
        .forEach(
            (partition, done) ->
                await(
                    "delete records of " + partition,
                    RequiredAcl.onTopic(partition.topic(), DELETE),
                    done));
  }

  /** A topic's settings, inherited ones included; nothing if there is no such topic. */
  public Optional<Config> topicConfig(String topic) {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    return awaitOrEmpty(
            UnknownTopicOrPartitionException.class,
            "read the settings of topic " + topic,
            RequiredAcl.onTopic(topic, DESCRIBE_CONFIGS),
            admin().describeConfigs(List.of(resource)).all())
        .map(found -> found.get(resource));
  }

  /**
   * The part of a right on a topic that the client lacks. Of a topic that is not there yet, or on a
   * service that does not say, nothing is known to be missing.
   */
  public Optional<RequiredAcl> findMissingAcl(RequiredAcl acl) {
    String topic = acl.name();
    var answer =
        admin()
            .describeTopics(
                List.of(topic), new DescribeTopicsOptions().includeAuthorizedOperations(true));
    try {
      return awaitOrEmpty(
              UnknownTopicOrPartitionException.class,
              "look up topic " + topic,
              acl,
              answer.allTopicNames())
          .map(found -> found.get(topic))
          .map(TopicDescription::authorizedOperations)
          .filter(allowed -> allowed.contains(DESCRIBE))
          .flatMap(acl::without);
    } catch (ClusterException e) {
      if (e.getCause() instanceof AuthorizationException) {
        return Optional.of(acl);
      }
      throw e;
    }
  }

  /** Creates a topic. Returns false if someone else just has. */
  public boolean createTopic(NewTopic topic) {
    return awaitOrEmpty(
            TopicExistsException.class,
            "create topic " + topic.name(),
            RequiredAcl.onTopic(topic.name(), CREATE),
            admin().createTopics(List.of(topic)).all().thenApply(done -> true))
        .isPresent();
  }

  private <T> Optional<T> awaitOrEmpty(
      Class<? extends Exception> absence, String doing, RequiredAcl needed, Future<T> answer) {
    try {
      return Optional.ofNullable(await(doing, needed, answer));
    } catch (ClusterException e) {
      if (absence.isInstance(e.getCause())) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private <T> T await(String doing, @Nullable RequiredAcl needed, Future<T> answer) {
    try {
      return answer.get();
    } catch (ExecutionException e) {
      throw clients.errorTranslator().translate(doing, needed, e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  private synchronized Admin admin() {
    if (closed) {
      throw ClusterException.stopped();
    }
    if (admin == null) {
      admin = clients.newAdmin();
    }
    return admin;
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (admin != null) {
      admin.close(Duration.ZERO);
    }
  }
}
