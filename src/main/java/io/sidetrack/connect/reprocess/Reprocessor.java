package io.sidetrack.connect.reprocess;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.reprocess.ReprocessDecision.Kind;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the DLQ's letters in order and at the allowed rate, and turns decisions into records. */
final class Reprocessor implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Reprocessor.class);
  private static final long REFRESH_NANOS = SECONDS.toNanos(1);
  private static final long REPORT_NANOS = MINUTES.toNanos(1);

  /** How much unused time may be made up for. It outlasts the task's rest between polls. */
  private static final long MAX_CATCH_UP_NANOS = MILLISECONDS.toNanos(100);

  private final String name;
  private final ReplayDestination destination;
  private final ReprocessDecider decider;
  private final DlqReader dlqReader;
  private final RangeReader rangeReader;
  private final long nanosPerReplay;
  private final Map<Kind, Long> decisionCounts = new EnumMap<>(Kind.class);
  private long nextReplay = System.nanoTime();
  private long nextRefresh = nextReplay;
  private long nextReport = nextReplay;
  private boolean unreported;
  private int round;

  /** The cluster, the destination and the correction stay the caller's to close. */
  Reprocessor(
      ReprocessorConfig config,
      ClusterClient cluster,
      ReplayDestination destination,
      ConfiguredCorrection correction,
      OffsetStorageReader offsets) {
    this.destination = destination;
    name = config.name();
    decider = new ReprocessDecider(config, cluster, destination, correction);
    dlqReader = new DlqReader(cluster, offsets, config.runsOnce());
    nanosPerReplay = SECONDS.toNanos(1) / config.getInt(ReprocessorConfig.RATE);
    rangeReader = cluster.openRangeReader();
  }

  /**
   * Goes through at most one fetch of letters, and says whether it passed any. If it throws, the
   * records added so far still stand for letters that it has passed.
   */
  boolean poll(List<SourceRecord> records) {
    if (isDue(nextRefresh)) {
      dlqReader.refresh(destination.refresh());
      nextRefresh = System.nanoTime() + REFRESH_NANOS;
    }
    List<DlqPartitionReader> cursors = new ArrayList<>(dlqReader.partitionReaders());
    Collections.rotate(cursors, round++);
    boolean moved = cursors.stream().anyMatch(reader -> pollPartition(reader, records));
    unreported |= moved;
    if (dlqReader.finished()) {
      log.info("{} has finished its run. {}", name, summary());
    } else if (unreported && isDue(nextReport)) {
      log.info("{} is at work. {}", name, summary());
      nextReport = System.nanoTime() + REPORT_NANOS;
      unreported = false;
    }
    return moved;
  }

  private boolean pollPartition(DlqPartitionReader reader, List<SourceRecord> records) {
    reader.fetchIfEmpty(rangeReader);
    int before = reader.buffered.size();
    while (!reader.buffered.isEmpty() && isDue(nextReplay)) {
      ReprocessDecision decision = decider.decide(reader.buffered);
      if (decision.kind() == Kind.WAIT) {
        break;
      }
      if (decision.kind() == Kind.REPLAYED) {
        nextReplay = Math.max(nextReplay, System.nanoTime() - MAX_CATCH_UP_NANOS) + nanosPerReplay;
      }
      decisionCounts.merge(decision.kind(), 1L, Long::sum);
      DlqOffset after = reader.advance();
      if (decision.record() != null) {
        records.add(toSourceRecord(decision.record(), reader, after));
      }
    }
    return reader.buffered.size() < before;
  }

  boolean finished() {
    return dlqReader.finished();
  }

  private static boolean isDue(long nanoTime) {
    return System.nanoTime() - nanoTime >= 0;
  }

  /** It has no timestamp, so it gets the time of writing, and retention counts from then. */
  private static SourceRecord toSourceRecord(
      OrderedProducer.TopicRecord item, DlqPartitionReader reader, DlqOffset after) {
    RecordBytes recordBytes = item.bytes();
    ConnectHeaders headers = new ConnectHeaders();
    recordBytes
        .headers()
        .forEach(h -> headers.add(h.key(), h.value(), Schema.OPTIONAL_BYTES_SCHEMA));
    return new SourceRecord(
        DlqOffset.sourcePartitionOf(reader.partition),
        after.toSourceOffset(),
        item.topic(),
        item.partition(),
        Schema.OPTIONAL_BYTES_SCHEMA,
        recordBytes.key(),
        Schema.OPTIONAL_BYTES_SCHEMA,
        recordBytes.value(),
        null,
        headers);
  }

  private String summary() {
    return "Since the task started: %d replayed, %d refused, %d not selected, %d dealt with before.%s"
        .formatted(
            decisionCounts.getOrDefault(Kind.REPLAYED, 0L),
            decisionCounts.getOrDefault(Kind.REFUSED, 0L),
            decisionCounts.getOrDefault(Kind.NOT_SELECTED, 0L),
            decisionCounts.getOrDefault(Kind.DEALT_WITH, 0L),
            decider.describeFilterErrors());
  }

  @Override
  public void close() {
    rangeReader.close();
    decider.close();
  }
}
