package io.sidetrack.connect.delivery.control;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.partition.EarlierPuts;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.DeliveryMetrics.Counter;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.delivery.port.SinkAdapter.LateReport;
import io.sidetrack.connect.delivery.port.StateStore.OutgoingRecord;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.LogText;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a dead letter of each record that the sink reports as failed after it has confirmed it.
 * Such a record is never retried, because a later record of its key may have been delivered since.
 *
 * <p>The record's offset may be committed already, so the source will not repeat it. Each report is
 * therefore kept until its writes are durable. If its partition is revoked or lost before then, the
 * dead letter and the event are written without a case, since only an owner may write to the
 * journal.
 */
public final class LateReportHandler {
  private static final Logger log = LoggerFactory.getLogger(LateReportHandler.class);

  /**
   * Added to the offset to give the slot of a record that the source position has not passed. The
   * slot at the offset itself belongs to the source's record, which may be in the sink at this
   * moment, or may be a different record if the topic was re-created.
   */
  private static final long AHEAD_OF_SOURCE_SLOT_BASE =
      JournalEntry.CaseEntry.REPLAY_SLOT_BASE + (1L << 61);

  private static final String LATE =
      "The sink confirmed this record, and reported it as failed only later.";

  private final DeliveryContext context;
  private final SinkAdapter<?> sink;
  private final Map<TopicPartition, ? extends PartitionState<?>> partitions;

  /** The reports that wait for their partition's cases to be loaded. */
  private final List<LateReport> waiting = new ArrayList<>();

  /** The reports whose writes are queued and not yet durable, oldest first. */
  private final Map<TopicPartition, Deque<LateReport>> queuedAsOwner = new LinkedHashMap<>();

  private final Map<TopicPartition, FormerPartition> formerPartitions = new LinkedHashMap<>();

  /** The writes for a partition that the task no longer owns, and the reports that they are for. */
  private record FormerPartition(PendingWrites writes, Deque<LateReport> reports) {}

  public LateReportHandler(
      DeliveryContext context,
      SinkAdapter<?> sink,
      Map<TopicPartition, ? extends PartitionState<?>> partitions) {
    this.context = context;
    this.sink = sink;
    this.partitions = partitions;
  }

  /** Takes the sink's new reports, and queues their writes. It does not wait for Kafka. */
  public void takeReports() {
    waiting.addAll(sink.takeLateReports());
    if (waiting.isEmpty() && queuedAsOwner.isEmpty() && formerPartitions.isEmpty()) {
      return;
    }
    queuedAsOwner.values().removeIf(Deque::isEmpty);
    for (TopicPartition source : List.copyOf(queuedAsOwner.keySet())) {
      if (isGone(source)) {
        waiting.addAll(Objects.requireNonNull(queuedAsOwner.remove(source)));
      }
    }
    waiting.removeIf(this::queueWritesUnlessLoading);
    formerPartitions.values().forEach(former -> former.writes().sendWithoutWaiting());
    formerPartitions.values().removeIf(former -> former.writes().isEmpty());
  }

  private boolean isGone(TopicPartition source) {
    PartitionState<?> partition = partitions.get(source);
    return partition == null || partition.lost();
  }

  private boolean queueWritesUnlessLoading(LateReport report) {
    TopicPartition source = report.origin().topicPartition();
    PartitionState<?> partition = partitions.get(source);
    if (partition == null || partition.lost()) {
      FormerPartition former =
          formerPartitions.computeIfAbsent(
              source, same -> new FormerPartition(new PendingWrites(context), new ArrayDeque<>()));
      queueWrites(report, null, former.writes(), former.reports());
    } else if (partition.owned()) {
      queueWrites(
          report,
          partition,
          partition.writes(),
          queuedAsOwner.computeIfAbsent(source, same -> new ArrayDeque<>()));
    } else {
      return false;
    }
    return true;
  }

  private void queueWrites(
      LateReport report,
      @Nullable PartitionState<?> owner,
      PendingWrites writes,
      Deque<LateReport> queued) {
    RawRecord record = report.record();
    String error = LogText.of(report.classifiedError().failure());
    if (report.classifiedError().verdict() == Verdict.DROP) {
      log.warn("Dropped {} by rule, after the sink had confirmed it: {}", report.origin(), error);
      writes.addEvent(eventAbout(report, Event.Type.DROPPED, LATE)::build);
      context.metrics().add(Counter.DROPPED, 1);
    } else if (record == null) {
      String detail =
          LATE
              + " It is not in the DLQ, because Sidetrack no longer had its bytes. Read it from the source topic, and make the sink flush in put or preCommit.";
      log.error("{}: {} The sink said: {}", report.origin(), detail, error);
      writes.addEvent(eventAbout(report, Event.Type.DEAD_LETTER, detail)::build);
    } else {
      deadLetter(report, record, owner, writes);
    }
    queued.add(report);
    writes.onceDurable(queued::poll);
    context.wakeAt(0);
  }

  private void deadLetter(
      LateReport report,
      RawRecord record,
      @Nullable PartitionState<?> owner,
      PendingWrites writes) {
    long offset = report.origin().offset();
    Failure failure = report.classifiedError().failure();
    Case open = owner == null ? null : openCaseAt(owner, offset);
    if (open != null && open.dead() && failure.fingerprint().equals(open.fingerprint())) {
      log.debug(
          "{} was reported late, and is already a dead letter with that error", report.origin());
      return;
    }
    FailedRecord letter =
        newLetter(report, record, owner == null || owner.earlierPuts().mayHaveBeenRepeated(offset));
    String detail;
    if (owner != null && open == null) {
      detail = LATE + " A newer record of its key may have been delivered since.";
      long slot = offset < owner.advancePosition() ? offset : AHEAD_OF_SOURCE_SLOT_BASE + offset;
      owner
          .caseManager()
          .deadLetterLateReport(slot, letter, eventAbout(report, Event.Type.DEAD_LETTER, detail));
    } else {
      detail =
          LATE
              + (open == null
                  ? " The task no longer had its partition, so the dead letter is archived, with no open case."
                  : " The record already has an open case, which is left as it is.");
      Event.Builder event = eventAbout(report, Event.Type.DEAD_LETTER, detail);
      Event.Builder archived =
          context
              .newEvent(Event.Type.CLOSED)
              .about(report.origin())
              .outcome(Event.Outcome.ARCHIVED)
              .detail(detail);
      writes.addFailedRecord(
          new OutgoingRecord(OutgoingRecord.DLQ, letter),
          address -> {
            event.letter(address);
            archived.letter(address);
          });
      writes.addEvent(event::build);
      if (open == null) {
        // The tools know a dead letter with no case only by this event. Without it, a replay would
        // pass over the letter, and a purge might delete it unasked.
        writes.addEvent(archived::build);
      }
    }
    context.metrics().add(Counter.DEAD_LETTERED, 1);
    log.warn("{} goes to the DLQ: {}. {}", report.origin(), LogText.of(failure), detail);
  }

  private static @Nullable Case openCaseAt(PartitionState<?> owner, long offset) {
    Case c = owner.cases().get(offset);
    return c == null ? owner.cases().get(AHEAD_OF_SOURCE_SLOT_BASE + offset) : c;
  }

  private FailedRecord newLetter(LateReport report, RawRecord record, boolean repeated) {
    ClassifiedError error = report.classifiedError();
    return new FailedRecord(
        record,
        context.config().connector(),
        context.config().task(),
        1,
        0,
        context.now(),
        0,
        error.failure(),
        null,
        repeated && error.trait() == ClassifiedError.Trait.DUPLICATE_KEY,
        repeated || !EarlierPuts.rulesOutWrite(error),
        null);
  }

  private Event.Builder eventAbout(LateReport report, Event.Type type, String detail) {
    return context
        .newEvent(type)
        .about(report.origin())
        .cause(report.classifiedError().failure())
        .count(1)
        .detail(detail);
  }

  /**
   * The lowest offset of the partition whose report is not durable yet, or {@code Long.MAX_VALUE}.
   * A commit past it would lose the record in a crash.
   */
  public long lowestUnwrittenOffset(TopicPartition source) {
    return unwritten().stream()
        .filter(report -> report.origin().topicPartition().equals(source))
        .mapToLong(report -> report.origin().offset())
        .min()
        .orElse(Long.MAX_VALUE);
  }

  public boolean hasUnwrittenReports() {
    return !unwritten().isEmpty();
  }

  private List<LateReport> unwritten() {
    List<LateReport> reports = new ArrayList<>(waiting);
    queuedAsOwner.values().forEach(reports::addAll);
    formerPartitions.values().forEach(former -> reports.addAll(former.reports()));
    return reports;
  }

  /** The queues of writes for partitions that the task no longer owns. */
  public Collection<PendingWrites> writesWithoutOwner() {
    return formerPartitions.values().stream().map(FormerPartition::writes).toList();
  }

  /** Names in the log each record whose report a stopping task could not write. */
  public void logUnwrittenReports() {
    for (LateReport report : unwritten()) {
      log.error(
          "{} may be in neither the target nor the DLQ. {} The task stopped before Kafka had taken its dead letter, so read it from the source topic. The sink said: {}",
          report.origin(),
          LATE,
          LogText.of(report.classifiedError().failure()));
    }
  }

  public @Nullable StoreException storeError() {
    for (FormerPartition former : formerPartitions.values()) {
      if (former.writes().storeError() != null) {
        return former.writes().storeError();
      }
    }
    return null;
  }
}
