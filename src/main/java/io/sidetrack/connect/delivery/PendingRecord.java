package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Asker;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.verdict.Judgement;
import org.jspecify.annotations.Nullable;

/** A record on its way to the sink: fresh from the source, or the bytes of a case. */
final class PendingRecord<R> {
  final PartitionState<R> partition;
  final RawRecord record;

  /** The case and its letter; null for a source record. */
  final @Nullable Case openCase;

  final @Nullable Letter letter;

  /** What converters and transforms made of it, kept for when it is put again. */
  @Nullable R prepared;

  /** Whether it keeps its place in its partition; null until a converter has seen it. */
  SinkAdapter.@Nullable Placement placement;

  /** Whether its conversion fetched a schema that the converter had not seen. */
  boolean newSchema;

  /** Whether it has been delivered, set aside or skipped. */
  boolean done;

  /** Whether the sink may have applied it in a batch that was not confirmed. */
  boolean maybeApplied;

  int blockingRetries;

  private long keyHash;

  PendingRecord(PartitionState<R> partition, RawRecord record) {
    this.partition = partition;
    this.record = record;
    this.openCase = null;
    this.letter = null;
  }

  PendingRecord(PartitionState<R> partition, Case openCase, Letter letter) {
    this.partition = partition;
    this.record = letter.record();
    this.openCase = openCase;
    this.letter = letter;
    this.keyHash = openCase.keyHash;
  }

  long slot() {
    return openCase == null ? record.origin().offset() : openCase.slot;
  }

  Address origin() {
    return record.origin();
  }

  boolean inPlace() {
    return placement == SinkAdapter.Placement.IN_PLACE;
  }

  /** Notes a failure after which the sink may have the record all the same. */
  void failedWith(Judgement judgement) {
    maybeApplied |= judgement.trait() != Judgement.Trait.DUPLICATE_KEY;
  }

  boolean tombstone() {
    return record.wire().value() == null;
  }

  @Nullable Asker asker() {
    return letter == null ? null : letter.asker();
  }

  long keyHash(KeyHasher keys) {
    if (keyHash == OpenCase.NO_KEY && openCase == null) {
      keyHash = keys.hash(record.wire().key());
    }
    return keyHash;
  }

  /** Whether an older case of its key blocks it. */
  boolean waits(KeyHasher keys) {
    KeyOrderingPolicy order = partition.cases.order;
    return !order.isEmpty() && order.waits(keyHash(keys), slot(), tombstone());
  }
}
