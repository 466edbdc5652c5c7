package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.RecordConversion;
import io.sidetrack.connect.delivery.port.RecordConversion.Operation;
import io.sidetrack.connect.delivery.port.RecordConversion.Placement;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.verdict.ClassifiedError;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs pending records through the converters and transforms, and stores the result on each record.
 */
public final class RecordPreparer<R> {
  private static final Logger log = LoggerFactory.getLogger(RecordPreparer.class);

  /**
   * Once failed conversions have taken this long, {@link #mustKeepPlace} stops converting records
   * for {@link #DECODING_PAUSE_MS}.
   */
  private static final long FAILED_DECODING_BUDGET_MS = 1_000;

  private static final long DECODING_PAUSE_MS = 10_000;

  private final DeliveryContext context;
  private final RecordConversion<R> sink;
  private long failedDecodingMs;
  private long noDecodingUntil;

  public RecordPreparer(DeliveryContext context, RecordConversion<R> sink) {
    this.context = context;
    this.sink = sink;
  }

  /**
   * Converts and transforms the record, unless that has been done. Returns the error if a converter
   * or a transform failed, and otherwise null. If a transform drops the record, it is marked as
   * done.
   */
  public @Nullable ClassifiedError convertAndTransform(PendingRecord<R> pending) {
    if (pending.prepared() != null) {
      return null;
    }
    RecordConversion.Prepared<R> prepared = sink.convertAndTransform(pending.record());
    if (prepared instanceof RecordConversion.Ready<R> ready) {
      pending.markPrepared(ready);
    } else if (prepared instanceof RecordConversion.Refused<R> refused) {
      if (refused.inPlace()) {
        pending.setPlacement(Placement.IN_PLACE);
      }
      return refused.classifiedError();
    } else {
      log.debug("A transform dropped {}", pending.origin());
      pending.markDone();
      pending.partition().caseManager().closeAsDelivered(pending);
      context.metrics().add(DeliveryMetrics.Counter.FILTERED, 1);
    }
    return null;
  }

  /**
   * Whether the record must keep its place in its partition: no other record may pass it, as with a
   * truncate. The record is converted if the answer is not yet known.
   *
   * <p>A record that cannot be converted is assumed not to keep its place. Otherwise one schema
   * that the registry refuses would stop every later record. If such a record turns out to be a
   * truncate, {@code InPlaceRecords} has the later records that passed it delivered again.
   */
  public boolean mustKeepPlace(PendingRecord<R> pending) {
    long start = context.now();
    if (pending.placement() == null && start >= noDecodingUntil) {
      pending.setPlacement(sink.placementOf(pending.record()));
      if (pending.mustKeepPlace()) {
        // Run the transforms too, because a record that a transform drops need not keep its place.
        convertAndTransform(pending);
      } else if (pending.placement() == Placement.UNKNOWN) {
        countFailedDecoding(context.now() - start);
      }
    }
    return pending.mustKeepPlace() && !pending.done();
  }

  /**
   * Adds up the time spent on failed conversions, and makes {@link #mustKeepPlace} stop converting
   * for a while once the total is too high. With the schema registry down, every conversion may
   * wait for a timeout on the poll thread.
   */
  private void countFailedDecoding(long tookMs) {
    failedDecodingMs += tookMs;
    if (failedDecodingMs >= FAILED_DECODING_BUDGET_MS) {
      failedDecodingMs = 0;
      noDecodingUntil = context.now() + DECODING_PAUSE_MS;
    }
  }

  /**
   * The record's operation: a write, a delete or a tombstone. This method does not convert the
   * record, so a delete that has not been converted yet counts as a write.
   */
  public Operation operationOf(PendingRecord<R> pending) {
    if (pending.prepared() != null) {
      return sink.operationOf(pending.prepared());
    }
    return pending.tombstone() ? Operation.TOMBSTONE : Operation.WRITE;
  }

  /**
   * The topic that the sink sees after the transforms, or an empty string if the record has not
   * been converted.
   */
  public String sinkTopicOf(PendingRecord<R> pending) {
    return pending.prepared() == null ? "" : sink.sinkTopicOf(pending.prepared());
  }
}
