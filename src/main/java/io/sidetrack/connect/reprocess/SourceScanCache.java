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

/** Looks in the source for later records of a letter's key. One scan serves a fetch of letters. */
final class SourceScanCache {
  /** A rate limit or a delay can hold letters back while the source moves on. */
  private static final Duration VALIDITY = Duration.ofSeconds(10);

  private final ClusterClient cluster;
  private final Function<ConsumerRecord<byte[], byte[]>, StoredRecord> reader;
  private final Map<TopicPartition, Scan> scans = new HashMap<>();

  private record Scan(OvertakenScanner result, long lastLetter, Instant until) {}

  SourceScanCache(
      ClusterClient cluster, Function<ConsumerRecord<byte[], byte[]>, StoredRecord> reader) {
    this.cluster = cluster;
    this.reader = reader;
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
    if (scan == null || at.offset() > scan.lastLetter() || Instant.now().isAfter(scan.until())) {
      scan = scan(buffered.stream().map(reader).toList());
      scans.put(at.topicPartition(), scan);
    }
    return scan.result().findingFor(stored);
  }

  private Scan scan(List<StoredRecord> letters) {
    OvertakenScanner scan = new OvertakenScanner(cluster);
    letters.forEach(scan::add);
    scan.run();
    long last = letters.get(letters.size() - 1).location().offset();
    return new Scan(scan, last, Instant.now().plus(VALIDITY));
  }
}
