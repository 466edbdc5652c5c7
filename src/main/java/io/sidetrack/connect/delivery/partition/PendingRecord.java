package io.sidetrack.connect.delivery.partition;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.cases.KeyOrderingPolicy;
import io.sidetrack.connect.delivery.port.RecordConversion;
import io.sidetrack.connect.delivery.task.KeyHasher;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.letter.record.Requester;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record on its way to the sink, with what has happened to it so far. It was either polled from
 * the source topic, or read back from a retry topic for a case that is due.
 */
public final class PendingRecord<R> {
  /** The odd multiplier of Fibonacci hashing, which scatters numbers that have a regular step. */
  private static final long SCATTER = 0x9E3779B97F4A7C15L;

  /** The topic's confirmations when the record was last put beside other batches, or null. */
  @Nullable Confirmations confirmationsAtPut;

  private final PartitionState<R> partition;
  private final RawRecord record;
  private final @Nullable Case openCase;
  private final @Nullable FailedRecord failedRecord;
  private @Nullable R prepared;
  private RecordConversion.@Nullable Placement placement;
  private boolean newSchema;
  private boolean done;
  private boolean put;
  private boolean leftToItsSubtask;
  private int blockingRetries;
  private long keyHash;

  public PendingRecord(PartitionState<R> partition, RawRecord record) {
    this.partition = partition;
    this.record = record;
    this.openCase = null;
    this.failedRecord = null;
  }

  public PendingRecord(PartitionState<R> partition, Case openCase, FailedRecord failedRecord) {
    this.partition = partition;
    this.record = failedRecord.record();
    this.openCase = openCase;
    this.failedRecord = failedRecord;
    this.keyHash = openCase.keyHash();
  }

  /** The converted records of a batch, all of whose records have been converted. */
  public static <R> List<R> preparedOf(List<PendingRecord<R>> batch) {
    List<R> records = new ArrayList<>(batch.size());
    for (PendingRecord<R> pending : batch) {
      records.add(requireNonNull(pending.prepared()));
    }
    return records;
  }

  public RawRecord record() {
    return record;
  }

  public int blockingRetries() {
    return blockingRetries;
  }

  public PartitionState<R> partition() {
    return partition;
  }

  /**
   * The converted and transformed record, kept in case it is put again. It is null until the
   * converters and transforms have succeeded.
   */
  public @Nullable R prepared() {
    return prepared;
  }

  /** Whether the converter had to fetch this record's schema from the registry. */
  public boolean newSchema() {
    return newSchema;
  }

  /** Whether a put, by this task or by a former owner, may have written the record. */
  public boolean putBefore() {
    if (openCase == null || failedRecord == null) {
      return put || partition.earlierPuts().mayBePutByFormerOwner(slot());
    }
    return openCase.wasPut()
        || openCase.openedByReplay()
        || failedRecord.putBefore()
        || failedRecord.maybeDelivered();
  }

  /** The case that the record belongs to, or null for a source record. */
  public @Nullable Case openCase() {
    return openCase;
  }

  /** The case's record as the retry topic stores it, or null for a source record. */
  public @Nullable FailedRecord failedRecord() {
    return failedRecord;
  }

  /**
   * The record's ordering rule, which says whether other records of its partition may pass it. It
   * is null until a converter has seen the record.
   */
  public RecordConversion.@Nullable Placement placement() {
    return placement;
  }

  /** Whether the record has been delivered, set aside or dropped. */
  public boolean done() {
    return done;
  }

  /**
   * The number that identifies the record's case in its partition. It is the source offset, except
   * for a case that a replay opened.
   */
  public long slot() {
    return openCase == null ? record.origin().offset() : openCase.slot();
  }

  public RecordAddress origin() {
    return record.origin();
  }

  public boolean mustKeepPlace() {
    return placement == RecordConversion.Placement.IN_PLACE;
  }

  public void markDone() {
    done = true;
  }

  /**
   * Makes a record pending again, because it was delivered ahead of a record that it had to follow.
   */
  public void markForRedelivery() {
    done = false;
  }

  public void markPrepared(RecordConversion.Ready<R> ready) {
    prepared = ready.record();
    leftToItsSubtask = false;
    newSchema = ready.newSchema();
    placement =
        ready.inPlace() ? RecordConversion.Placement.IN_PLACE : RecordConversion.Placement.BY_KEY;
  }

  public void forgetPrepared() {
    prepared = null;
  }

  /**
   * Notes that the record cannot be converted, and that only its own subtask may act on the error.
   * The other subtasks then wait without converting it again, which may take a timeout each time.
   */
  public void leaveToItsSubtask() {
    leftToItsSubtask = true;
  }

  public boolean isLeftToItsSubtask() {
    return leftToItsSubtask;
  }

  public void setPlacement(RecordConversion.Placement found) {
    placement = found;
  }

  public void countBlockingRetry() {
    blockingRetries++;
  }

  /** Notes that the record was in a put that may have written it. */
  public void markPut() {
    partition.earlierPuts().notePut(this);
    put = true;
    if (openCase != null) {
      openCase.setPut(true);
    }
  }

  public boolean tombstone() {
    return record.bytes().value() == null;
  }

  @Nullable Requester requester() {
    return failedRecord == null ? null : failedRecord.requester();
  }

  public long keyHash(KeyHasher keys) {
    if (keyHash == OpenCase.NO_KEY && openCase == null) {
      keyHash = keys.hash(record.bytes().key());
    }
    return keyHash;
  }

  /**
   * The subtask that gets this record. It depends only on the key, and on a hash that is not the
   * partitioner's, under which the keys of one partition would crowd into few subtasks. Records
   * with no key have no order, and are spread by their offsets.
   */
  public int subtask(KeyHasher keys, int subtasks) {
    long hash = keyHash(keys);
    if (hash == OpenCase.NO_KEY) {
      hash = (slot() * SCATTER) >>> Integer.SIZE;
    } else if (openCase != null && openCase.openedByReplay()) {
      hash = KeyHasher.ofSourceKey(hash);
    }
    return Math.floorMod(hash, subtasks);
  }

  /** Whether an older case of the record's key blocks the record. */
  public boolean isBlocked(KeyHasher keys) {
    KeyOrderingPolicy order = partition.cases().order();
    return !order.isEmpty() && order.mustWait(keyHash(keys), slot(), tombstone());
  }
}
