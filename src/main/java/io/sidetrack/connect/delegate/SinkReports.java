package io.sidetrack.connect.delegate;

import io.sidetrack.connect.delivery.port.SinkAdapter.LateReport;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.profile.SinkProfile;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Collects what the sink's tasks give their errant-record reporters, and sorts out the reports and
 * rewinds that come after the record was confirmed. All instances of the task share it, because an
 * instance may tell of a failure after it has been replaced.
 *
 * <p>Any thread may call {@link #add}. Only delivery's thread may call the other methods.
 */
final class SinkReports {
  /** One call of the reporter that the task with this context was given. */
  record Report(DelegateTaskContext context, SinkRecord record, Throwable error) {}

  private static final Logger log = LoggerFactory.getLogger(SinkReports.class);

  private static final ClassifiedError LATE_REWIND =
      new ClassifiedError(
          Verdict.DEAD_LETTER,
          ClassifiedError.Trait.NONE,
          ClassifiedError.Ambiguity.NONE,
          Failure.of("late-rewind", "The sink confirmed the record, and then asked for it again"),
          "Check the target for this record and the later ones. Make the sink flush in put or preCommit.");

  final ConfirmedOffsets confirmed = new ConfirmedOffsets();

  private final Queue<Report> unsorted = new ConcurrentLinkedQueue<>();
  private final List<LateReport> late = new ArrayList<>();
  private final SinkProfile profile;
  private final ErrorClassifier classifier;
  private final String taskClassName;

  SinkReports(SinkProfile profile, ErrorClassifier classifier, String taskClassName) {
    this.profile = profile;
    this.classifier = classifier;
    this.taskClassName = taskClassName;
  }

  void add(Report report) {
    unsorted.add(report);
  }

  /** Sorts the new reports while no batch is in the sink. */
  void sort() {
    sort(report -> false);
  }

  /** Offers each new report to the batch that is in the sink, which says whether it took it. */
  void sort(Predicate<Report> takenByBatch) {
    for (Report report = unsorted.poll(); report != null; report = unsorted.poll()) {
      if (profile.isHarmlessReport(report.record(), report.error())) {
        log.debug(
            "Ignoring a report of {}@{}, which says only that the sink's config leaves it out",
            SinkBatch.partitionOf(report.record()),
            report.record().originalKafkaOffset());
      } else if (!takenByBatch.test(report)) {
        keepIfLate(report.record(), report.error());
      }
    }
  }

  private void keepIfLate(SinkRecord record, Throwable error) {
    RecordAddress origin = originOf(SinkBatch.partitionOf(record), record.originalKafkaOffset());
    DelegateRecord.Source source = record instanceof DelegateRecord own ? own.source : null;
    if (source == null ? !mayBeConfirmed(origin) : !source.confirmed) {
      log.debug("Ignoring a report of {}, because its batch has already failed", origin);
      return;
    }
    log.debug("The sink reports {} after it has confirmed it", origin);
    ErrorContext errorContext =
        new ErrorContext(Stage.TASK_PUT, taskClassName, origin.topic(), List.of(record));
    late.add(
        new LateReport(
            origin, source == null ? null : source.raw, classifier.classify(error, errorContext)));
  }

  /** Keeps a rewind to a record outside the sink's batch, if that record may be confirmed. */
  void keepRewindIfLate(TopicPartition partition, long offset) {
    RecordAddress origin = originOf(partition, offset);
    if (mayBeConfirmed(origin)) {
      log.debug("The sink asks for {} again after it has confirmed it", origin);
      late.add(new LateReport(origin, null, LATE_REWIND));
    }
  }

  private RecordAddress originOf(TopicPartition named, long offset) {
    return new RecordAddress(confirmed.sourceOf(named).orElse(named), offset);
  }

  /** A record of an unknown partition counts, because a needless event is better than none. */
  private boolean mayBeConfirmed(RecordAddress origin) {
    return confirmed.sourceOf(origin.topicPartition()).isEmpty()
        || confirmed.covers(origin.topicPartition(), origin.offset());
  }

  List<LateReport> takeLate() {
    List<LateReport> taken = List.copyOf(late);
    late.clear();
    return taken;
  }
}
