package io.sidetrack.connect.triage.replay;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.WrappedConnector;
import io.sidetrack.connect.triage.replay.ReplayDecision.LeftOut;
import io.sidetrack.connect.triage.replay.ReplayDecision.Reason;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A wrapped connector as the recipient of replays. Only the task that owns a record's source
 * partition reads requests about the record, so that partition must exist and be subscribed to.
 * This class caches partition counts, and is not thread-safe.
 */
public final class ConnectorRecipient implements ReplayRecipient {
  private final WrappedConnector connector;
  private final Function<String, Integer> countPartitions;
  private final Map<String, Integer> partitionCounts = new HashMap<>();

  /** Takes a function that gives a topic's partition count, or 0 if the topic does not exist. */
  public ConnectorRecipient(WrappedConnector connector, Function<String, Integer> countPartitions) {
    this.connector = connector;
    this.countPartitions = countPartitions;
  }

  @Override
  public @Nullable LeftOut reasonToLeaveOut(StoredRecord stored) {
    if (!stored.parsed().topicKnown()) {
      return ReplayPlanner.TOPIC_UNKNOWN;
    }
    RecordAddress id = stored.id();
    if (!connector.subscribesTo(id.topic())) {
      return new LeftOut(
          Reason.TOPIC_NOT_SUBSCRIBED,
          "Connector " + connector.name() + " does not read topic " + id.topic());
    }
    if (addressForReplayRequest(stored).partition() >= sourcePartitionCount(id.topic())) {
      return new LeftOut(
          Reason.NO_SOURCE_PARTITION, "There is no source partition " + id.topicPartition());
    }
    return null;
  }

  /**
   * The source topic, partition and offset to put in the record's replay request. This is normally
   * the record's id. If a dead letter's headers do not give its source position, its id holds its
   * DLQ partition instead. The source topic may have fewer partitions than the DLQ, so that number
   * is mapped onto a source partition that exists.
   */
  public RecordAddress addressForReplayRequest(StoredRecord stored) {
    RecordAddress id = stored.id();
    return stored.parsed().originKnown()
        ? id
        : new RecordAddress(
            id.topic(),
            id.partition() % Math.max(1, sourcePartitionCount(id.topic())),
            id.offset());
  }

  private int sourcePartitionCount(String topic) {
    return partitionCounts.computeIfAbsent(topic, countPartitions);
  }
}
