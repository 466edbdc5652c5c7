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

  /** The sink's tasks that run side by side. There is at least one, and the list never changes. */
  List<? extends SinkSubtask<R>> subtasks();

  /** Waits until a call into any subtask has returned, or the time is up. It may return sooner. */
  void awaitAnyCall(long timeoutMs);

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
