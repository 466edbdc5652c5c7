package io.sidetrack.connect.delivery.port;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The user's converters, transforms and sink, as delivery sees them. No method throws when one of
 * those plugins fails: the error is classified and returned.
 *
 * @param <R> a record that has been converted and transformed for the sink
 */
public interface SinkAdapter<R> extends RecordConversion<R> {
  /**
   * Says how far the first start of the sink has come, and waits a little for a call that is under
   * way. Delivery calls it until the sink has started, and puts no batch before.
   */
  FirstStart pollFirstStart();

  /**
   * Begins another start in the background, after {@link #pollFirstStart} has told of a failure.
   */
  void retryFirstStart();

  /**
   * Puts a batch, and asks the sink to confirm it. The records are of one source topic. Those of
   * each partition come in rising order of offset, but may be older than the records of an earlier
   * batch. After a failure, the sink keeps none of the batch buffered.
   */
  BatchResult deliver(List<R> batch);

  /**
   * Tries again to get a result for the last batch, which is {@link BatchResult#isPending}. The
   * batch is put now if the sink's task was still starting, and is never put twice by this method.
   */
  BatchResult putOrPollConfirmation();

  /**
   * Delivers one record as a probe. If the probe fails, the adapter need not check that the record,
   * and not a broken sink task, caused the failure, because a failed probe is never set aside.
   */
  BatchResult probe(R record);

  /**
   * Whether the sink's {@code put} has been given the last batch or probe. It has not if the sink's
   * task failed to start or to open its partitions, or is still starting.
   */
  boolean wasLastBatchPut();

  /** The reports that came too late to count for their batch, since the last call. */
  List<LateReport> takeLateReports();

  /**
   * A record that the sink gave to its {@code ErrantRecordReporter} after it had confirmed it. The
   * record's offset may already be committed, and its partition may have been revoked.
   *
   * @param record the record as it was put, or null if the sink reported a copy of its own making
   */
  record LateReport(
      RecordAddress origin, @Nullable RawRecord record, ClassifiedError classifiedError) {}

  /** How far the first start of the sink has come. */
  sealed interface FirstStart {}

  /** The sink's task has passed {@code start}, {@code open} and an empty {@code put}. */
  record Started() implements FirstStart {}

  /**
   * One of those calls is under way.
   *
   * @param reason what to hold for if that takes too long
   */
  record Starting(ClassifiedError reason) implements FirstStart {}

  /** One of those calls has failed, and no other start is under way. */
  record StartFailed(ClassifiedError classifiedError) implements FirstStart {}
}
