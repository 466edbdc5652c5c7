package io.sidetrack.connect.delivery.hold;

import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What a hold stops. A task has at most one hold for each scope.
 *
 * @param topic null if the hold is not of one topic
 * @param partition null if the hold is not of one partition
 */
public record HoldScope(Kind kind, @Nullable String topic, @Nullable TopicPartition partition) {
  public static final HoldScope BLOCKED_CALL = new HoldScope(Kind.BLOCKED_CALL, null, null);
  public static final HoldScope SINK = new HoldScope(Kind.SINK, null, null);
  public static final HoldScope UNCOMMITTED = new HoldScope(Kind.UNCOMMITTED, null, null);
  public static final HoldScope LIMIT = new HoldScope(Kind.LIMIT, null, null);
  public static final HoldScope STORE = new HoldScope(Kind.STORE, null, null);

  /**
   * What is stopped. If several holds apply to a partition, operators see the hold whose kind comes
   * first here.
   */
  public enum Kind {
    /** Every record, while a call into the sink does not return. */
    BLOCKED_CALL,
    /** Every record, except the record that tests whether the sink is back. */
    SINK,
    /** One partition, whose next record fails and must not be passed, such as a truncate. */
    IN_PLACE_FAILURE,

    /** One topic's source records, except probes. */
    TOPIC,
    /** The partitions for which Kafka refuses a write or a read. */
    STORE,
    /** Nothing, but a sink that keeps its own offsets takes records and does not commit them. */
    UNCOMMITTED,
    /** Those cases of one topic whose retries fail with a possible outage. Source records go on. */
    RETRIES,
    /**
     * One partition, whose next record, such as a truncate, must wait for all older cases and must
     * not be passed.
     */
    IN_PLACE_WAIT,
    /** All source records, while there are too many open cases. */
    LIMIT,
    /** A listed source topic that does not exist. */
    MISSING_TOPIC
  }

  public static HoldScope topic(String topic) {
    return new HoldScope(Kind.TOPIC, topic, null);
  }

  public static HoldScope retries(String topic) {
    return new HoldScope(Kind.RETRIES, topic, null);
  }

  public static HoldScope missingTopic(String topic) {
    return new HoldScope(Kind.MISSING_TOPIC, topic, null);
  }

  public static HoldScope partition(Kind kind, TopicPartition partition) {
    return new HoldScope(kind, partition.topic(), partition);
  }

  public boolean covers(TopicPartition source) {
    return partition == null
        ? topic == null || topic.equals(source.topic())
        : partition.equals(source);
  }

  /**
   * Whether {@code sidetrack.outage.timeout} applies to this hold. It does not apply at the case
   * limit, to a missing topic or while a record waits for older cases, because those holds may be
   * waiting for an operator.
   */
  boolean isOutage() {
    return kind != Kind.LIMIT && kind != Kind.IN_PLACE_WAIT && kind != Kind.MISSING_TOPIC;
  }

  @Override
  public String toString() {
    if (partition != null) {
      return "partition " + partition;
    }
    return topic == null
        ? "the connector"
        : (kind == Kind.RETRIES ? "the retries of topic " : "topic ") + topic;
  }
}
