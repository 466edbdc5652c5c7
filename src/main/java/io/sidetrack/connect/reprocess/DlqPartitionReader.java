package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.store.kafka.RangeReader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads one partition of a DLQ, one fetch at a time. A dead letter stays at the head of the buffer
 * until {@link #advance} is called, so it can be examined again after a wait or an outage.
 */
final class DlqPartitionReader {
  final TopicPartition partition;

  /** The dead letters that have been fetched, and about which no final decision has been made. */
  final Deque<ConsumerRecord<byte[], byte[]>> buffered = new ArrayDeque<>();

  private final DlqOffset.@Nullable Run run;
  private long nextFetchOffset;
  private long endOffset;

  DlqPartitionReader(TopicPartition partition, DlqOffset start) {
    this.partition = partition;
    this.run = start.run();
    this.nextFetchOffset = start.offset();
  }

  /**
   * Sets how far to read, given the partition's present end offset. With {@code
   * reprocess.mode=once}, reading never goes past the end offset that the partition had when the
   * run started.
   */
  void updateEndOffset(long latest) {
    endOffset = run == null ? latest : Math.min(latest, run.end());
  }

  void fetchIfEmpty(RangeReader rangeReader) {
    if (!buffered.isEmpty() || nextFetchOffset >= endOffset) {
      return;
    }
    rangeReader.startScan(Map.of(partition, nextFetchOffset), Map.of(partition, endOffset));
    while (buffered.isEmpty() && !rangeReader.isDone()) {
      buffered.addAll(rangeReader.nextRecords());
    }
    nextFetchOffset = rangeReader.isDone() ? endOffset : buffered.getLast().offset() + 1;
  }

  /** Removes the first buffered dead letter, and returns the offset to resume from after it. */
  DlqOffset advance() {
    return new DlqOffset(buffered.remove().offset() + 1, run);
  }

  boolean isAtEnd() {
    return buffered.isEmpty() && nextFetchOffset >= endOffset;
  }
}
