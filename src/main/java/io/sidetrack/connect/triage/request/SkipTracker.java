package io.sidetrack.connect.triage.request;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.JournalView;
import io.sidetrack.connect.triage.query.RequestStatuses;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Works out what became of one operator's skip requests. It is not thread-safe.
 *
 * <p>It reads both the events and the checkpoints. A checkpoint is the journal entry in which a
 * partition's owner stores how far it has read the requests, and which skips are in force. The
 * events alone are not enough, for two reasons. A task of release 0.1.0 ignores a skip without
 * writing any event. And no event is written when a request to skip a cause ends.
 *
 * <p>A caller must call {@link #readStages} first, then give every new event to {@link
 * #applyEvent}, and only then call {@link #refuseUnanswerable}. A task writes the event that
 * answers a request before its next checkpoint, so this order sees every answer that was written
 * before the checkpoints that were read. In any other order, a request whose answer is on its way
 * could be counted as refused.
 */
final class SkipTracker {
  static final String OLD_TASK =
      "The task runs release 0.1.0, which does not know skip: upgrade the worker";

  private static final String ACCEPTED =
      "the task has accepted the request, and has not yet set the record aside";
  private static final String ENDED =
      "The request ended before this was set aside, as it does once the sink confirms a record of"
          + " the topic. If a record still fails, skip it by its id";

  /**
   * How far a source partition's owner has come with this operator's requests, according to its
   * checkpoint.
   */
  enum Stage {
    UNREAD,
    IN_FORCE,
    FINISHED,
    /**
     * The task has read the skip requests from {@code retry-1}, but none of its checkpoints in the
     * journal has shown them as accepted.
     */
    NOT_ACCEPTED
  }

  private final JournalView journal;
  private final Requester requester;
  private final RequestResults results;

  /**
   * The source partitions of the requests that Kafka has not yet acknowledged, in the order of
   * sending.
   */
  private final Queue<TopicPartition> unwritten = new ArrayDeque<>();

  /** The offset in {@code retry-1} of each source partition's last request. */
  private final Map<TopicPartition, Long> lastRequestOffsets = new HashMap<>();

  /** The index in {@link #results} of each record's result. */
  private final Map<RecordAddress, Integer> resultByRecord = new HashMap<>();

  /**
   * By topic, the index in {@link #results} of a placeholder result. A topic gets a placeholder if
   * it is held with the cause that is being skipped, but no record of it is known to fail with that
   * cause.
   */
  private final Map<String, Integer> resultByTopic = new HashMap<>();

  private final Map<String, String> refusalsByTopic = new HashMap<>();
  private final Set<TopicPartition> partitionsThatAnswered = new HashSet<>();

  /**
   * The records whose copies are in a held partition of the replay topic, with the cause that is
   * being skipped there. That partition's owner hands a skipped copy back to its case, so the event
   * comes from the case's owner, and does not name this requester.
   */
  private final Map<RecordAddress, String> causesOfHeldCopies = new HashMap<>();

  private Map<TopicPartition, Stage> lastStages = Map.of();
  private boolean byCause;

  SkipTracker(JournalView journal, Requester requester, RequestResults results) {
    this.journal = journal;
    this.requester = requester;
    this.results = results;
  }

  boolean isEmpty() {
    return resultByRecord.isEmpty() && resultByTopic.isEmpty();
  }

  void addPendingResults(RecordAddress id) {
    resultByRecord.put(id, results.add(new RequestResult(id, RequestResult.Kind.PENDING, "")));
  }

  void addPendingResults(SkipTargets.Cause cause) {
    byCause = true;
    Set<String> topicsWithoutRecord = cause.topics();
    for (RecordAddress id : cause.records()) {
      addPendingResults(id);
      topicsWithoutRecord.remove(id.topic());
    }
    for (CaseSummary c : journal.cases()) {
      RecordAddress copy = c.entry().inReplayTopic();
      if (copy != null && cause.partitions().contains(copy.topicPartition())) {
        causesOfHeldCopies.put(c.id(), cause.fingerprint());
      }
    }
    // A copy whose case is retrying with the same cause already has a result of its own.
    if (cause.records().stream().anyMatch(causesOfHeldCopies::containsKey)) {
      topicsWithoutRecord.removeIf(journal.connector().description()::isReplayTopic);
    }
    for (String topic : topicsWithoutRecord) {
      resultByTopic.put(
          topic, results.add(new RequestResult(null, RequestResult.Kind.PENDING, "")));
    }
  }

  /** Notes that a request about this source partition is the next to be sent. */
  void onSending(TopicPartition source) {
    unwritten.add(source);
  }

  /** Notes the address that Kafka gave to the oldest unacknowledged request. */
  void onWritten(RecordAddress request) {
    if (!unwritten.isEmpty()) {
      lastRequestOffsets.put(unwritten.remove(), request.offset());
    }
  }

  /**
   * Refreshes the journal, and returns each source partition's stage. The result is empty until
   * Kafka has acknowledged every request.
   */
  Map<TopicPartition, Stage> readStages() {
    if (lastRequestOffsets.isEmpty() || !unwritten.isEmpty()) {
      return Map.of();
    }
    journal.refresh();
    Map<TopicPartition, JournalEntry.Progress> checkpoints = journal.checkpoints();
    Map<TopicPartition, Stage> stages = new HashMap<>();
    lastRequestOffsets.forEach(
        (source, offset) -> stages.put(source, stageOf(source, offset, checkpoints.get(source))));
    return stages;
  }

  private Stage stageOf(
      TopicPartition source, long offset, JournalEntry.@Nullable Progress progress) {
    if (progress == null || progress.requestsFrom() <= offset) {
      return Stage.UNREAD;
    }
    List<AcceptedSkip> inForce = requireNonNullElse(progress.skips(), List.of());
    if (inForce.stream().anyMatch(skip -> isThisRequester(skip.asker()))) {
      return Stage.IN_FORCE;
    }
    return journal.hasAcceptedSkip(source, requester) ? Stage.FINISHED : Stage.NOT_ACCEPTED;
  }

  private boolean isThisRequester(@Nullable Requester other) {
    return other != null && other.id().equals(requester.id());
  }

  void applyEvent(Event event) {
    RecordAddress id = event.id();
    boolean ownRequest = isThisRequester(event.asker());
    if (id == null) {
      if (ownRequest && event.type() == Event.Type.REFUSED) {
        refusalsByTopic.put(event.topic(), requireNonNullElse(event.detail(), ""));
      }
    } else if (isSkippedCopy(id, event)) {
      markSkipped(id, requireNonNull(journal.connector().description().replayTopic()));
    } else if (ownRequest && event.type() == Event.Type.DEAD_LETTER) {
      partitionsThatAnswered.add(id.topicPartition());
      markSkipped(id, id.topic());
    } else if (ownRequest || closesCaseWithoutNamingRequester(event)) {
      RequestResult.fromEvent(id, event)
          .ifPresent(result -> setIfPending(resultByRecord.get(id), result));
    }
  }

  /**
   * Whether the event settles a skip by closing the record's case, although it does not name the
   * skip's requester. This happens in two ways. A case expires if its bytes are gone. And a request
   * to skip a cause makes the retrying cases of that cause due at once, so the sink may accept such
   * a record, which closes its case.
   */
  private boolean closesCaseWithoutNamingRequester(Event event) {
    return event.outcome() == Event.Outcome.EXPIRED || (byCause && event.outcome() != null);
  }

  private boolean isSkippedCopy(RecordAddress id, Event event) {
    Event.Cause cause = event.cause();
    return event.type() == Event.Type.DEAD_LETTER
        && cause != null
        && cause.fingerprint().equals(causesOfHeldCopies.get(id));
  }

  /** The record takes the place of the held topic's placeholder, if that is still there. */
  private void markSkipped(RecordAddress id, String heldTopic) {
    RequestResult skipped = new RequestResult(id, RequestResult.Kind.SKIPPED, "");
    Integer index =
        resultByRecord.containsKey(id) ? resultByRecord.get(id) : resultByTopic.remove(heldTopic);
    if (index == null) {
      index = results.add(skipped);
    } else {
      results.set(index, skipped);
    }
    resultByRecord.put(id, index);
  }

  /** The first answer to a request is final. */
  private void setIfPending(@Nullable Integer index, RequestResult result) {
    if (index != null && results.get(index).kind() == RequestResult.Kind.PENDING) {
      results.set(index, result);
    }
  }

  /** Counts as refused each request that the checkpoints show will never be answered. */
  void refuseUnanswerable(Map<TopicPartition, Stage> stages) {
    lastStages = stages;
    Map<TopicPartition, String> reasons = new HashMap<>();
    stages.forEach(
        (source, stage) -> reasons.compute(source, (same, none) -> whyNoAnswer(source, stage)));
    if (reasons.isEmpty()) {
      return;
    }
    resultByRecord.forEach((id, index) -> refuse(index, id, reasons.get(id.topicPartition())));
    resultByTopic.forEach(
        (topic, index) -> {
          List<TopicPartition> sources =
              stages.keySet().stream().filter(source -> source.topic().equals(topic)).toList();
          if (reasons.keySet().containsAll(sources)) {
            refuse(index, null, "Topic " + topic + ": " + reasons.get(sources.get(0)));
          }
        });
  }

  private void refuse(int index, @Nullable RecordAddress id, @Nullable String reason) {
    if (reason != null) {
      setIfPending(index, new RequestResult(id, RequestResult.Kind.REFUSED, reason));
    }
  }

  /** Why the partition's requests will get no answer, or null if an answer may still come. */
  private @Nullable String whyNoAnswer(TopicPartition source, Stage stage) {
    if (stage == Stage.UNREAD || stage == Stage.IN_FORCE) {
      return null;
    }
    if (journal.connector().description().isReplayTopic(source.topic())) {
      // The answer comes from another task, and so may be later than this partition's checkpoint.
      return refusalsByTopic.get(source.topic());
    }
    if (stage == Stage.FINISHED || partitionsThatAnswered.contains(source)) {
      return byCause ? ENDED : null;
    }
    return refusalsByTopic.getOrDefault(source.topic(), OLD_TASK + ", and skip again");
  }

  /** Whether the skip of a cause may still set records aside that were not known beforehand. */
  boolean mayMoreRecordsBeSkipped() {
    return byCause
        && (lastStages.containsValue(Stage.IN_FORCE) || lastStages.containsValue(Stage.UNREAD));
  }

  /**
   * Whether the owner of every source partition has read this operator's requests. If so, any
   * request that is still pending was accepted, because {@link #refuseUnanswerable} has already
   * refused those that a task of release 0.1.0 ignored.
   */
  boolean haveAllOwnersReadRequests() {
    return !lastStages.isEmpty() && !lastStages.containsValue(Stage.UNREAD);
  }

  /** A clause that says why an answer has not come yet. */
  String whyPending() {
    if (journal.connector().description().hasReplayTopic()) {
      return haveAllOwnersReadRequests()
          ? whyAcceptedSkipWaits()
          : "no task has read the request yet";
    }
    return haveAllOwnersReadRequests()
        ? ACCEPTED
        : "the task has not accepted the request. It may be busy in a call to the sink, or run"
            + " release 0.1.0, which does not know skip and shows that only at its next commit";
  }

  private String whyAcceptedSkipWaits() {
    return new RequestStatuses(journal, () -> true)
        .describeFirstWait(results.ids(RequestResult.Kind.PENDING))
        .orElse(ACCEPTED);
  }

  /** Whether the journal shows each skipped record as dead, and no hold names it any more. */
  boolean journalShowsAllSkips() {
    Set<RecordAddress> skipped = new HashSet<>();
    resultByRecord.forEach(
        (id, index) -> {
          if (results.get(index).kind() == RequestResult.Kind.SKIPPED) {
            skipped.add(id);
          }
        });
    return journal.holds().values().stream().noneMatch(hold -> skipped.contains(hold.record()))
        && skipped.stream()
            .allMatch(
                id ->
                    journal.findCases(id).stream().anyMatch(c -> c.state() == OpenCase.State.DEAD));
  }
}
