package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.profile.SinkProfile;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import io.sidetrack.connect.verdict.classifier.FailedIndexHint;
import java.util.Arrays;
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
 * neither asked for a rewind nor reported a record. Until there is a result the sink can be asked
 * again, and its errant-record reports add up across those calls. The calls run on the task's
 * thread, and everything else on delivery's thread.
 */
final class PutAttempt {
  private static final Logger log = LoggerFactory.getLogger(PutAttempt.class);

  private final DelegateTask task;
  private final SinkBatch batch;
  private final SinkReports reports;
  private final SinkProfile profile;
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

  /** The index of the first record that the sink has asked for again, if it has asked for any. */
  private OptionalInt rewoundTo = OptionalInt.empty();

  private volatile boolean putCalled;
  private boolean loggedUnconfirmed;

  PutAttempt(
      DelegateTask task,
      SinkBatch batch,
      SinkReports reports,
      SinkProfile profile,
      ErrorClassifier classifier,
      String taskClassName) {
    this.task = task;
    this.batch = batch;
    this.reports = reports;
    this.profile = profile;
    this.classifier = classifier;
    this.taskClassName = taskClassName;
  }

  /** Opens the partitions, puts the batch, and asks the sink for its offsets. */
  PendingJob<Map<TopicPartition, OffsetAndMetadata>> put(Set<TopicPartition> assigned) {
    task.unconfirmedBatch = batch;
    return task.submitWithRecords(
        () -> {
          task.updateAssignment(assigned);
          task.reopenPartitionsForOlderOffsets(batch);
          putCalled = true;
          task.put(batch);
          return task.preCommitAndPutEmpty();
        });
  }

  /** Asks the sink for its offsets again. */
  PendingJob<Map<TopicPartition, OffsetAndMetadata>> askAgain() {
    return task.thread.submit(task::preCommitAndPutEmpty);
  }

  /** Closes and opens the batch's partitions. */
  PendingJob<Boolean> reopen() {
    return task.thread.run(() -> task.reopen(batch.offsetRanges.keySet()));
  }

  /** Whether the sink's {@code put} has been given the batch. */
  boolean wasPut() {
    return putCalled;
  }

  /**
   * The batch's result so far, from the sink's answer and from what it has told its context.
   *
   * @throws OwnOffsetsException if the sink has sought past the batch
   */
  BatchResult judge(JobResult<Map<TopicPartition, OffsetAndMetadata>> answer) {
    reports.sort(this::takeIfAboutBatch);
    task.context.takeRewinds(this::mayConcernBatch).forEach(this::noteRewind);
    Throwable thrown = answer.error();
    if (thrown != null) {
      PluginLoader.rethrowIfFatal(thrown);
      log.debug("The sink refused {}: it threw {}", batch, thrown.getClass().getSimpleName());
      return failedResult(thrown);
    } else if (unmatchedReport != null) {
      log.debug("The sink refused {}: it reported a record that cannot be identified", batch);
      return failedResult(unmatchedReport);
    } else if (rewoundTo.isPresent()) {
      log.debug("The sink refused {}: it asked for a rewind to get the records again", batch);
      return failedResult(new Attempt.RewindException());
    } else if (!batch.isConfirmedByOffsets(
        requireNonNull(answer.value()), task.context.assigned, reported.keySet())) {
      if (!loggedUnconfirmed) {
        loggedUnconfirmed = true;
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
   * Asks the sink again after the batch has failed, to see whether its task still works. What the
   * sink has said of the batch is forgotten first, so that a new failure stands out.
   */
  PendingJob<Map<TopicPartition, OffsetAndMetadata>> checkAfterFailure() {
    reported.clear();
    unmatchedReport = null;
    rewoundTo = OptionalInt.empty();
    return task.thread.submit(
        () -> {
          task.clearStoredFailure(profile);
          return task.preCommitAndPutEmpty();
        });
  }

  /**
   * Whether the sink, asked again after the batch had failed, threw, reported a record or asked for
   * a rewind. A task does so if it stays broken, or if it still buffers the bad record.
   */
  boolean failedAgain(JobResult<?> answer) {
    reports.sort(this::takeIfAboutBatch);
    Throwable thrown = answer.error();
    if (thrown != null) {
      PluginLoader.rethrowIfFatal(thrown);
    }
    return thrown != null
        || !reported.isEmpty()
        || unmatchedReport != null
        || !task.context.takeRewinds(this::mayConcernBatch).isEmpty();
  }

  /** From now on, a report of a record that the sink has confirmed is a late one. */
  void markConfirmed() {
    reports.confirmed.noteConfirmed(batch);
    task.unconfirmedBatch = null;
    for (int i = 0; i < batch.records.size(); i++) {
      if (batch.records.get(i) instanceof DelegateRecord record
          && (reported.isEmpty() || !reported.containsKey(i))) {
        record.source.confirmed = true;
      }
    }
  }

  /**
   * Counts the report for this batch, unless it is about an earlier one. Returns whether it did.
   */
  boolean takeIfAboutBatch(SinkReports.Report report) {
    if (report.context() != task.context) {
      return false;
    }
    SinkRecord record = report.record();
    OptionalInt index = batch.indexOf(record);
    if (index.isPresent()) {
      // The first report of a record counts, unless it says only that the record was not tried.
      reported.merge(
          index.getAsInt(),
          report.error(),
          (first, later) -> ErrorClassifier.meansNotAttempted(first) ? later : first);
      return true;
    }
    long offset = record.originalKafkaOffset();
    boolean ofEarlierBatch =
        record instanceof DelegateRecord
            || reports
                .confirmed
                .sourceOf(SinkBatch.partitionOf(record))
                .filter(source -> offset >= 0 && offset < task.highestPosition(source))
                .isPresent();
    if (ofEarlierBatch) {
      return false;
    }
    unmatchedReport = report.error();
    return true;
  }

  /**
   * Whether a rewind of this partition may be meant for the batch. That is so for a partition that
   * Sidetrack does not know, since the sink may have a name of its own for the batch's partition.
   */
  private boolean mayConcernBatch(TopicPartition partition) {
    return reports.confirmed.sourceOf(partition).isEmpty() || batch.indexesIn(partition).length > 0;
  }

  /**
   * Any rewind fails the batch, except one to just after it, which asks for nothing. A seek further
   * ahead is no confirmation either, since the sink may have skipped the batch.
   */
  private void noteRewind(TopicPartition partition, long offset) {
    int[] indexes = batch.indexesIn(partition);
    int first = 0;
    if (indexes.length > 0) {
      TopicPartition source = SinkBatch.partitionOf(batch.records.get(indexes[0]));
      if (offset == offsetAt(indexes[indexes.length - 1]) + 1) {
        return;
      } else if (offset > task.highestPosition(source)) {
        throw new OwnOffsetsException(partition, offset, "past the records that it got");
      } else if (!batch.spans(partition, offset)) {
        reports.keepRewindIfLate(source, offset);
      }
      first = Arrays.stream(indexes).filter(i -> offsetAt(i) >= offset).findFirst().orElse(0);
    }
    rewoundTo = OptionalInt.of(Math.min(first, rewoundTo.orElse(first)));
  }

  private long offsetAt(int index) {
    return batch.records.get(index).originalKafkaOffset();
  }

  /**
   * Some sinks report a record's real error, and then throw or rewind with a generic one. So the
   * first reported error decides, unless the thrown one says more.
   */
  private BatchResult failedResult(Throwable thrown) {
    ClassifiedError ofThrown = classify(thrown, batch.records);
    for (Map.Entry<Integer, Throwable> report : reported.entrySet()) {
      if (!ErrorClassifier.meansNotAttempted(report.getValue())) {
        ClassifiedError ofReported = classify(report.getValue(), batch.records);
        boolean thrownDecides = saysMore(ofThrown, ofReported);
        log.debug(
            "The error that the sink {} decides the verdict for {}",
            thrownDecides ? "threw, and not the one that it reported," : "reported",
            batch);
        return new BatchResult.Failed(thrownDecides ? ofThrown : ofReported, report.getKey());
      }
    }
    int hint =
        reported.isEmpty()
            ? FailedIndexHint.findInCauseChain(thrown, batch.records.size())
                .orElse(rewoundTo.orElse(BatchResult.Failed.NO_HINT))
            : reported.firstKey();
    return new BatchResult.Failed(ofThrown, hint);
  }

  private static boolean saysMore(ClassifiedError thrown, ClassifiedError reported) {
    return thrown.trait() == Trait.WHOLE_SINK
        || (reported.trait() == Trait.UNKNOWN && thrown.trait() != Trait.UNKNOWN);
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
