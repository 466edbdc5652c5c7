package io.sidetrack.connect.letter.journal;

import io.sidetrack.connect.util.Murmur2;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What a journal stores about its connector, so that tools can find all of the connector's topics
 * from its name. It is stored in partition 0 of the journal, and holds no secrets.
 *
 * @param group the connector's consumer group
 * @param topics the subscribed topics other than the replay topic; empty if the connector uses
 *     {@code topicsRegex}
 * @param partitions how many partitions the connector uses in each of Sidetrack's topics. The count
 *     never changes, because {@link #partitionOf} depends on it.
 * @param retryTopics every retry topic that the connector has ever had. The first also receives
 *     operators' requests.
 * @param dlqTopic the DLQ's name, which may contain {@code ${topic}}
 * @param ordering the value of {@code sidetrack.ordering}
 * @param formats the delegate's {@code key.converter} and {@code value.converter} settings
 * @param pendingTopics null once the connector's topics have passed their checks. Until then, the
 *     names in this description that the connector has not accepted. Such a topic may be missing or
 *     be another application's, so nothing may be written to it or deleted from it.
 * @param replayTopic null unless the connector runs with {@code sidetrack.mode=buffered}
 */
public record ConnectorDescription(
    String connector,
    String group,
    List<String> topics,
    @Nullable String topicsRegex,
    int partitions,
    List<String> retryTopics,
    String dlqTopic,
    String eventsTopic,
    String ordering,
    Map<String, String> formats,
    @Nullable List<String> pendingTopics,
    @Nullable String replayTopic) {

  public static final String TOPIC_PLACEHOLDER = "${topic}";

  /** The description of a connector that has no replay topic. */
  public ConnectorDescription(
      String connector,
      String group,
      List<String> topics,
      @Nullable String topicsRegex,
      int partitions,
      List<String> retryTopics,
      String dlqTopic,
      String eventsTopic,
      String ordering,
      Map<String, String> formats,
      @Nullable List<String> pendingTopics) {
    this(
        connector,
        group,
        topics,
        topicsRegex,
        partitions,
        retryTopics,
        dlqTopic,
        eventsTopic,
        ordering,
        formats,
        pendingTopics,
        null);
  }

  /** The description of a connector whose topics have passed their checks. */
  public ConnectorDescription(
      String connector,
      String group,
      List<String> topics,
      @Nullable String topicsRegex,
      int partitions,
      List<String> retryTopics,
      String dlqTopic,
      String eventsTopic,
      String ordering,
      Map<String, String> formats) {
    this(
        connector,
        group,
        topics,
        topicsRegex,
        partitions,
        retryTopics,
        dlqTopic,
        eventsTopic,
        ordering,
        formats,
        null);
  }

  /** Whether the connector runs with {@code sidetrack.mode=buffered}. */
  public boolean hasReplayTopic() {
    return replayTopic != null;
  }

  /** Whether this is the connector's replay topic, which it reads but which is no source topic. */
  public boolean isReplayTopic(String topic) {
    return topic.equals(replayTopic);
  }

  /** Whether a name, as it stands in this description, is among {@link #pendingTopics}. */
  public boolean isPending(String topic) {
    return pendingTopics != null && pendingTopics.contains(topic);
  }

  /**
   * Returns the partition of the journal, the retry topics and the DLQ that stores the records of a
   * source partition. The formula must never change, or a task would look for its cases in the
   * wrong partition.
   */
  public int partitionOf(TopicPartition source) {
    long topicHash = Murmur2.nonNegativeHash(source.topic());
    return (int) ((topicHash + source.partition()) % partitions);
  }

  public String dlqTopicOf(String sourceTopic) {
    return dlqTopic.replace(TOPIC_PLACEHOLDER, sourceTopic);
  }
}
