package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the operators' requests from a connector's first retry topic. A request is its own record
 * of who asked for what, so a tool needs no right to write events, and no request can be missing
 * from the audit trail. The class is not thread-safe.
 */
public final class RequestReader implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(RequestReader.class);

  private final ClusterClient cluster;
  private final Map<TopicPartition, Long> nextOffsets = new HashMap<>();
  private @Nullable RangeReader rangeReader;
  private @Nullable String refusal;

  public RequestReader(ClusterClient cluster) {
    this.cluster = cluster;
  }

  /**
   * Visits the requests that have come since the last call, in order within each partition.
   *
   * @param from the partitions to read, each with the lowest offset that is of interest
   */
  public void read(Map<TopicPartition, Long> from, Consumer<SentRequest> visitor) {
    try {
      scan(from, visitor);
      refusal = null;
    } catch (ClusterException e) {
      // Release 0.1.0 let a user look at dead letters with no right to read the retry topics.
      if (!e.isForbidden()) {
        throw e;
      }
      log.debug("The requests are left out, because Kafka does not allow reading them");
      refusal = e.getMessage();
    }
  }

  /** Kafka's message, if it did not allow the last read. */
  @Nullable String refusal() {
    return refusal;
  }

  private void scan(Map<TopicPartition, Long> from, Consumer<SentRequest> visitor) {
    List<TopicPartition> existing =
        from.keySet().stream()
            .map(TopicPartition::topic)
            .distinct()
            .flatMap(topic -> cluster.partitionsOf(topic).stream())
            .filter(from::containsKey)
            .toList();
    Map<TopicPartition, Long> ends = new HashMap<>(cluster.lastStableOffsets(existing));
    // A partition that ends below an offset that was read has been deleted and created again.
    ends.forEach(
        (partition, end) ->
            nextOffsets.computeIfPresent(partition, (same, next) -> next > end ? null : next));
    Map<TopicPartition, Long> starts = new HashMap<>(from);
    nextOffsets.forEach((partition, next) -> starts.merge(partition, next, Math::max));
    ends.entrySet().removeIf(end -> starts.getOrDefault(end.getKey(), 0L) >= end.getValue());
    if (ends.isEmpty()) {
      return;
    }
    if (rangeReader == null) {
      rangeReader = cluster.openRangeReader();
    }
    rangeReader.scan(
        starts,
        ends,
        record -> {
          visitIfRequest(record, visitor);
          nextOffsets.put(
              new TopicPartition(record.topic(), record.partition()), record.offset() + 1);
        });
    nextOffsets.putAll(ends);
  }

  private static void visitIfRequest(
      ConsumerRecord<byte[], byte[]> record, Consumer<SentRequest> visitor) {
    RecordAddress at = new RecordAddress(record.topic(), record.partition(), record.offset());
    try {
      OperatorRequest request = FailedRecordSerde.readRequest(RecordBytes.of(record));
      if (request != null) {
        visitor.accept(SentRequest.of(request, at, record.timestamp()));
      }
    } catch (NewerFormatException e) {
      throw e;
    } catch (FormatException e) {
      log.debug("Ignoring the damaged request at {}, as the task does", at);
    }
  }

  @Override
  public void close() {
    if (rangeReader != null) {
      rangeReader.close();
    }
  }
}
