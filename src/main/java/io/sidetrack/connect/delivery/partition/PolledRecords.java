package io.sidetrack.connect.delivery.partition;

import io.sidetrack.connect.letter.record.RawRecord;
import java.util.ArrayDeque;
import java.util.Deque;

/** The records that the worker has polled from one partition, and how far it has polled. */
public final class PolledRecords<R> {
  private static final long UNKNOWN = -1;

  /** The buffered records, from the first that is not done. */
  final Deque<PendingRecord<R>> backlog = new ArrayDeque<>();

  /** The worker's position when it opened the partition. */
  long openedAt = UNKNOWN;

  private final PartitionState<R> partition;
  private final SinkBuffer sinkBuffer;
  private long nextOffset = UNKNOWN;
  private long backlogBytes;

  PolledRecords(PartitionState<R> partition, SinkBuffer sinkBuffer) {
    this.partition = partition;
    this.sinkBuffer = sinkBuffer;
  }

  /**
   * Whether the worker has already passed this offset, so that a record there means that the
   * consumer has rewound.
   */
  public boolean hasSeen(long offset) {
    return offset < nextOffset;
  }

  /** The offset that the worker polls next, or -1 if no record or commit has shown it yet. */
  public long polledBelow() {
    return nextOffset;
  }

  public long backlogBytes() {
    return backlogBytes;
  }

  public void bufferRecord(RawRecord record) {
    noteWorkerPosition(record.origin().offset());
    backlog.add(new PendingRecord<>(partition, record));
    backlogBytes += record.bytes().size();
    nextOffset = record.origin().offset() + 1;
  }

  /**
   * Records the worker's own position. It can be ahead of the last polled record, because the
   * worker also passes offsets that hold no record.
   */
  public void noteWorkerPosition(long workerPosition) {
    if (openedAt == UNKNOWN) {
      openedAt = workerPosition;
      sinkBuffer.noteGroupOffset(workerPosition);
    }
    nextOffset = Math.max(nextOffset, workerPosition);
  }

  /** Removes the finished records from the head of the backlog, and returns the next offset. */
  public long readPosition() {
    while (!backlog.isEmpty() && backlog.element().done()) {
      backlogBytes -= backlog.remove().record().bytes().size();
    }
    return backlog.isEmpty() ? nextOffset : backlog.element().slot();
  }

  /** Drops the backlog, because the consumer must go on from this offset. */
  public void seek(long offset) {
    backlog.clear();
    backlogBytes = 0;
    nextOffset = offset;
    sinkBuffer.requestSeek(offset);
  }
}
