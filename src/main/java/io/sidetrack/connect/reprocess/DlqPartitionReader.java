package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.store.kafka.RangeReader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Goes through one partition of a DLQ, a fetch at a time. A letter stays first until passed. */
final class DlqPartitionReader {
  final TopicPartition partition;

  /** Read and not yet passed. */
  final Deque<ConsumerRecord<byte[], byte[]>> buffered = new ArrayDeque<>();

  private final DlqOffset.@Nullable Run run;
  private long nextFetchOffset;
  private long endOffset;

  DlqPartitionReader(TopicPartition partition, DlqOffset start) {
    this.partition = partition;
    this.run = start.run();
    this.nextFetchOffset = start.offset();
  }

  /** Takes the partition's present end. A single run stops at its own. */
  void updateEndOffset(long latest) {
    endOffset = run == null ? latest : Math.min(latest, run.end());
  }

  /** Reads on if nothing lies ahead. */
  void fetchIfEmpty(RangeReader rangeReader) {
    if (!buffered.isEmpty() || nextFetchOffset >= endOffset) {
      return;
    }
    rangeReader.start(Map.of(partition, nextFetchOffset), Map.of(partition, endOffset));
    while (buffered.isEmpty() && !rangeReader.isDone()) {
      buffered.addAll(rangeReader.nextRecords());
    }
    nextFetchOffset = rangeReader.isDone() ? endOffset : buffered.getLast().offset() + 1;
  }

  /** Moves past the first letter, and returns the place after it. */
  DlqOffset advance() {
    return new DlqOffset(buffered.remove().offset() + 1, run);
  }

  boolean atEnd() {
    return buffered.isEmpty() && nextFetchOffset >= endOffset;
  }
}
