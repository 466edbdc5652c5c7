package io.sidetrack.connect.store.kafka;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DELETE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.layout.RequiredAcl;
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
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Blocking calls to Kafka's admin client: topics, their settings and offsets, and a group's
 * commits.
 *
 * <p>The class is thread-safe. Each request to Kafka waits for {@code default.api.timeout.ms} at
 * most, which is eight seconds unless the client settings say otherwise. A call that fails throws a
 * {@link ClusterException}.
 */
public class ClusterAdmin implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ClusterAdmin.class);
  private static final long FIRST_PAUSE_MS = 50;
  private static final long LONGEST_PAUSE_MS = 500;

  private final KafkaClientFactory clients;
  private final BorrowedAdmin borrowedAdmin;

  /**
   * Does not connect until the first call, because even a host name that does not resolve may be a
   * temporary problem.
   */
  public ClusterAdmin(KafkaClientFactory clients) {
    this.clients = clients;
    this.borrowedAdmin = new BorrowedAdmin(clients.pools().admins());
  }

  public KafkaClientFactory clients() {
    return clients;
  }

  /** Returns a topic's id and partitions, or empty if the topic does not exist. */
  public Optional<TopicDescription> describeTopic(String topic) {
    return callIgnoringExpectedError(
            UnknownTopicOrPartitionException.class,
            "look up topic " + topic,
            RequiredAcl.onTopic(topic, DESCRIBE),
            admin -> admin.describeTopics(List.of(topic)).allTopicNames())
        .map(found -> found.get(topic));
  }

  /** Returns the names of the topics that the client may describe. */
  public Set<String> listTopics() {
    return call("list the topics", null, admin -> admin.listTopics().names());
  }

  /** Returns the id of each of these topics that exists. */
  public Map<String, String> topicIds(Collection<String> topics) {
    Map<String, String> ids = new HashMap<>();
    for (String topic : topics) {
      describeTopic(topic).ifPresent(found -> ids.put(topic, String.valueOf(found.topicId())));
    }
    return ids;
  }

  /** Returns a topic's partitions, or an empty list if the topic does not exist. */
  public List<TopicPartition> partitionsOf(String topic) {
    int count = describeTopic(topic).map(found -> found.partitions().size()).orElse(0);
    return IntStream.range(0, count).mapToObj(i -> new TopicPartition(topic, i)).toList();
  }

  /** Returns the first offset of each partition that exists. */
  public Map<TopicPartition, Long> earliestOffsets(Collection<TopicPartition> partitions) {
    return listOffsets(partitions, OffsetSpec.earliest(), IsolationLevel.READ_COMMITTED);
  }

  /**
   * Returns the last stable offset of each partition that exists. That is as far as a {@link
   * RangeReader} can read: the end of the partition, or the start of an open transaction.
   */
  public Map<TopicPartition, Long> lastStableOffsets(Collection<TopicPartition> partitions) {
    return listOffsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
  }

  /**
   * Returns the end offset of each partition that exists, counting the records of open
   * transactions.
   */
  public Map<TopicPartition, Long> highWatermarks(Collection<TopicPartition> partitions) {
    return listOffsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  protected final Map<TopicPartition, Long> listOffsets(
      Collection<TopicPartition> partitions, OffsetSpec spec, IsolationLevel isolation) {
    // Partitions that do not exist are left out, or the admin client would wait for them to appear.
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    partitions.stream()
        .map(TopicPartition::topic)
        .distinct()
        .flatMap(topic -> partitionsOf(topic).stream())
        .forEach(partition -> request.put(partition, spec));
    request.keySet().retainAll(new HashSet<>(partitions));
    return withAdmin(
        admin ->
            awaitOffsets(
                admin.listOffsets(request, new ListOffsetsOptions(isolation)), request.keySet()));
  }

  protected final Map<TopicPartition, Long> awaitOffsets(
      ListOffsetsResult result, Collection<TopicPartition> partitions) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    partitions.forEach(partition -> offsets.put(partition, awaitOffset(result, partition)));
    return offsets;
  }

  protected final long awaitOffset(ListOffsetsResult result, TopicPartition partition) {
    return awaitResult(
            "read the offsets of " + partition,
            RequiredAcl.onTopic(partition.topic(), DESCRIBE),
            result.partitionResult(partition))
        .offset();
  }

  /** Returns a group's committed offsets, for the topics that the client may describe. */
  public Map<TopicPartition, OffsetAndMetadata> committedOffsets(String group) {
    Map<TopicPartition, OffsetAndMetadata> offsets =
        new HashMap<>(
            callIgnoringExpectedError(
                    GroupIdNotFoundException.class,
                    "read the offsets of group " + group,
                    RequiredAcl.onGroup(group),
                    admin -> admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .orElse(Map.of()));
    offsets.values().removeIf(Objects::isNull);
    return offsets;
  }

  /**
   * Returns a group's committed offsets in these partitions, once no open transaction is about to
   * change them. A partition that has no committed offset is left out.
   */
  public Map<TopicPartition, OffsetAndMetadata> stableCommittedOffsets(
      String group, Collection<TopicPartition> partitions) {
    // The admin client gives null for a partition with no offset, and silently leaves out one whose
    // offset is in an open transaction. Only an answer that names every partition is stable.
    Map<TopicPartition, OffsetAndMetadata> offsets =
        repeatUntilPresent(
                () ->
                    Optional.of(askForStableOffsets(group, partitions))
                        .filter(answer -> answer.keySet().containsAll(partitions)))
            .orElseThrow(
                () ->
                    new ClusterException(
                        "An open transaction keeps the offsets of group " + group + " undecided.",
                        "Wait for the sink's commit to end. Kafka aborts the transaction of a task that has died after its transaction.timeout.ms.",
                        new TimeoutException()));
    offsets.values().removeIf(Objects::isNull);
    return offsets;
  }

  private Map<TopicPartition, OffsetAndMetadata> askForStableOffsets(
      String group, Collection<TopicPartition> partitions) {
    return new HashMap<>(
        call(
            "read the offsets of group " + group,
            RequiredAcl.onGroup(group),
            admin ->
                admin
                    .listConsumerGroupOffsets(
                        Map.of(
                            group, new ListConsumerGroupOffsetsSpec().topicPartitions(partitions)),
                        new ListConsumerGroupOffsetsOptions().requireStable(true))
                    .partitionsToOffsetAndMetadata(group)));
  }

  /** Commits offsets for a group. Returns false if the broker refuses because it has members. */
  public boolean commitUnlessGroupHasMembers(String group, Map<TopicPartition, Long> offsets) {
    Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>();
    offsets.forEach((partition, offset) -> commits.put(partition, new OffsetAndMetadata(offset)));
    return callIgnoringExpectedError(
            UnknownMemberIdException.class,
            "commit offsets for group " + group,
            new RequiredAcl(ResourceType.GROUP, group, List.of(READ)),
            admin -> admin.alterConsumerGroupOffsets(group, commits).all().thenApply(done -> true))
        .isPresent();
  }

  /**
   * Returns a topic's settings, including the broker's defaults, or empty if the topic does not
   * exist.
   */
  public Optional<Config> topicConfig(String topic) {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    return callIgnoringExpectedError(
            UnknownTopicOrPartitionException.class,
            "read the settings of topic " + topic,
            RequiredAcl.onTopic(topic, DESCRIBE_CONFIGS),
            admin -> admin.describeConfigs(List.of(resource)).all())
        .map(found -> found.get(resource));
  }

  /** Returns the id and partitions of a topic that is known to exist. */
  public TopicDescription awaitTopic(String topic) {
    return awaitMetadata("find topic " + topic, () -> describeTopic(topic));
  }

  /** Returns the settings of a topic that is known to exist. */
  public Config awaitTopicConfig(String topic) {
    return awaitMetadata("find topic " + topic, () -> topicConfig(topic));
  }

  /**
   * Repeats a lookup until it has a result, because a change to a topic takes a moment to reach
   * every broker.
   */
  private <T> T awaitMetadata(String action, Supplier<Optional<T>> lookup) {
    return repeatUntilPresent(lookup)
        .orElseThrow(
            () -> clients.errorTranslator().translate(action, null, new TimeoutException()));
  }

  /** Returns empty if the lookup still has no result after {@code default.api.timeout.ms}. */
  private <T> Optional<T> repeatUntilPresent(Supplier<Optional<T>> lookup) {
    long deadline = System.nanoTime() + clients.apiTimeout().toNanos();
    Optional<T> result = lookup.get();
    for (long pauseMs = FIRST_PAUSE_MS;
        result.isEmpty() && deadline - System.nanoTime() > 0;
        pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(pauseMs));
      result = lookup.get();
    }
    return result;
  }

  /**
   * Throws a {@link ClusterException} that names every topic ACL that the client lacks, so that the
   * operator does not discover them one at a time.
   *
   * @param action what needs the ACLs, worded to follow "Could not"
   */
  public void requireTopicAcls(String action, List<RequiredAcl> acls) {
    List<RequiredAcl> missing =
        acls.stream()
            .filter(acl -> acl.type() == ResourceType.TOPIC)
            .flatMap(acl -> findMissingAcl(acl).stream())
            .toList();
    if (!missing.isEmpty()) {
      log.debug("Cannot {}, because these ACLs are missing: {}", action, missing);
      throw clients.errorTranslator().missingAclsException(action, missing, null);
    }
  }

  /**
   * Returns an ACL with those operations of {@code acl} that the client may not perform on the
   * topic. Returns empty if all the operations are allowed. It also returns empty if that cannot be
   * known, because the topic does not exist yet or the Kafka service does not report authorized
   * operations.
   */
  public Optional<RequiredAcl> findMissingAcl(RequiredAcl acl) {
    String topic = acl.name();
    var options = new DescribeTopicsOptions().includeAuthorizedOperations(true);
    try {
      return callIgnoringExpectedError(
              UnknownTopicOrPartitionException.class,
              "look up topic " + topic,
              acl,
              admin -> admin.describeTopics(List.of(topic), options).allTopicNames())
          .map(found -> found.get(topic))
          .map(TopicDescription::authorizedOperations)
          .filter(allowed -> allowed.contains(DESCRIBE))
          .flatMap(acl::without);
    } catch (ClusterException e) {
      if (e.isForbidden()) {
        return Optional.of(acl);
      }
      throw e;
    }
  }

  /**
   * Creates a topic. Returns false if it already exists, as when another task has just created it.
   */
  public boolean createTopic(NewTopic topic) {
    return callIgnoringExpectedError(
            TopicExistsException.class,
            "create topic " + topic.name(),
            RequiredAcl.onTopic(topic.name(), CREATE),
            admin -> admin.createTopics(List.of(topic)).all().thenApply(done -> true))
        .isPresent();
  }

  /** Deletes a topic unless it is gone already, and waits until the broker no longer lists it. */
  public void deleteTopic(String topic) {
    callIgnoringExpectedError(
        UnknownTopicOrPartitionException.class,
        "delete topic " + topic,
        RequiredAcl.onTopic(topic, DELETE),
        admin -> admin.deleteTopics(List.of(topic)).all());
    awaitMetadata(
        "confirm that topic " + topic + " is deleted",
        () -> Optional.of(topic).filter(name -> describeTopic(name).isEmpty()));
  }

  /**
   * Asks whether the cluster would create the topic, and creates nothing.
   *
   * @throws ClusterException with the reason, if it would not
   */
  public void validateNewTopic(NewTopic topic) {
    call(
        "create topic " + topic.name(),
        RequiredAcl.onTopic(topic.name(), CREATE),
        admin ->
            admin.createTopics(List.of(topic), new CreateTopicsOptions().validateOnly(true)).all());
  }

  /**
   * Makes an admin call, and returns empty if it fails with {@code expectedError}, such as the
   * error for an unknown topic. Any other failure is thrown as a {@link ClusterException}.
   */
  protected final <T> Optional<T> callIgnoringExpectedError(
      Class<? extends Exception> expectedError,
      String action,
      RequiredAcl requiredAcl,
      Function<Admin, Future<T>> request) {
    return withAdmin(
        admin ->
            awaitResultIgnoringExpectedError(
                expectedError, action, requiredAcl, request.apply(admin)));
  }

  protected final <T> T call(
      String action, @Nullable RequiredAcl requiredAcl, Function<Admin, Future<T>> request) {
    return withAdmin(admin -> awaitResult(action, requiredAcl, request.apply(admin)));
  }

  /** Runs work that must wait for its results, because the client is only borrowed. */
  protected final <T> T withAdmin(Function<Admin, T> work) {
    return borrowedAdmin.use(work);
  }

  protected final <T> Optional<T> awaitResultIgnoringExpectedError(
      Class<? extends Exception> expectedError,
      String action,
      RequiredAcl requiredAcl,
      Future<T> result) {
    try {
      return Optional.ofNullable(awaitResult(action, requiredAcl, result));
    } catch (ClusterException e) {
      if (expectedError.isInstance(e.getCause())) {
        return Optional.empty();
      }
      throw e;
    }
  }

  protected final <T> T awaitResult(
      String action, @Nullable RequiredAcl requiredAcl, Future<T> result) {
    try {
      return result.get();
    } catch (ExecutionException e) {
      throw clients.errorTranslator().translate(action, requiredAcl, e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  @Override
  public void close() {
    borrowedAdmin.close();
  }
}
