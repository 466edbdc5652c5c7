package io.sidetrack.connect.triage.request;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.triage.query.JournalView;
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
 * <p>The events alone cannot say. A task of release 0.1.0 passes over a skip in silence, and the
 * skip of a cause ends with no event. So the partitions' checkpoints are read too. A task writes an
 * answer before the checkpoint that follows it, so a caller takes the {@link #readStages} first,
 * then gives every new event to {@link #applyEvent}, and only then calls {@link
 * #refuseUnanswerable}.
 */
final class SkipTracker {
  static final String OLD_TASK =
      "The task runs release 0.1.0, which does not know skip: upgrade the worker";

  private static final String ENDED =
      "The request ended before this was set aside, as it does once the sink confirms a record of"
          + " the topic. If a record still fails, skip it by its id";

  /** How far a source partition's owner has come with the requests, by its checkpoint. */
  enum Stage {
    UNREAD,
    IN_FORCE,
    FINISHED,
    /** It has read past them, and never listed one as accepted. */
    NOT_ACCEPTED
  }

  private final JournalView journal;
  private final Requester requester;
  private final RequestResults results;
  private final Queue<TopicPartition> unwritten = new ArrayDeque<>();

  /** The offset in {@code retry-1} of each source partition's last request. */
  private final Map<TopicPartition, Long> lastRequestOffsets = new HashMap<>();

  /** The number of each record's outcome. */
  private final Map<RecordAddress, Integer> resultByRecord = new HashMap<>();

  /** The same for each topic that is held with the cause, though no record of it is known. */
  private final Map<String, Integer> resultByTopic = new HashMap<>();

  private final Map<String, String> refusalsByTopic = new HashMap<>();
  private final Set<TopicPartition> partitionsThatAnswered = new HashSet<>();
  private Map<TopicPartition, Stage> lastStages = Map.of();
  private boolean byCause;

  SkipTracker(JournalView journal, Requester requester, RequestResults outcomes) {
    this.journal = journal;
    this.requester = requester;
    this.results = outcomes;
  }

  boolean isEmpty() {
    return resultByRecord.isEmpty() && resultByTopic.isEmpty();
  }

  void expect(RecordAddress id) {
    resultByRecord.put(id, results.add(new RequestResult(id, RequestResult.Kind.PENDING, "")));
  }

  void expect(SkipTargets.Cause cause) {
    byCause = true;
    Set<String> unnamed = cause.topics();
    for (RecordAddress id : cause.records()) {
      expect(id);
      unnamed.remove(id.topic());
    }
    for (String topic : unnamed) {
      resultByTopic.put(
          topic, results.add(new RequestResult(null, RequestResult.Kind.PENDING, "")));
    }
  }

  /** Notes that a request about this source partition is the next to be sent. */
  void onSending(TopicPartition source) {
    unwritten.add(source);
  }

  /** Notes where the oldest request that was being sent now lies. */
  void onWritten(RecordAddress request) {
    if (!unwritten.isEmpty()) {
      lastRequestOffsets.put(unwritten.remove(), request.offset());
    }
  }

  /** Reads the journal. */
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

  private boolean isThisRequester(@Nullable Requester who) {
    return who != null && who.id().equals(requester.id());
  }

  void applyEvent(Event event) {
    RecordAddress id = event.id();
    boolean mine = isThisRequester(event.asker());
    if (id == null) {
      if (mine && event.type() == Event.Type.REFUSED) {
        refusalsByTopic.put(event.topic(), requireNonNullElse(event.detail(), ""));
      }
    } else if (mine && event.type() == Event.Type.DEAD_LETTER) {
      partitionsThatAnswered.add(id.topicPartition());
      markSkipped(id);
    } else if (mine || closesWithNoAnswer(event)) {
      RequestResult.fromEvent(id, event)
          .ifPresent(outcome -> setIfPending(resultByRecord.get(id), outcome));
    }
  }

  /**
   * A case whose bytes are gone expires. And the skip of a cause has its retrying cases tried at
   * once, so the sink may take them. Neither event names the asker.
   */
  private boolean closesWithNoAnswer(Event event) {
    return event.outcome() == Event.Outcome.EXPIRED || (byCause && event.outcome() != null);
  }

  private void markSkipped(RecordAddress id) {
    RequestResult skipped = new RequestResult(id, RequestResult.Kind.SKIPPED, "");
    Integer number =
        resultByRecord.containsKey(id) ? resultByRecord.get(id) : resultByTopic.remove(id.topic());
    if (number == null) {
      number = results.add(skipped);
    } else {
      results.set(number, skipped);
    }
    resultByRecord.put(id, number);
  }

  /** The first answer stands. */
  private void setIfPending(@Nullable Integer number, RequestResult outcome) {
    if (number != null && results.get(number).kind() == RequestResult.Kind.PENDING) {
      results.set(number, outcome);
    }
  }

  /** Gives an outcome to each request that will get no answer. */
  void refuseUnanswerable(Map<TopicPartition, Stage> stages) {
    lastStages = stages;
    Map<TopicPartition, String> reasons = new HashMap<>();
    stages.forEach(
        (source, stage) -> reasons.compute(source, (same, none) -> whyNoAnswer(source, stage)));
    if (reasons.isEmpty()) {
      return;
    }
    resultByRecord.forEach((id, number) -> refuse(number, id, reasons.get(id.topicPartition())));
    resultByTopic.forEach(
        (topic, number) -> {
          List<TopicPartition> sources =
              stages.keySet().stream().filter(source -> source.topic().equals(topic)).toList();
          if (reasons.keySet().containsAll(sources)) {
            refuse(number, null, "Topic " + topic + ": " + reasons.get(sources.get(0)));
          }
        });
  }

  private void refuse(int number, @Nullable RecordAddress id, @Nullable String reason) {
    if (reason != null) {
      setIfPending(number, new RequestResult(id, RequestResult.Kind.REFUSED, reason));
    }
  }

  /** Null while an answer may yet come. */
  private @Nullable String whyNoAnswer(TopicPartition source, Stage stage) {
    if (stage == Stage.UNREAD || stage == Stage.IN_FORCE) {
      return null;
    }
    if (stage == Stage.FINISHED || partitionsThatAnswered.contains(source)) {
      return byCause ? ENDED : null;
    }
    return refusalsByTopic.getOrDefault(source.topic(), OLD_TASK + ", and skip again");
  }

  /** Whether the skip of a cause may still set records aside that were not known beforehand. */
  boolean maySetMoreAside() {
    return byCause
        && (lastStages.containsValue(Stage.IN_FORCE) || lastStages.containsValue(Stage.UNREAD));
  }

  /** Whether every owner has accepted its requests, and so is no task of release 0.1.0. */
  boolean isAccepted() {
    return !lastStages.isEmpty() && !lastStages.containsValue(Stage.UNREAD);
  }

  /** Why an answer is still to come, as a clause. */
  String whyPending() {
    return isAccepted()
        ? "the task has accepted the request, and has not yet set the record aside"
        : "the task has not accepted the request. It may be busy in a call to the sink, or run"
            + " release 0.1.0, which does not know skip and shows that only at its next commit";
  }

  /** Whether the journal shows each skipped record as dead, and no hold names it any more. */
  boolean isJournalled() {
    Set<RecordAddress> skipped = new HashSet<>();
    resultByRecord.forEach(
        (id, number) -> {
          if (results.get(number).kind() == RequestResult.Kind.SKIPPED) {
            skipped.add(id);
          }
        });
    return journal.holds().values().stream().noneMatch(hold -> skipped.contains(hold.record()))
        && skipped.stream()
            .allMatch(
                id -> journal.find(id).stream().anyMatch(c -> c.state() == OpenCase.State.DEAD));
  }
}
