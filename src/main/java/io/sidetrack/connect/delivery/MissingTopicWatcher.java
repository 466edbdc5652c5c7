package io.sidetrack.connect.delivery;

import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.hold.InternalHoldReasons;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.common.TopicPartition;

/**
 * Holds a topic that the connector lists and Kafka does not have. The worker only waits for such a
 * topic, so a misspelt name would look like an idle connector.
 *
 * <p>Only the first task looks. The journal has the hold under the topic's partition 0, which every
 * topic gets. A look-up that fails causes no hold, and is made again.
 */
final class MissingTopicWatcher {
  /**
   * The first look comes after this time too, in which the worker's consumer may create a topic.
   */
  private static final long WHILE_MISSING_MS = 10_000;

  private static final long WHILE_PRESENT_MS = 60_000;

  private final DeliveryContext context;
  private final HoldRegistry holds;
  private final PendingWrites journal;
  private final Set<String> assignedTopics;
  private final RetryingAsyncCall call;
  private final RetryingAsyncCall describing;
  private final Set<String> missing = new TreeSet<>();
  private final Set<String> asked = new TreeSet<>();
  private long nextLook;
  private long describeAt;

  /**
   * @param assignedTopics a live view of the topics of which the task has a partition
   */
  MissingTopicWatcher(
      DeliveryContext context,
      HoldRegistry holds,
      PendingWrites journal,
      Set<String> assignedTopics) {
    this.context = context;
    this.holds = holds;
    this.journal = journal;
    this.assignedTopics = assignedTopics;
    call = new RetryingAsyncCall(context);
    describing = new RetryingAsyncCall(context);
    nextLook = context.config().task() == 0 ? context.now() + WHILE_MISSING_MS : Long.MAX_VALUE;
    describeAt = nextLook;
  }

  void lookIfDue() {
    if (!missing.isEmpty()) {
      assignedTopics.forEach(this::notePresent);
    }
    describeConnectorIfUnassigned();
    if (context.now() < nextLook) {
      return;
    }
    if (asked.isEmpty()) {
      asked.addAll(context.connectorSettings().topics());
      asked.removeAll(assignedTopics);
    }
    if (asked.isEmpty()) {
      finishLook(Map.of());
    } else {
      call.<Map<String, String>>startOrPoll(() -> context.store().topicIds(asked))
          .ifPresent(this::finishLook);
    }
  }

  /**
   * The tools find a connector by its journal, which a task with no partition has no other cause to
   * create, as when {@code topics.regex} matches nothing.
   */
  private void describeConnectorIfUnassigned() {
    if (context.now() >= describeAt
        && (!assignedTopics.isEmpty()
            || describing.startOrPoll(() -> context.store().writeJournal(List.of())).isPresent())) {
      describeAt = Long.MAX_VALUE;
    }
  }

  private void finishLook(Map<String, String> existing) {
    for (String topic : asked) {
      if (existing.containsKey(topic) || assignedTopics.contains(topic)) {
        notePresent(topic);
      } else {
        HoldScope scope = HoldScope.missingTopic(topic);
        holds.beginOrUpdate(scope, HoldCause.of(InternalHoldReasons.missingTopic(topic)));
        if (missing.add(topic)) {
          writeHold(topic);
        }
      }
    }
    asked.clear();
    nextLook = context.now() + (missing.isEmpty() ? WHILE_PRESENT_MS : WHILE_MISSING_MS);
  }

  private void notePresent(String topic) {
    endHold(topic, "the topic exists now");
  }

  /** Clears the holds, which no other task would do if the topics are no longer listed. */
  void stop() {
    List.copyOf(missing).forEach(topic -> endHold(topic, HoldEvents.HANDED_OVER));
  }

  private void endHold(String topic, String why) {
    if (missing.remove(topic)) {
      holds.end(HoldScope.missingTopic(topic), why);
      writeHold(topic);
    }
  }

  private void writeHold(String topic) {
    Hold hold = holds.get(HoldScope.missingTopic(topic));
    journal.addJournalEntry(() -> new JournalEntry.HoldEntry(new TopicPartition(topic, 0), hold));
  }
}
