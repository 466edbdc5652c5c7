package io.sidetrack.connect.triage.request;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.TriageException;
import io.sidetrack.connect.triage.codec.FieldChange;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.WrappedConnector;
import io.sidetrack.connect.triage.replay.ConnectorRecipient;
import io.sidetrack.connect.triage.replay.ReplayPlanner;
import io.sidetrack.connect.triage.replay.ReplayRecipient;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Builds the Kafka records that carry operators' requests to a connector's tasks. It is not
 * thread-safe.
 */
public final class RequestFactory {
  private final WrappedConnector connector;
  private final ConnectorRecipient recipient;

  public RequestFactory(ClusterClient cluster, WrappedConnector connector) {
    this.connector = connector;
    this.recipient = new ConnectorRecipient(connector, topic -> cluster.partitionsOf(topic).size());
  }

  /** The connector, as the recipient that a {@link ReplayPlanner} checks each record against. */
  public ReplayRecipient replayRecipient() {
    return recipient;
  }

  /**
   * Builds the request for a replay that the {@link ReplayPlanner} has decided on.
   *
   * @param codecs used to find the fields that a correction changes
   * @throws TriageException if the record's bytes are gone
   */
  public OperatorRequest buildReplayRequest(
      StoredRecord stored,
      RecordBytes bytes,
      boolean allowStale,
      Requester requester,
      RecordCodecs codecs) {
    if (stored.copyStatus() == StoredRecord.CopyStatus.GONE) {
      throw new TriageException(
          "%s cannot be replayed. Its bytes at %s are deleted or damaged."
              .formatted(stored.id(), stored.location()));
    }
    FailedRecord original = stored.failedRecord();
    RawRecord record = stored.record();
    FailedRecord failedRecord =
        new FailedRecord(
            new RawRecord(
                recipient.addressForReplayRequest(stored),
                record.timestamp(),
                record.timestampType(),
                bytes),
            connector.name(),
            original.task(),
            original.attempts(),
            original.replays(),
            original.firstFailure(),
            0,
            null,
            null,
            false,
            original.putBefore() || original.maybeDelivered(),
            addressOfOriginal(stored, bytes));
    CaseSummary c = stored.openCase();
    return OperatorRequest.replay(
            c == null ? OperatorRequest.NEW_CASE : c.slot(),
            stored.location(),
            failedRecord,
            bytes,
            allowStale,
            requester.withChanged(changedFields(record, bytes, codecs)))
        .replacing(c == null ? null : c.requestEndedBy(OperatorRequest.Action.REPLAY));
  }

  /** Where the record's original is stored; null if these bytes are the original's. */
  private static @Nullable RecordAddress addressOfOriginal(StoredRecord stored, RecordBytes bytes) {
    RecordBytes original = stored.isEdited() ? stored.original() : stored.record().bytes();
    return original != null && original.hasSameContent(bytes)
        ? null
        : requireNonNullElse(stored.failedRecord().correctedFrom(), stored.location());
  }

  private static List<String> changedFields(
      RawRecord record, RecordBytes bytes, RecordCodecs codecs) {
    return record.bytes().hasSameContent(bytes)
        ? List.of()
        : codecs.diff(record, bytes).stream().map(FieldChange::path).toList();
  }

  /**
   * Serializes a request, and addresses it to the partition of {@code retry-1} that the owning task
   * reads.
   *
   * @throws TriageException if the connector has not accepted that topic as its own
   */
  public OrderedProducer.TopicRecord toRecord(OperatorRequest request) {
    TopicPartition target =
        connector.requestPartitionOf(request.failedRecord().origin().topicPartition());
    if (connector.description().isPending(target.topic())) {
      throw new TriageException(
          "%s takes no requests yet, because it has not accepted topic %s. sidetrack status says why."
              .formatted(connector.name(), target.topic()));
    }
    return new OrderedProducer.TopicRecord(target, FailedRecordSerde.write(request));
  }
}
