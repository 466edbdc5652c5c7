package io.sidetrack.connect.delivery.partition;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.cases.KeyOrderingPolicy;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.delivery.task.KeyHasher;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.verdict.ClassifiedError;
import org.jspecify.annotations.Nullable;

/** A record on its way to the sink: fresh from the source, or the bytes of a case. */
public final class PendingRecord<R> {
  private final PartitionState<R> partition;
  private final RawRecord record;
  private final @Nullable Case openCase;
  private final @Nullable FailedRecord failedRecord;
  private @Nullable R prepared;
  private SinkAdapter.@Nullable Placement placement;
  private boolean newSchema;
  private boolean done;
  private boolean maybeApplied;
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

  public RawRecord record() {
    return record;
  }

  public int blockingRetries() {
    return blockingRetries;
  }

  public PartitionState<R> partition() {
    return partition;
  }

  /** What converters and transforms made of it, kept for when it is put again. */
  public @Nullable R prepared() {
    return prepared;
  }

  /** Whether its conversion fetched a schema that the converter had not seen. */
  public boolean newSchema() {
    return newSchema;
  }

  /** Whether the sink may have applied it in a batch that was not confirmed. */
  public boolean maybeApplied() {
    return maybeApplied;
  }

  /** The case and its letter; null for a source record. */
  public @Nullable Case openCase() {
    return openCase;
  }

  public @Nullable FailedRecord failedRecord() {
    return failedRecord;
  }

  /** Whether it keeps its place in its partition; null until a converter has seen it. */
  public SinkAdapter.@Nullable Placement placement() {
    return placement;
  }

  /** Whether it has been delivered, set aside or skipped. */
  public boolean done() {
    return done;
  }

  public long slot() {
    return openCase == null ? record.origin().offset() : openCase.slot();
  }

  public RecordAddress origin() {
    return record.origin();
  }

  public boolean inPlace() {
    return placement == SinkAdapter.Placement.IN_PLACE;
  }

  public void markDone() {
    done = true;
  }

  /** Has a record that was delivered too early be delivered again. */
  public void markUndone() {
    done = false;
  }

  public void markPrepared(SinkAdapter.Ready<R> ready) {
    prepared = ready.record();
    newSchema = ready.newSchema();
    placement = ready.inPlace() ? SinkAdapter.Placement.IN_PLACE : SinkAdapter.Placement.BY_KEY;
  }

  public void forgetPrepared() {
    prepared = null;
  }

  public void placement(SinkAdapter.Placement found) {
    placement = found;
  }

  public void countBlockingRetry() {
    blockingRetries++;
  }

  public void markMaybeApplied() {
    maybeApplied = true;
  }

  /** Notes a failure after which the sink may have the record all the same. */
  public void failedWith(ClassifiedError classifiedError) {
    maybeApplied |= classifiedError.trait() != ClassifiedError.Trait.DUPLICATE_KEY;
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

  /** Whether an older case of its key blocks it. */
  public boolean isBlocked(KeyHasher keys) {
    KeyOrderingPolicy order = partition.cases().order();
    return !order.isEmpty() && order.waits(keyHash(keys), slot(), tombstone());
  }
}
