package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.SourceScan;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Looks in the source for later records of a letter's key. One scan serves a fetch of letters. */
final class LaterRecords {
  /** A rate limit or a delay can hold letters back while the source moves on. */
  private static final Duration VALIDITY = Duration.ofSeconds(10);

  private final Cluster cluster;
  private final Function<ConsumerRecord<byte[], byte[]>, Item> reader;
  private final Map<TopicPartition, Scan> scans = new HashMap<>();

  private record Scan(SourceScan result, long lastLetter, Instant until) {}

  LaterRecords(Cluster cluster, Function<ConsumerRecord<byte[], byte[]>, Item> reader) {
    this.cluster = cluster;
    this.reader = reader;
  }

  /** Why the letter, which is the first of those ahead, may be stale; or null. */
  @Nullable String objection(Item stored, Collection<ConsumerRecord<byte[], byte[]>> ahead) {
    Address at = stored.location();
    Scan scan = scans.get(at.topicPartition());
    if (scan == null || at.offset() > scan.lastLetter() || Instant.now().isAfter(scan.until())) {
      scan = scan(ahead.stream().map(reader).toList());
      scans.put(at.topicPartition(), scan);
    }
    return scan.result().objection(stored);
  }

  private Scan scan(List<Item> letters) {
    SourceScan scan = new SourceScan(cluster);
    letters.forEach(scan::add);
    scan.run();
    long last = letters.get(letters.size() - 1).location().offset();
    return new Scan(scan, last, Instant.now().plus(VALIDITY));
  }
}
