package io.sidetrack.connect.triage.request;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.TriageException;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Makes the records that ask a sink's tasks to act. It is not thread-safe. */
public final class RequestFactory {
  private final ClusterClient cluster;
  private final WrappedConnector connector;
  private final Map<String, Integer> partitionCounts = new HashMap<>();

  public RequestFactory(ClusterClient cluster, WrappedConnector sink) {
    this.cluster = cluster;
    this.connector = sink;
  }

  /** Why the replay would be refused, or never be read; null if it can be sent. */
  public @Nullable String replayRefusalReason(StoredRecord stored, boolean allowStale) {
    if (stored.copyStatus() != StoredRecord.CopyStatus.CURRENT) {
      return stored.replayRefusalReason(allowStale);
    }
    if (!stored.parsed().topicKnown()) {
      return "The letter does not name its topic: give --origin-topic";
    }
    RecordAddress id = stored.id();
    if (!connector.subscribesTo(id.topic())) {
      return "Connector " + connector.name() + " does not read topic " + id.topic();
    }
    if (originInSourceTopic(stored).partition() >= partitionCount(id.topic())) {
      return "There is no source partition " + id.topicPartition();
    }
    return stored.replayRefusalReason(allowStale);
  }

  /**
   * A replay of the letter's own bytes, or of a correction. Ask {@link #replayRefusalReason} first.
   *
   * @throws TriageException if the letter's bytes are gone
   */
  public OperatorRequest replay(
      StoredRecord stored, RecordBytes bytes, boolean allowStale, Requester requester) {
    if (stored.copyStatus() == StoredRecord.CopyStatus.GONE) {
      throw new TriageException(
          stored.id() + " cannot be replayed. " + stored.replayRefusalReason(true) + ".");
    }
    FailedRecord found = stored.failedRecord();
    RawRecord record = stored.record();
    FailedRecord failedRecord =
        new FailedRecord(
            new RawRecord(
                originInSourceTopic(stored), record.timestamp(), record.timestampType(), bytes),
            connector.name(),
            found.task(),
            found.attempts(),
            found.replays(),
            found.firstFailure(),
            0,
            null,
            null,
            false);
    long slot = stored.openCase() == null ? OperatorRequest.NEW_CASE : stored.openCase().slot();
    return OperatorRequest.replay(
        slot, stored.location(), failedRecord, bytes, allowStale, requester);
  }

  /** The request as a record, with the partition of {@code retry-1} that it has to go to. */
  public OrderedProducer.TopicRecord toRecord(OperatorRequest request) {
    TopicPartition source = request.failedRecord().origin().topicPartition();
    return new OrderedProducer.TopicRecord(
        connector.requestPartitionOf(source), FailedRecordSerde.write(request));
  }

  /** A letter with no origin has its DLQ's partition, which the source topic may lack. */
  private RecordAddress originInSourceTopic(StoredRecord stored) {
    RecordAddress id = stored.id();
    return stored.parsed().originKnown()
        ? id
        : new RecordAddress(
            id.topic(), id.partition() % Math.max(1, partitionCount(id.topic())), id.offset());
  }

  private int partitionCount(String topic) {
    return partitionCounts.computeIfAbsent(topic, same -> cluster.partitionsOf(topic).size());
  }
}
