package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.List;
import org.apache.kafka.common.errors.AuthorizationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes the replays that are too large for the worker's producer, which by default refuses a
 * record over 1 MiB and compresses nothing. Sidetrack's own producer finds a codec under which they
 * fit.
 *
 * <p>The worker stores no offset for such a replay, so a restart may read its dead letter again.
 * That is harmless only for the replay of an open case, so all others are left to the worker.
 */
final class LargeReplayWriter implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(LargeReplayWriter.class);
  private static final int LARGE_BYTES = 1_000_000;

  private final OrderedProducer producer;
  private final boolean replaysToConnector;

  LargeReplayWriter(ClusterClient cluster, ReprocessorConfig config) {
    producer = cluster.openProducer();
    replaysToConnector = config.optionalString(ReprocessorConfig.CONNECTOR) != null;
  }

  boolean handles(OrderedProducer.TopicRecord record) {
    if (!replaysToConnector || record.bytes().size() <= LARGE_BYTES) {
      return false;
    }
    OperatorRequest request = FailedRecordSerde.readRequest(record.bytes());
    return request != null && request.slot() != OperatorRequest.NEW_CASE;
  }

  /** Writes the replay, or returns false if only the worker's producer may write to its topic. */
  boolean write(OrderedProducer.TopicRecord record) {
    try {
      log.debug("Wrote a large replay to {}", producer.sendAndWait(List.of(record)).get(0));
      return true;
    } catch (ClusterException e) {
      if (!(e.getCause() instanceof AuthorizationException)) {
        throw e;
      }
      log.warn(
          "A replay of {} bytes is left to the worker's producer, which needs producer.override.max.request.size for it. {} {}",
          record.bytes().size(),
          e.getMessage(),
          e.advice());
      return false;
    }
  }

  @Override
  public void close() {
    producer.close();
  }
}
