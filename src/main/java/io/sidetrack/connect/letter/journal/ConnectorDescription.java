package io.sidetrack.connect.letter.journal;

import io.sidetrack.connect.util.Murmur2;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What a journal says about its connector, so that tools can find everything from a name. It lies
 * in the journal's partition 0, and holds no secrets.
 *
 * @param topics the subscription, or empty if it is {@code topicsRegex}
 * @param partitions how many partitions of each of our topics are used; it never changes
 * @param retryTopics every retry topic that the connector has had; the first takes requests
 * @param dlqTopic may hold {@code ${topic}}
 * @param formats the delegate's {@code key.converter} and {@code value.converter} settings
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
    Map<String, String> formats) {

  public static final String TOPIC_PLACEHOLDER = "${topic}";

  /** The partition of the journal, the retry topics and the DLQ that serves a source partition. */
  public int partitionOf(TopicPartition source) {
    long topicHash = Murmur2.nonNegativeHash(source.topic());
    return (int) ((topicHash + source.partition()) % partitions);
  }

  public String dlqTopicOf(String sourceTopic) {
    return dlqTopic.replace(TOPIC_PLACEHOLDER, sourceTopic);
  }
}
