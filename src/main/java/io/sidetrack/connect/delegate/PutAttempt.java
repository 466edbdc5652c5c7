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
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One window in one task: the put, the barrier, and what the sink has reported meanwhile. */
final class PutAttempt {
  private static final Logger log = LoggerFactory.getLogger(PutAttempt.class);

  private final DelegateTask task;
  private final SinkBatch batch;
  private final ErrorClassifier classifier;
  private final String component;
  private final TreeMap<Integer, Throwable> reported = new TreeMap<>();
  private @Nullable Throwable unmatchedReport;
  private boolean putCalled;

  /** Stands for a call of {@code context.offset}, by which a sink asks for records again. */
  static final class RewindException extends ConnectException {
    private static final long serialVersionUID = 1L;

    RewindException() {
      super("The sink asked for the records again and gave no reason. See its lines in the log.");
    }
  }

  PutAttempt(DelegateTask task, SinkBatch batch, ErrorClassifier classifier, String component) {
    this.task = task;
    this.batch = batch;
    this.classifier = classifier;
    this.component = component;
  }

  /** Puts the window, the first time, and runs the barrier. */
  BatchResult putAndConfirm() {
    Map<TopicPartition, OffsetAndMetadata> answer;
    try {
      if (!putCalled) {
        putCalled = true;
        logLateReports(task, classifier, component);
        task.put(batch);
      }
      answer = task.preCommitAndPutEmpty();
    } catch (Throwable e) {
      PluginLoader.rethrowIfFatal(e);
      drainErrantRecordReports();
      return failedResult(e);
    }
    drainErrantRecordReports();
    if (unmatchedReport != null) {
      return failedResult(unmatchedReport);
    } else if (sinkAskedForRewind()) {
      return failedResult(
          reported.isEmpty() ? new RewindException() : reported.firstEntry().getValue());
    } else if (!batch.isCoveredBy(answer, reported.keySet())) {
      return BatchResult.UNCONFIRMED;
    }
    return reported.isEmpty() ? BatchResult.CONFIRMED : reportedResult();
  }

  /**
   * Once the sink has confirmed a record its bytes are let go, so all that is left is to say so.
   */
  static void logLateReports(DelegateTask task, ErrorClassifier classifier, String component) {
    for (var late = task.context.reports.poll(); late != null; late = task.context.reports.poll()) {
      logLateReport(late, classifier, component);
    }
  }

  private static void logLateReport(
      DelegateTaskContext.ErrantRecordReport late, ErrorClassifier classifier, String component) {
    SinkRecord record = late.record();
    ErrorContext errorContext =
        new ErrorContext(Stage.TASK_PUT, component, record.originalTopic(), List.of(record));
    log.error(
        "The sink confirmed {}@{} and reported it as failed only later, so it is not in the DLQ."
            + " Make the sink flush in put or preCommit. It said: {}",
        SinkBatch.partitionOf(record),
        record.originalKafkaOffset(),
        classifier.classify(late.error(), errorContext).failure().summary());
  }

  private void drainErrantRecordReports() {
    for (var next = task.context.reports.poll(); next != null; next = task.context.reports.poll()) {
      int index = batch.indexOf(next.record());
      if (index >= 0) {
        reported.merge(index, next.error(), (a, b) -> ErrorClassifier.meansNotAttempted(a) ? b : a);
      } else if (task.wasPut(next.record())) {
        logLateReport(next, classifier, component);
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
            span ->
                task.context.rewinds.getOrDefault(span.getKey(), Long.MAX_VALUE)
                    <= span.getValue().last());
  }

  private BatchResult failedResult(Throwable error) {
    int suspect =
        reported.isEmpty()
            ? FailedIndexHint.of(error, batch.records.size()).orElse(BatchResult.Failed.NO_HINT)
            : reported.firstKey();
    return new BatchResult.Failed(classify(error, batch.records), suspect);
  }

  private BatchResult reportedResult() {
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
    return new BatchResult.Reported(failures, skipped);
  }

  private ClassifiedError classify(Throwable error, List<SinkRecord> records) {
    return classifier.classify(
        error, new ErrorContext(Stage.TASK_PUT, component, batch.topic, records));
  }
}
