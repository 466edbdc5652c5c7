package io.sidetrack.connect.store.layout;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.jspecify.annotations.Nullable;

/**
 * The names and settings of one connector's topics.
 *
 * @param retryTopicCount how many there are: at least 1
 * @param dlqTopic may hold {@code ${topic}}
 * @param replicationFactor or -1 for the broker's default
 * @param retention of the retry topics, the DLQ and the events; null for unlimited
 */
public record TopicLayout(
    String prefix,
    int retryTopicCount,
    String dlqTopic,
    String eventsTopic,
    int partitions,
    short replicationFactor,
    @Nullable Duration retention) {

  /** Kafka's default {@code max.message.bytes}, for when the source's own is not known. */
  public static final int DEFAULT_MAX_MESSAGE_BYTES = 1_048_588;

  public static final String JOURNAL_SUFFIX = "-journal";
  public static final long DAY_MS = Duration.ofDays(1).toMillis();

  /** The layout that a connector has by default, with this many retry topics. */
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

  /** The name of a retry topic, counted from 1. */
  public String retryTopic(int number) {
    return prefix + "-retry-" + number;
  }

  public List<String> retryTopicNames() {
    return IntStream.rangeClosed(1, retryTopicCount).mapToObj(this::retryTopic).toList();
  }

  /** The DLQs of these source topics: one for all, unless the name holds {@code ${topic}}. */
  public List<String> dlqTopicsOf(Collection<String> sources) {
    if (!dlqTopic.contains(ConnectorDescription.TOPIC_PLACEHOLDER)) {
      return List.of(dlqTopic);
    }
    return sources.stream()
        .map(source -> dlqTopic.replace(ConnectorDescription.TOPIC_PLACEHOLDER, source))
        .toList();
  }

  /**
   * Every topic, as the connector would create it.
   *
   * @param sourceBytes the largest {@code max.message.bytes} of the source topics
   */
  public List<NewTopic> newTopics(Collection<String> sources, int sourceBytes, int headerBytes) {
    List<NewTopic> topics = new ArrayList<>();
    topics.add(newJournalTopic());
    retryAndDlqTopics(sources)
        .forEach(name -> topics.add(newRetryOrDlqTopic(name, sourceBytes, headerBytes)));
    topics.add(newEventsTopic());
    return topics;
  }

  /** The topics that hold letters. */
  public Stream<String> retryAndDlqTopics(Collection<String> sources) {
    return Stream.concat(retryTopicNames().stream(), dlqTopicsOf(sources).stream());
  }

  public TopicLayout withPartitions(int partitionCount) {
    return new TopicLayout(
        prefix,
        retryTopicCount,
        dlqTopic,
        eventsTopic,
        partitionCount,
        replicationFactor,
        retention);
  }

  /** The cleaner leaves the open segment alone, so segments have to roll. */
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
   * A retry topic or a DLQ. The source's limit applies to bytes that its producer may have
   * compressed better than we do, so ours is twice that.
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
