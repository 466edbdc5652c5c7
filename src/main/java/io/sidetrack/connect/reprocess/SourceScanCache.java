package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.OvertakenScanner;
import io.sidetrack.connect.triage.replay.SourceScan;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Scans the source topic for later records of dead letters' keys. A scan is expensive, so one scan
 * serves all the buffered dead letters of a DLQ partition.
 */
final class SourceScanCache {
  /**
   * How long the result of a scan is reused. The time is limited because the rate limit or the
   * configured delay can keep dead letters in the buffer while new records, which the scan has not
   * seen, reach the source.
   */
  private static final Duration VALIDITY = Duration.ofSeconds(10);

  private final ClusterClient cluster;
  private final Function<ConsumerRecord<byte[], byte[]>, StoredRecord> parser;
  private final Map<TopicPartition, Scan> scans = new HashMap<>();

  private record Scan(OvertakenScanner result, long lastDlqOffset, Instant until) {}

  SourceScanCache(
      ClusterClient cluster, Function<ConsumerRecord<byte[], byte[]>, StoredRecord> parser) {
    this.cluster = cluster;
    this.parser = parser;
  }

  /**
   * What the source topic shows about a dead letter, which must be the first of {@code buffered}.
   */
  SourceScan.Finding findingFor(
      StoredRecord stored, Collection<ConsumerRecord<byte[], byte[]>> buffered) {
    if (!stored.parsed().topicKnown()) {
      return SourceScan.Finding.TOPIC_UNKNOWN;
    }
    RecordAddress at = stored.location();
    Scan scan = scans.get(at.topicPartition());
    if (scan == null || at.offset() > scan.lastDlqOffset() || Instant.now().isAfter(scan.until())) {
      scan = scan(buffered.stream().map(parser).toList());
      scans.put(at.topicPartition(), scan);
    }
    return scan.result().findingFor(stored);
  }

  private Scan scan(List<StoredRecord> deadLetters) {
    OvertakenScanner scan = new OvertakenScanner(cluster);
    deadLetters.forEach(scan::add);
    scan.scanSource();
    long last = deadLetters.get(deadLetters.size() - 1).location().offset();
    return new Scan(scan, last, Instant.now().plus(VALIDITY));
  }
}
