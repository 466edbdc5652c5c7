package io.sidetrack.connect.store.layout;

import io.sidetrack.connect.delivery.port.DeliveryMode;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.jspecify.annotations.Nullable;

/**
 * The names and settings of the topics that Sidetrack creates for one connector.
 *
 * @param retryTopicCount at least 1, because {@code retry-1} also receives operators' requests
 * @param dlqTopic the DLQ's name, which may contain {@code ${topic}}
 * @param replicationFactor -1 for the broker's default, as in Kafka's own settings
 * @param retention the retention of the retry topics, the DLQ and the events topic; null for
 *     unlimited
 * @param hasReplayTopic whether the connector runs with {@code sidetrack.mode=buffered}
 */
public record TopicLayout(
    String prefix,
    int retryTopicCount,
    String dlqTopic,
    String eventsTopic,
    int partitions,
    short replicationFactor,
    @Nullable Duration retention,
    boolean hasReplayTopic) {

  /**
   * Kafka's default {@code max.message.bytes}, assumed when a source topic's own limit is not
   * known.
   */
  public static final int DEFAULT_MAX_MESSAGE_BYTES = 1_048_588;

  public static final String JOURNAL_SUFFIX = "-journal";
  public static final long DAY_MS = Duration.ofDays(1).toMillis();

  /** The layout of a connector that has no replay topic. */
  public TopicLayout(
      String prefix,
      int retryTopicCount,
      String dlqTopic,
      String eventsTopic,
      int partitions,
      short replicationFactor,
      @Nullable Duration retention) {
    this(
        prefix,
        retryTopicCount,
        dlqTopic,
        eventsTopic,
        partitions,
        replicationFactor,
        retention,
        false);
  }

  /** Returns the default layout for a topic prefix and a number of retry topics. */
  public static TopicLayout of(String prefix, int retryTopicCount) {
    return new TopicLayout(
        prefix, retryTopicCount, prefix + "-dlq", prefix + "-events", 1, (short) -1, null);
  }

  public static String journalTopicOf(String prefix) {
    return prefix + JOURNAL_SUFFIX;
  }

  public String journalTopic() {
    return journalTopicOf(prefix);
  }

  /**
   * Returns the name of the topic through which retries and replays reach a sink that keeps its own
   * offsets.
   */
  public String replayTopic() {
    return DeliveryMode.replayTopicOf(prefix);
  }

  /** Whether the connector has a replay topic, and it has this name. */
  public boolean isReplayTopic(String topic) {
    return hasReplayTopic && topic.equals(replayTopic());
  }

  /** Returns the user's own source topics among those that the connector subscribes to. */
  public List<String> withoutReplayTopic(Collection<String> subscribed) {
    return subscribed.stream().filter(topic -> !isReplayTopic(topic)).toList();
  }

  /** Returns the name of a retry topic. The numbers start at 1. */
  public String retryTopic(int number) {
    return prefix + "-retry-" + number;
  }

  public List<String> retryTopicNames() {
    return IntStream.rangeClosed(1, retryTopicCount).mapToObj(this::retryTopic).toList();
  }

  /**
   * Returns the DLQs of these source topics. They share one DLQ, unless its name contains {@code
   * ${topic}}.
   */
  public List<String> dlqTopicsOf(Collection<String> sources) {
    if (!dlqTopic.contains(ConnectorDescription.TOPIC_PLACEHOLDER)) {
      return List.of(dlqTopic);
    }
    return withoutReplayTopic(sources).stream()
        .map(source -> dlqTopic.replace(ConnectorDescription.TOPIC_PLACEHOLDER, source))
        .toList();
  }

  /**
   * Returns every topic of the connector, with the settings that the connector would create it
   * with.
   *
   * @param sourceBytes the largest {@code max.message.bytes} of the source topics
   * @param headerBytes the size limit for the headers that Sidetrack adds to a record
   */
  public List<NewTopic> newTopics(Collection<String> sources, int sourceBytes, int headerBytes) {
    List<NewTopic> topics = new ArrayList<>();
    topics.add(newJournalTopic());
    failedRecordTopics(sources)
        .forEach(name -> topics.add(newRetryOrDlqTopic(name, sourceBytes, headerBytes)));
    topics.add(newEventsTopic());
    return topics;
  }

  /** Returns the names of the topics that hold failed records, or copies of them. */
  public Stream<String> failedRecordTopics(Collection<String> sources) {
    return Stream.concat(
        retryAndDlqTopics(sources), hasReplayTopic ? Stream.of(replayTopic()) : Stream.empty());
  }

  public Stream<String> retryAndDlqTopics(Collection<String> sources) {
    return Stream.concat(retryTopicNames().stream(), dlqTopicsOf(sources).stream());
  }

  /** Returns the roles of the topics whose names do not come from the prefix. */
  public Set<TopicRole> renamedTopics() {
    TopicLayout defaults = of(prefix, retryTopicCount);
    Set<TopicRole> roles = EnumSet.noneOf(TopicRole.class);
    if (!dlqTopic.equals(defaults.dlqTopic)) {
      roles.add(TopicRole.DLQ);
    }
    if (!eventsTopic.equals(defaults.eventsTopic)) {
      roles.add(TopicRole.EVENTS);
    }
    return roles;
  }

  public TopicLayout withPartitions(int partitionCount) {
    return new TopicLayout(
        prefix,
        retryTopicCount,
        dlqTopic,
        eventsTopic,
        partitionCount,
        replicationFactor,
        retention,
        hasReplayTopic);
  }

  public TopicLayout withEventsTopic(String name) {
    return new TopicLayout(
        prefix,
        retryTopicCount,
        dlqTopic,
        name,
        partitions,
        replicationFactor,
        retention,
        hasReplayTopic);
  }

  /**
   * Returns the topic that takes the events of a connector that has run with another application's
   * topic as its events topic.
   */
  public String spareEventsTopic() {
    return prefix + "-sidetrack-events";
  }

  /**
   * Returns the journal's definition. Its segments are limited in age and size, because Kafka never
   * compacts the active segment.
   */
  public NewTopic newJournalTopic() {
    return newTopic(
        journalTopic(),
        partitions,
        Map.of(
            "cleanup.policy",
            "compact",
            "min.compaction.lag.ms",
            DAY_MS,
            "segment.ms",
            DAY_MS,
            "segment.bytes",
            64 << 20));
  }

  /**
   * Returns the definition of a retry topic or a DLQ. Its {@code max.message.bytes} is twice the
   * source's, plus room for Sidetrack's headers. Kafka applies that limit after compression, and
   * the source's producer may have compressed a record better than Sidetrack does.
   */
  public NewTopic newRetryOrDlqTopic(String name, int sourceBytes, int headerBytes) {
    long limit = 2L * Math.max(sourceBytes, DEFAULT_MAX_MESSAGE_BYTES) + headerBytes;
    return newTopic(
        name,
        partitions,
        Map.of(
            "cleanup.policy",
            "delete",
            "retention.ms",
            retentionMs(),
            "retention.bytes",
            -1,
            "max.message.bytes",
            Math.min(limit, Integer.MAX_VALUE)));
  }

  public NewTopic newEventsTopic() {
    return newTopic(
        eventsTopic, 1, Map.of("cleanup.policy", "delete", "retention.ms", retentionMs()));
  }

  private long retentionMs() {
    return retention == null ? -1 : retention.toMillis();
  }

  private NewTopic newTopic(String name, int partitionCount, Map<String, Object> settings) {
    Map<String, String> configs = new TreeMap<>();
    settings.forEach((key, value) -> configs.put(key, value.toString()));
    Optional<Short> replicas =
        replicationFactor > 0 ? Optional.of(replicationFactor) : Optional.empty();
    return new NewTopic(name, Optional.of(partitionCount), replicas).configs(configs);
  }
}
