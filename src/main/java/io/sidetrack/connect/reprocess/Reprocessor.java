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
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The reprocessor's main loop. It takes the dead letters of each DLQ partition in order, keeps to
 * the rate limit, and turns the {@link ReprocessDecider}'s decisions into source records.
 */
final class Reprocessor implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Reprocessor.class);
  private static final long REFRESH_NANOS = SECONDS.toNanos(1);
  private static final long REPORT_NANOS = MINUTES.toNanos(1);

  /**
   * How far replays may fall behind the configured rate and still catch up afterwards. It is longer
   * than the task's sleep between idle polls, so that the sleep does not lower the rate.
   */
  private static final long MAX_CATCH_UP_NANOS = MILLISECONDS.toNanos(100);

  private final String name;
  private final ReplayDestination destination;
  private final ReprocessDecider decider;
  private final DlqReader dlqReader;
  private final RangeReader rangeReader;
  private final LargeReplayWriter largeReplays;

  /** How many records the worker has been given, and has not yet reported as written. */
  private final AtomicLong unwritten = new AtomicLong();

  private final long nanosPerReplay;
  private final Map<Kind, Long> decisionCounts = new EnumMap<>(Kind.class);
  private long nextReplay = System.nanoTime();
  private long nextRefresh = nextReplay;
  private long nextReport = nextReplay;
  private boolean hasUnreportedProgress;
  private int round;

  /** The caller still has to close the cluster, the destination and the correction. */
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
    largeReplays = new LargeReplayWriter(cluster, config);
  }

  /**
   * Processes at most one fetch of dead letters, and adds the resulting replays and refusal events
   * to {@code records}. Returns whether it moved past any dead letter. If this throws, the caller
   * must still hand the added records to the worker, because their dead letters will not be read
   * again.
   */
  boolean poll(List<SourceRecord> records) {
    if (isDue(nextRefresh)) {
      dlqReader.refresh(destination.refreshAndListDlqs());
      nextRefresh = System.nanoTime() + REFRESH_NANOS;
    }
    List<DlqPartitionReader> readers = new ArrayList<>(dlqReader.partitionReaders());
    // Each poll starts at another partition, so that a busy partition cannot starve the others.
    Collections.rotate(readers, round++);
    boolean progressed = readers.stream().anyMatch(reader -> pollPartition(reader, records));
    hasUnreportedProgress |= progressed;
    if (dlqReader.isFinished()) {
      log.info("{} has finished its run. {}", name, summary());
    } else if (hasUnreportedProgress && isDue(nextReport)) {
      log.info("{} is running. {}", name, summary());
      nextReport = System.nanoTime() + REPORT_NANOS;
      hasUnreportedProgress = false;
    }
    return progressed;
  }

  private boolean pollPartition(DlqPartitionReader reader, List<SourceRecord> records) {
    reader.fetchIfEmpty(rangeReader);
    int before = reader.buffered.size();
    while (!reader.buffered.isEmpty() && isDue(nextReplay)) {
      ReprocessDecision decision = decider.decide(reader.buffered);
      if (decision.kind() == Kind.WAIT) {
        break;
      }
      OrderedProducer.TopicRecord record = decision.record();
      if (record != null && largeReplays.handles(record)) {
        // The replay must not pass an earlier one of its key that the worker still holds.
        if (unwritten.get() > 0) {
          break;
        }
        record = largeReplays.write(record) ? null : record;
      }
      if (decision.kind() == Kind.REPLAYED) {
        nextReplay = Math.max(nextReplay, System.nanoTime() - MAX_CATCH_UP_NANOS) + nanosPerReplay;
      }
      decisionCounts.merge(decision.kind(), 1L, Long::sum);
      DlqOffset nextOffset = reader.advance();
      if (record != null) {
        unwritten.incrementAndGet();
        records.add(toSourceRecord(record, reader, nextOffset));
      }
    }
    return reader.buffered.size() < before;
  }

  /** Notes that the worker has written one record. Any thread may call this. */
  void onRecordWritten() {
    unwritten.decrementAndGet();
  }

  boolean isFinished() {
    return dlqReader.isFinished();
  }

  private static boolean isDue(long nanoTime) {
    return System.nanoTime() - nanoTime >= 0;
  }

  /**
   * The record is given no timestamp, so it gets the time of writing, and its retention counts from
   * then.
   */
  private static SourceRecord toSourceRecord(
      OrderedProducer.TopicRecord record, DlqPartitionReader reader, DlqOffset nextOffset) {
    RecordBytes recordBytes = record.bytes();
    ConnectHeaders headers = new ConnectHeaders();
    recordBytes
        .headers()
        .forEach(h -> headers.add(h.key(), h.value(), Schema.OPTIONAL_BYTES_SCHEMA));
    return new SourceRecord(
        DlqOffset.sourcePartitionOf(reader.partition),
        nextOffset.toSourceOffset(),
        record.topic(),
        record.partition(),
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
    largeReplays.close();
    decider.close();
  }
}
