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
  private final Window window;
  private final Judge judge;
  private final String component;
  private final TreeMap<Integer, Throwable> reported = new TreeMap<>();
  private @Nullable Throwable unplaced;
  private boolean put;

  /** Stands for a call of {@code context.offset}, by which a sink asks for records again. */
  static final class RewindException extends ConnectException {
    private static final long serialVersionUID = 1L;

    RewindException() {
      super("The sink asked for the records again and gave no reason. See its lines in the log.");
    }
  }

  Attempt(DelegateTask task, Window window, Judge judge, String component) {
    this.task = task;
    this.window = window;
    this.judge = judge;
    this.component = component;
  }

  /** Puts the window, the first time, and runs the barrier. */
  BatchResult run() {
    Map<TopicPartition, OffsetAndMetadata> answer;
    try {
      if (!put) {
        put = true;
        logLateReports(task, judge, component);
        task.put(window);
      }
      answer = task.flush();
    } catch (Throwable e) {
      Plugins.rethrowIfFatal(e);
      readReports();
      return failed(e);
    }
    readReports();
    if (unplaced != null) {
      return failed(unplaced);
    } else if (rewound()) {
      return failed(reported.isEmpty() ? new RewindException() : reported.firstEntry().getValue());
    } else if (!window.coveredBy(answer, reported.keySet())) {
      return BatchResult.UNCONFIRMED;
    }
    return reported.isEmpty() ? BatchResult.CONFIRMED : named();
  }

  /**
   * Once the sink has confirmed a record its bytes are let go, so all that is left is to say so.
   */
  static void logLateReports(DelegateTask task, Judge judge, String component) {
    for (var late = task.context.reports.poll(); late != null; late = task.context.reports.poll()) {
      logLate(late, judge, component);
    }
  }

  private static void logLate(DelegateContext.Report late, Judge judge, String component) {
    SinkRecord record = late.record();
    Scene scene = new Scene(Stage.TASK_PUT, component, record.originalTopic(), List.of(record));
    log.error(
        "The sink confirmed {}@{} and reported it as failed only later, so it is not in the DLQ."
            + " Make the sink flush in put or preCommit. It said: {}",
        Window.partitionOf(record),
        record.originalKafkaOffset(),
        judge.judge(late.error(), scene).failure().summary());
  }

  private void readReports() {
    for (var next = task.context.reports.poll(); next != null; next = task.context.reports.poll()) {
      int index = window.indexOf(next.record());
      if (index >= 0) {
        reported.merge(index, next.error(), (a, b) -> Judge.meansSkipped(a) ? b : a);
      } else if (task.wasPut(next.record())) {
        logLate(next, judge, component);
      } else {
        unplaced = next.error();
      }
    }
  }

  private boolean rewound() {
    if (task.context.rewinds.isEmpty()) {
      return false;
    }
    return window.spans.entrySet().stream()
        .anyMatch(
            span ->
                task.context.rewinds.getOrDefault(span.getKey(), Long.MAX_VALUE)
                    <= span.getValue().last());
  }

  private BatchResult failed(Throwable error) {
    int suspect =
        reported.isEmpty()
            ? Suspect.of(error, window.records.size()).orElse(BatchResult.Failed.NO_HINT)
            : reported.firstKey();
    return new BatchResult.Failed(judge(error, window.records), suspect);
  }

  private BatchResult named() {
    Map<Integer, Judgement> failures = new HashMap<>();
    Set<Integer> skipped = new HashSet<>();
    reported.forEach(
        (index, error) -> {
          if (Judge.meansSkipped(error)) {
            skipped.add(index);
          } else {
            failures.put(index, judge(error, List.of(window.records.get(index))));
          }
        });
    return new BatchResult.Reported(failures, skipped);
  }

  private Judgement judge(Throwable error, List<SinkRecord> records) {
    return judge.judge(error, new Scene(Stage.TASK_PUT, component, window.topic, records));
  }
}
