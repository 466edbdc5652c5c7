package io.sidetrack.connect.triage.health;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.health.SourcePartition.Lag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.AuthorizationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds how many records wait in each source partition, and since when. It needs only the right to
 * describe the source.
 *
 * <p>Two things make this more than a subtraction. The offsets at the end of a partition may hold
 * no record, because a sink never commits past a transaction's marker or aborted records. And Kafka
 * does not store when a record arrived: its timestamp is whatever the producer chose. So the reader
 * remembers what earlier calls saw, which bounds the arrival whatever the timestamp says. It is not
 * thread-safe.
 */
final class LagReader {
  private static final Logger log = LoggerFactory.getLogger(LagReader.class);
  private static final long TIME_RESOLUTION_MS = 500;

  /** A producer usually ends its transaction within this time after its last record. */
  private static final long MARKER_DELAY_MS = 1_000;

  private final ClusterClient cluster;
  private final Map<TopicPartition, Sighting> sightings = new HashMap<>();
  private final Map<TopicPartition, Scan> scans = new HashMap<>();

  /**
   * The offsets below {@code end} were there at {@code time}, and those of them that are still
   * unread came after {@code previousTime}.
   */
  private record Sighting(long end, long time, long previousTime) {}

  /** The offset of the first record in a range, or the range's end if it has none. */
  private record Scan(Range range, long firstRecord) {
    boolean holdsFor(Range later) {
      return later.equals(range) || (later.from == range.from && firstRecord < range.end);
    }
  }

  /** The offsets that count as lag, without those that retention has deleted. */
  record Range(TopicPartition source, long from, long end, boolean hasOpenTransaction) {
    long size() {
      return Math.max(0, end - from);
    }
  }

  LagReader(ClusterClient cluster) {
    this.cluster = cluster;
  }

  List<Range> readRanges(
      List<TopicPartition> partitions, ToLongFunction<TopicPartition> firstUnread) {
    Map<TopicPartition, ClusterClient.Bounds> bounds = cluster.boundsOf(partitions);
    List<Range> ranges = new ArrayList<>();
    for (TopicPartition source : partitions) {
      ClusterClient.Bounds each = requireNonNull(bounds.get(source));
      long from = Math.max(each.earliest(), firstUnread.applyAsLong(source));
      // Only a consumer that reads uncommitted records can be beyond the last stable offset.
      boolean open = from > each.lastStable();
      ranges.add(new Range(source, from, open ? each.highWatermark() : each.lastStable(), open));
    }
    return ranges;
  }

  /**
   * Returns the lag of each range.
   *
   * @param movedAt when each partition's position last moved
   * @param knownToRun whether Connect says that the connector runs, and so is not paused
   */
  Map<TopicPartition, Lag> measure(
      List<Range> ranges, ToLongFunction<TopicPartition> movedAt, boolean knownToRun, long now) {
    List<Range> unread = ranges.stream().filter(range -> range.size() > 0).toList();
    Set<Range> resting =
        unread.stream()
            .filter(r -> now - movedAt.applyAsLong(r.source) > HealthRules.COMMIT_INTERVAL_MS)
            .collect(Collectors.toSet());
    findFirstRecords(resting);
    ranges.forEach(range -> noteSighting(range, now));
    Map<TopicPartition, Long> timestamps = findTimestamps(unread, movedAt, now);
    Map<TopicPartition, Lag> lags = new HashMap<>();
    for (Range range : unread) {
      long timestamp = timestamps.getOrDefault(range.source, 0L);
      boolean mayBeMarkers = resting.contains(range) && !isScanned(range);
      boolean takenForMarker =
          mayBeMarkers
              && range.size() == 1
              && (knownToRun || timestamp <= movedAt.applyAsLong(range.source) + MARKER_DELAY_MS);
      long records = range.end - firstRecordOf(range);
      if (takenForMarker || records == 0) {
        log.debug("The last offsets of {} are taken to hold no record", range.source);
      } else {
        Sighting seen = requireNonNull(sightings.get(range.source));
        long arrivedAt = Math.max(seen.previousTime, Math.min(timestamp, seen.time));
        lags.put(range.source, new Lag(records, arrivedAt, seen.time, mayBeMarkers));
      }
    }
    return lags;
  }

  private void noteSighting(Range range, long now) {
    Sighting last = sightings.get(range.source);
    long position = firstRecordOf(range);
    if (last == null || position >= last.end || range.end < last.end) {
      sightings.put(range.source, new Sighting(range.end, now, last == null ? 0 : last.time));
    }
  }

  private boolean isScanned(Range range) {
    Scan scan = scans.get(range.source);
    return scan != null && scan.holdsFor(range);
  }

  private long firstRecordOf(Range range) {
    return isScanned(range) ? requireNonNull(scans.get(range.source)).firstRecord : range.from;
  }

  /** Reads each range up to its first record, if the client may. */
  private void findFirstRecords(Set<Range> ranges) {
    Map<String, Boolean> readable = new HashMap<>();
    Map<TopicPartition, Range> open = new HashMap<>();
    for (Range range : ranges) {
      if (!isScanned(range)
          && !range.hasOpenTransaction
          && readable.computeIfAbsent(range.source.topic(), this::mayRead)) {
        open.put(range.source, range);
      }
    }
    if (open.isEmpty()) {
      return;
    }
    try (RangeReader reader = cluster.openRangeReader()) {
      for (startScan(reader, open); !reader.isDone(); ) {
        List<ConsumerRecord<byte[], byte[]>> records = reader.nextRecords();
        for (ConsumerRecord<byte[], byte[]> record : records) {
          Range range = open.remove(new TopicPartition(record.topic(), record.partition()));
          if (range != null) {
            scans.put(range.source, new Scan(range, record.offset()));
          }
        }
        if (!records.isEmpty()) {
          startScan(reader, open);
        }
      }
      open.values().forEach(range -> scans.put(range.source, new Scan(range, range.end)));
    } catch (ClusterException e) {
      // Some hosted clusters do not say beforehand what a client may do.
      if (!(e.getCause() instanceof AuthorizationException)) {
        throw e;
      }
      log.debug("The client may not read {}", open.keySet());
    }
  }

  private boolean mayRead(String topic) {
    return cluster.findMissingAcl(RequiredAcl.onTopic(topic, AclOperation.READ)).isEmpty();
  }

  private static void startScan(RangeReader reader, Map<TopicPartition, Range> ranges) {
    Map<TopicPartition, Long> from = new HashMap<>();
    Map<TopicPartition, Long> to = new HashMap<>();
    for (Range range : ranges.values()) {
      from.put(range.source, range.from);
      to.put(range.source, range.end);
    }
    reader.startScan(from, to);
  }

  /**
   * Finds the timestamp of each range's first record without reading it, by a binary search over
   * times. Strictly, the result is the highest timestamp up to that record. A partition gets no
   * entry if that lies in the future, because it then says nothing about the arrival.
   */
  private Map<TopicPartition, Long> findTimestamps(
      List<Range> ranges, ToLongFunction<TopicPartition> movedAt, long now) {
    Map<TopicPartition, Long> low = new HashMap<>();
    Map<TopicPartition, Long> high = new HashMap<>();
    Map<TopicPartition, Long> probes = new HashMap<>();
    ranges.forEach(range -> probes.put(range.source, now + TIME_RESOLUTION_MS));
    while (!probes.isEmpty()) {
      Map<TopicPartition, Long> found = cluster.firstOffsetsAtOrAfter(probes);
      for (Range range : ranges) {
        TopicPartition source = range.source;
        Long probe = probes.remove(source);
        if (probe == null) {
          continue;
        }
        long first = firstRecordOf(range);
        if (found.getOrDefault(source, Long.MAX_VALUE) > first) {
          high.put(source, probe);
          // How long before the last move a record came makes no difference beyond this.
          low.putIfAbsent(source, Math.max(0, movedAt.applyAsLong(source) - HealthRules.STALL_MS));
        } else if (high.containsKey(source)) {
          low.put(source, probe);
        }
        long earliest = low.getOrDefault(source, 0L);
        long span = high.getOrDefault(source, 0L) - earliest;
        if (span > TIME_RESOLUTION_MS) {
          probes.put(source, earliest + span / 2);
        }
      }
    }
    return low;
  }
}
