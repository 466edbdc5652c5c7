package io.sidetrack.connect.delegate;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.verdict.Judge;
import io.sidetrack.connect.verdict.Judgement;
import io.sidetrack.connect.verdict.Scene;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Suspect;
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
final class Attempt {
  private static final Logger log = LoggerFactory.getLogger(Attempt.class);

  private final DelegateTask task;
  private final Window batch;
  private final Judge classifier;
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

  Attempt(DelegateTask task, Window batch, Judge classifier, String component) {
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
      Plugins.rethrowIfFatal(e);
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
  static void logLateReports(DelegateTask task, Judge classifier, String component) {
    for (var late = task.context.reports.poll(); late != null; late = task.context.reports.poll()) {
      logLateReport(late, classifier, component);
    }
  }

  private static void logLateReport(
      DelegateContext.Report late, Judge classifier, String component) {
    SinkRecord record = late.record();
    Scene errorContext =
        new Scene(Stage.TASK_PUT, component, record.originalTopic(), List.of(record));
    log.error(
        "The sink confirmed {}@{} and reported it as failed only later, so it is not in the DLQ."
            + " Make the sink flush in put or preCommit. It said: {}",
        Window.partitionOf(record),
        record.originalKafkaOffset(),
        classifier.classify(late.error(), errorContext).failure().summary());
  }

  private void drainErrantRecordReports() {
    for (var next = task.context.reports.poll(); next != null; next = task.context.reports.poll()) {
      int index = batch.indexOf(next.record());
      if (index >= 0) {
        reported.merge(index, next.error(), (a, b) -> Judge.meansNotAttempted(a) ? b : a);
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
            ? Suspect.of(error, batch.records.size()).orElse(BatchResult.Failed.NO_HINT)
            : reported.firstKey();
    return new BatchResult.Failed(classify(error, batch.records), suspect);
  }

  private BatchResult reportedResult() {
    Map<Integer, Judgement> failures = new HashMap<>();
    Set<Integer> skipped = new HashSet<>();
    reported.forEach(
        (index, error) -> {
          if (Judge.meansNotAttempted(error)) {
            skipped.add(index);
          } else {
            failures.put(index, classify(error, List.of(batch.records.get(index))));
          }
        });
    return new BatchResult.Reported(failures, skipped);
  }

  private Judgement classify(Throwable error, List<SinkRecord> records) {
    return classifier.classify(error, new Scene(Stage.TASK_PUT, component, batch.topic, records));
  }
}
