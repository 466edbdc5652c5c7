package io.sidetrack.connect.store.kafka;

import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;

import io.sidetrack.connect.store.layout.RequiredAcl;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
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
 * Blocking calls to Kafka's admin client: topics, their settings and offsets, and a group's
 * commits.
 *
 * <p>The class is thread-safe. Each request to Kafka waits for {@code default.api.timeout.ms} at
 * most, which is eight seconds unless the client settings say otherwise. A call that fails throws a
 * {@link ClusterException}.
 */
public class ClusterAdmin implements AutoCloseable {
  private final KafkaClientFactory clients;
  private @Nullable Admin admin;
  private boolean closed;

  /**
   * Does not connect until the first call, because even a host name that does not resolve may be a
   * temporary problem.
   */
  public ClusterAdmin(KafkaClientFactory clients) {
    this.clients = clients;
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

  /** The ends, open transactions included. */
  public Map<TopicPartition, Long> highWatermarks(Collection<TopicPartition> partitions) {
    return listOffsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  protected final Map<TopicPartition, Long> listOffsets(
      Collection<TopicPartition> partitions, OffsetSpec spec, IsolationLevel isolation) {
    // The admin client would wait for a missing topic to appear.
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    partitions.stream()
        .map(TopicPartition::topic)
        .distinct()
        .flatMap(topic -> partitionsOf(topic).stream())
        .forEach(partition -> request.put(partition, spec));
    request.keySet().retainAll(new HashSet<>(partitions));
    Map<TopicPartition, Long> offsets = new HashMap<>();
    var result = admin().listOffsets(request, new ListOffsetsOptions(isolation));
    for (TopicPartition partition : request.keySet()) {
      offsets.put(
          partition,
          await(
                  "read the offsets of " + partition,
                  RequiredAcl.onTopic(partition.topic(), DESCRIBE),
                  result.partitionResult(partition))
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
    var result =
        admin()
            .describeTopics(
                List.of(topic), new DescribeTopicsOptions().includeAuthorizedOperations(true));
    try {
      return awaitOrEmpty(
              UnknownTopicOrPartitionException.class,
              "look up topic " + topic,
              acl,
              result.allTopicNames())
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

  protected final <T> Optional<T> awaitOrEmpty(
      Class<? extends Exception> expectedError,
      String action,
      RequiredAcl requiredAcl,
      Future<T> result) {
    try {
      return Optional.ofNullable(await(action, requiredAcl, result));
    } catch (ClusterException e) {
      if (expectedError.isInstance(e.getCause())) {
        return Optional.empty();
      }
      throw e;
    }
  }

  protected final <T> T await(String action, @Nullable RequiredAcl requiredAcl, Future<T> result) {
    try {
      return result.get();
    } catch (ExecutionException e) {
      throw clients.errorTranslator().translate(action, requiredAcl, e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  protected final synchronized Admin admin() {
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
