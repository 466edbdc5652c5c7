package io.sidetrack.connect.delivery.partition;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.sidetrack.connect.delivery.port.BufferedSettings;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.JournalEntry.BufferedProgress;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The offsets of one partition's records that a buffered sink has taken and not yet committed. Only
 * offsets are kept: if the sink loses the records, they are read from Kafka again. In confirmed
 * mode the buffer is always empty.
 *
 * <p>The offsets are kept for each <em>sink partition</em>, the partition under which the sink
 * knows the record. A source partition has only one. A partition of the replay topic may have one
 * for each source topic, and the sink commits each of them separately.
 */
public final class SinkBuffer {
  /**
   * Every gap in the offsets begins a new range. Beyond this many ranges they are merged into one,
   * at the cost that a case among them waits for a later commit.
   */
  private static final int MAX_RANGES = 10_000;

  private static final class SinkPartition {
    final RangeSet<Long> uncommitted = TreeRangeSet.create();
    long position;

    /** How many of those offsets hold no record, and are there only because ranges were merged. */
    long mergedGaps;

    /**
     * The sink's highest commit. It may cover part of a failed batch, and outlives the sink's task.
     */
    long committed;
  }

  private final Map<TopicPartition, SinkPartition> sinkPartitions = new LinkedHashMap<>();
  private long groupOffset = -1;
  private boolean awaitsCommit;
  private long lastTakenAt;
  private @Nullable Long requestedSeek;

  /** Notes that the sink has taken the records from {@code from} up to, but without, {@code to}. */
  public void add(TopicPartition sinkPartition, long from, long to) {
    SinkPartition partition = get(sinkPartition);
    partition.uncommitted.add(Range.closedOpen(from, to));
    partition.position = to;
    if (partition.uncommitted.asRanges().size() > MAX_RANGES) {
      long records = sizeOf(partition.uncommitted);
      partition.uncommitted.add(partition.uncommitted.span());
      partition.mergedGaps += sizeOf(partition.uncommitted) - records;
    }
  }

  /** When the sink last took a record, or 0. */
  public long lastTakenAt() {
    return lastTakenAt;
  }

  public void setLastTakenAt(long time) {
    lastTakenAt = time;
  }

  /** Removes a record that the sink has reported, and will therefore never commit. */
  public void remove(RecordAddress sinkAddress) {
    long offset = sinkAddress.offset();
    get(sinkAddress.topicPartition()).uncommitted.remove(Range.closedOpen(offset, offset + 1));
  }

  /** Removes the records below an offset that the sink has committed, and returns their number. */
  public long removeBelow(TopicPartition sinkPartition, long offset) {
    SinkPartition partition = get(sinkPartition);
    partition.committed = Math.max(partition.committed, offset);
    RangeSet<Long> uncommitted = partition.uncommitted;
    long offsets = sizeOf(uncommitted.subRangeSet(Range.lessThan(offset)));
    uncommitted.remove(Range.lessThan(offset));
    long gaps = Math.min(partition.mergedGaps, Math.max(0, offsets - 1));
    partition.mergedGaps -= gaps;
    return offsets - gaps;
  }

  private static long sizeOf(RangeSet<Long> offsets) {
    return offsets.asRanges().stream()
        .mapToLong(range -> range.upperEndpoint() - range.lowerEndpoint())
        .sum();
  }

  /** Notes that the sink wants its next record from this offset, and has kept none above it. */
  public void setPosition(TopicPartition sinkPartition, long offset) {
    SinkPartition partition = get(sinkPartition);
    partition.uncommitted.remove(Range.atLeast(offset));
    partition.position = offset;
    if (partition.uncommitted.isEmpty()) {
      partition.mergedGaps = 0;
    }
  }

  /** Whether the sink has the record already, or has asked to go on from a higher offset. */
  public boolean isBelowSinkPosition(RecordAddress sinkAddress) {
    SinkPartition partition = get(sinkAddress.topicPartition());
    return sinkAddress.offset() < Math.max(partition.position, partition.committed);
  }

  /** For each sink partition, the offset after the last record that the sink has taken. */
  public Map<TopicPartition, Long> positions() {
    Map<TopicPartition, Long> positions = new HashMap<>();
    sinkPartitions.forEach((name, partition) -> positions.put(name, partition.position));
    return positions;
  }

  /** The highest offset that the sink is known to have committed, or 0. */
  public long committedBySink(TopicPartition sinkPartition) {
    return get(sinkPartition).committed;
  }

  public boolean hasSinkPartition(TopicPartition sinkPartition) {
    return sinkPartitions.containsKey(sinkPartition);
  }

  /** The lowest offset that waits for the sink's commit, or {@code Long.MAX_VALUE}. */
  public long lowestUncommitted() {
    long lowest = Long.MAX_VALUE;
    for (SinkPartition partition : sinkPartitions.values()) {
      if (!partition.uncommitted.isEmpty()) {
        lowest = Math.min(lowest, partition.uncommitted.span().lowerEndpoint());
      }
    }
    return lowest;
  }

  public boolean isEmpty() {
    return lowestUncommitted() == Long.MAX_VALUE;
  }

  /** Forgets the uncommitted records, because the sink's task has stopped. */
  public void clear() {
    sinkPartitions.keySet().forEach(sinkPartition -> setPosition(sinkPartition, 0));
  }

  /** The highest offset that the consumer group is known to have committed. */
  public long groupOffset() {
    return groupOffset;
  }

  public void noteGroupOffset(long offset) {
    groupOffset = Math.max(groupOffset, offset);
  }

  /** Notes whether the task has stopped giving the sink new records until it has committed. */
  public void setAwaitsCommit(boolean awaitsCommit) {
    this.awaitsCommit = awaitsCommit;
  }

  BufferedProgress toProgress(BufferedSettings settings, long position, long readBelow) {
    Duration within = settings.commitsWithin();
    return new BufferedProgress(
        settings.commitsToGroup() ? groupOffset : position,
        readBelow,
        within == null ? null : within.toMillis(),
        awaitsCommit);
  }

  void requestSeek(long offset) {
    requestedSeek = offset;
  }

  /** Whether the worker has yet to be asked for a seek, so that what it polls is out of date. */
  public boolean awaitsSeek() {
    return requestedSeek != null;
  }

  /** The offset that the worker's consumer must seek to before its next poll, or null. */
  public @Nullable Long takeSeek() {
    Long offset = requestedSeek;
    requestedSeek = null;
    return offset;
  }

  private SinkPartition get(TopicPartition sinkPartition) {
    return sinkPartitions.computeIfAbsent(sinkPartition, same -> new SinkPartition());
  }
}
