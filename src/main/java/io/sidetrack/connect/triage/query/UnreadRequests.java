package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The requests that are in {@code retry-1} and that no task has read yet, as on a stopped
 * connector. They are applied to a tool's {@link JournalState} by the task's own rule, so that the
 * tool shows each case as its task will have it. They must be taken off again before the state
 * reads further journal entries. The class is not thread-safe.
 */
final class UnreadRequests {
  /** The epoch of an entry that no task wrote. */
  private static final long NO_EPOCH = 0;

  private final List<SentRequest> requests = new ArrayList<>();

  /** The entries that put the changed cases back as the journal has them, last change first. */
  private final Deque<JournalEntry.CaseEntry> reversals = new ArrayDeque<>();

  /** How many of the requests, from the first, are applied to the state. */
  private int appliedCount;

  /** The offset from which each partition of {@code retry-1} may hold unread requests. */
  static Map<TopicPartition, Long> offsetsToReadFrom(
      WrappedConnector connector, JournalState state) {
    Map<TopicPartition, Long> from = new HashMap<>();
    Map<TopicPartition, Long> neededByCases = new HashMap<>();
    state.checkpoints.forEach(
        (source, progress) -> {
          TopicPartition partition = connector.requestPartitionOf(source);
          if (connector.subscribesTo(source.topic())
              && !connector.description().isPending(partition.topic())) {
            // The checkpoint of a deleted source topic never advances. So a source partition with
            // no open case must not make every command read a long stretch of the topic again.
            from.merge(partition, progress.requestsFrom(), Math::max);
            if (!state.casesOf(source).isEmpty()) {
              neededByCases.merge(partition, progress.requestsFrom(), Math::min);
            }
          }
        });
    from.putAll(neededByCases);
    return from;
  }

  void add(SentRequest request) {
    requests.add(request);
  }

  /** The skips of single records among the requests. A skip is not stored on its case. */
  Map<TopicPartition, List<AcceptedSkip>> skips() {
    Map<TopicPartition, List<AcceptedSkip>> skips = new HashMap<>();
    for (SentRequest request : requests) {
      if (request.note().action() == OperatorRequest.Action.SKIP
          && request.causeFingerprint() == null) {
        skips
            .computeIfAbsent(request.origin().topicPartition(), none -> new ArrayList<>())
            .add(new AcceptedSkip(request.slot(), null, request.note().asker()));
      }
    }
    return skips;
  }

  void takeOff(JournalState state) {
    appliedCount = 0;
    while (!reversals.isEmpty()) {
      state.applyCaseEntry(reversals.pop());
    }
  }

  /** Forgets the requests that a task has now read, and applies those that are not applied yet. */
  void applyTo(JournalState state) {
    List<SentRequest> unapplied = requests.subList(appliedCount, requests.size());
    unapplied.removeIf(
        request -> {
          JournalEntry.Progress progress = state.checkpoints.get(request.origin().topicPartition());
          return progress == null || request.note().at().offset() < progress.requestsFrom();
        });
    appliedCount = requests.size();
    for (SentRequest request : unapplied) {
      if (request.slot() == OperatorRequest.NEW_CASE) {
        openCase(state, request);
      } else if (request.note().action() != OperatorRequest.Action.SKIP) {
        noteOnCase(state, request);
      }
    }
  }

  private void openCase(JournalState state, SentRequest request) {
    TopicPartition source = request.origin().topicPartition();
    OpenCase.Note note = request.note();
    long slot = JournalEntry.CaseEntry.REPLAY_SLOT_BASE + note.at().offset();
    if (note.action() == OperatorRequest.Action.REPLAY
        && note.allowStale()
        && !state.casesOf(source).containsKey(slot)) {
      reversals.push(new JournalEntry.CaseEntry(source, NO_EPOCH, slot, null));
      OpenCase opened =
          new OpenCase(
              request.origin().offset(),
              OpenCase.State.RETRYING,
              OpenCase.NO_KEY,
              note.at(),
              request.time(),
              0,
              null,
              true,
              false,
              note.tombstone(),
              null,
              null,
              new OpenCase.UntriedReplay(note, null),
              null,
              null);
      state.applyCaseEntry(new JournalEntry.CaseEntry(source, NO_EPOCH, slot, opened));
    }
  }

  private void noteOnCase(JournalState state, SentRequest request) {
    TopicPartition source = request.origin().topicPartition();
    CaseSummary c = state.casesOf(source).get(request.slot());
    if (c != null
        && c.entry()
                .requests()
                .admit(
                    c.entry().at(), request.note(), request.expectedAddress(), request.replaces())
            instanceof CaseRequests.Accepted accepted) {
      reversals.push(new JournalEntry.CaseEntry(source, NO_EPOCH, c.slot(), c.entry()));
      state.applyCaseEntry(
          new JournalEntry.CaseEntry(
              source, NO_EPOCH, c.slot(), c.entry().withRequests(accepted.requests())));
    }
  }
}
