package io.sidetrack.connect.delegate;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import io.sidetrack.connect.verdict.classifier.FailedIndexHint;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt to deliver one batch through one instance of the sink's task.
 *
 * <p>The batch is put once. It is confirmed when {@code put}, {@code preCommit} and an empty {@code
 * put} have all passed, {@code preCommit} has returned offsets past the batch, and the sink has
 * neither asked for a rewind nor reported a record. Until there is a result, {@link #putAndConfirm}
 * can be called again, and the sink's errant-record reports add up across those calls. What the
 * sink throws is classified and returned, unless it is fatal to the JVM.
 */
final class PutAttempt {
  private static final Logger log = LoggerFactory.getLogger(PutAttempt.class);

  private final DelegateTask task;
  private final SinkBatch batch;
  private final ErrorClassifier classifier;
  private final String taskClassName;

  /**
   * The errors that the sink gave its errant-record reporter, by the record's index in the batch.
   */
  private final TreeMap<Integer, Throwable> reported = new TreeMap<>();

  /**
   * The error from an errant-record report that names a record that this task was never given, or
   * null. The failed record cannot be identified, so the whole batch fails.
   */
  private @Nullable Throwable unmatchedReport;

  private boolean putCalled;

  PutAttempt(DelegateTask task, SinkBatch batch, ErrorClassifier classifier, String taskClassName) {
    this.task = task;
    this.batch = batch;
    this.classifier = classifier;
    this.taskClassName = taskClassName;
  }

  /** Puts the batch if this is the first call, and then asks the sink to confirm it. */
  BatchResult putAndConfirm() {
    boolean firstCall = !putCalled;
    Map<TopicPartition, OffsetAndMetadata> offsets;
    try {
      if (firstCall) {
        putCalled = true;
        logLateReports(task, classifier, taskClassName);
        task.put(batch);
      }
      offsets = task.preCommitAndPutEmpty();
    } catch (Throwable e) {
      PluginLoader.rethrowIfFatal(e);
      drainErrantRecordReports();
      log.debug("The sink refused {}: it threw {}", batch, e.getClass().getSimpleName());
      return failedResult(e);
    }
    drainErrantRecordReports();
    if (unmatchedReport != null) {
      log.debug("The sink refused {}: it reported a record that cannot be identified", batch);
      return failedResult(unmatchedReport);
    } else if (sinkAskedForRewind()) {
      log.debug("The sink refused {}: it asked for a rewind to get the records again", batch);
      return failedResult(
          reported.isEmpty() ? new Attempt.RewindException() : reported.firstEntry().getValue());
    } else if (!batch.isConfirmedByOffsets(offsets, reported.keySet())) {
      if (firstCall) {
        log.debug(
            "The sink has not yet confirmed {}: the offsets from its preCommit are not past the batch, so it will be asked again",
            batch);
      }
      return BatchResult.UNCONFIRMED;
    } else if (!reported.isEmpty()) {
      return resultFromErrantRecordReports();
    }
    log.debug("The sink confirmed {}", batch);
    return BatchResult.CONFIRMED;
  }

  /**
   * Logs the reports for records that the sink had already confirmed. Sidetrack no longer has their
   * bytes, so it cannot set them aside.
   */
  static void logLateReports(DelegateTask task, ErrorClassifier classifier, String taskClassName) {
    for (var late = task.context.reports.poll(); late != null; late = task.context.reports.poll()) {
      logLateReport(late, classifier, taskClassName);
    }
  }

  private static void logLateReport(
      DelegateTaskContext.ErrantRecordReport late,
      ErrorClassifier classifier,
      String taskClassName) {
    SinkRecord record = late.record();
    ErrorContext errorContext =
        new ErrorContext(Stage.TASK_PUT, taskClassName, record.originalTopic(), List.of(record));
    log.error(
        "The sink confirmed {}@{} and reported it as failed only later, so it is not in the DLQ."
            + " Make the sink flush in put or preCommit. It said: {}",
        SinkBatch.partitionOf(record),
        record.originalKafkaOffset(),
        classifier.classify(late.error(), errorContext).failure().summary());
  }

  private void drainErrantRecordReports() {
    for (var next = task.context.reports.poll(); next != null; next = task.context.reports.poll()) {
      OptionalInt index = batch.indexOf(next.record());
      if (index.isPresent()) {
        // The first report of a record counts, unless it says only that the record was not tried.
        reported.merge(
            index.getAsInt(),
            next.error(),
            (first, later) -> ErrorClassifier.meansNotAttempted(first) ? later : first);
      } else if (task.hasPutUpTo(next.record())) {
        logLateReport(next, classifier, taskClassName);
      } else {
        unmatchedReport = next.error();
      }
    }
  }

  private boolean sinkAskedForRewind() {
    if (task.context.rewinds.isEmpty()) {
      return false;
    }
    return batch.offsetRanges.entrySet().stream()
        .anyMatch(
            range ->
                task.context.rewinds.getOrDefault(range.getKey(), Long.MAX_VALUE)
                    <= range.getValue().last());
  }

  private BatchResult failedResult(Throwable error) {
    int hint =
        reported.isEmpty()
            ? FailedIndexHint.findInCauseChain(error, batch.records.size())
                .orElse(BatchResult.Failed.NO_HINT)
            : reported.firstKey();
    return new BatchResult.Failed(classify(error, batch.records), hint);
  }

  private BatchResult resultFromErrantRecordReports() {
    Map<Integer, ClassifiedError> failures = new HashMap<>();
    Set<Integer> skipped = new HashSet<>();
    reported.forEach(
        (index, error) -> {
          if (ErrorClassifier.meansNotAttempted(error)) {
            skipped.add(index);
          } else {
            failures.put(index, classify(error, List.of(batch.records.get(index))));
          }
        });
    log.debug(
        "The sink confirmed {}, except for {} that it reported as failed and {} that it did not try",
        batch,
        failures.size(),
        skipped.size());
    return new BatchResult.Reported(failures, skipped);
  }

  private ClassifiedError classify(Throwable error, List<SinkRecord> records) {
    return classifier.classify(
        error, new ErrorContext(Stage.TASK_PUT, taskClassName, batch.topic, records));
  }
}
