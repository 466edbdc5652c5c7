package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.OperatorRequest.Action;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.triage.query.RequestStatus.Wait;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Says what the pending requests of a connector's cases wait for. One object serves one list or
 * page, and asks Kafka whether the connector runs only if it meets a request. It is not
 * thread-safe.
 */
public final class RequestStatuses {
  private final JournalView journal;
  private final BooleanSupplier isRunning;
  private final Map<TopicPartition, JournalEntry.Progress> checkpoints;
  private final Map<TopicPartition, Hold> holds;
  private final Map<TopicPartition, List<AcceptedSkip>> unreadSkips;
  private @Nullable Boolean running;
  private @Nullable Map<CaseKey, CaseSummary> oldestBlocking;

  public RequestStatuses(JournalView journal, BooleanSupplier isRunning) {
    this.journal = journal;
    this.isRunning = isRunning;
    this.checkpoints = journal.checkpoints();
    this.holds = journal.holds();
    this.unreadSkips = journal.unreadSkips();
  }

  /** The status of the case's pending request; null if there is no case, or no such request. */
  public @Nullable RequestStatus of(@Nullable CaseSummary c) {
    if (c == null) {
      return null;
    }
    CaseRequests requests = c.entry().requests();
    OpenCase.Note pending = requests.pending();
    OpenCase.Cancellation cancellation = requests.cancellation();
    if (pending != null) {
      return statusOf(c, pending.action(), pending.asker(), isUnread(c, pending.at()));
    } else if (cancellation != null
        && (requests.replay() != null || isUnread(c, cancellation.at()))) {
      return statusOf(c, Action.WITHDRAW, cancellation.asker(), isUnread(c, cancellation.at()));
    }
    JournalEntry.Progress progress = checkpoints.get(c.source());
    AcceptedSkip accepted = findSkip(progress == null ? null : progress.skips(), c);
    AcceptedSkip skip = accepted == null ? findSkip(unreadSkips.get(c.source()), c) : accepted;
    return skip == null ? null : statusOf(c, Action.SKIP, skip.asker(), accepted == null);
  }

  private static @Nullable AcceptedSkip findSkip(
      @Nullable List<AcceptedSkip> skips, CaseSummary c) {
    return skips == null
        ? null
        : skips.stream()
            .filter(skip -> Long.valueOf(c.slot()).equals(skip.slot()))
            .findFirst()
            .orElse(null);
  }

  private boolean isUnread(CaseSummary c, RecordAddress request) {
    JournalEntry.Progress progress = checkpoints.get(c.source());
    return progress == null || request.offset() >= progress.requestsFrom();
  }

  private RequestStatus statusOf(
      CaseSummary c, Action action, @Nullable Requester asker, boolean unread) {
    Wait wait = findWait(c, action, unread);
    return new RequestStatus(action, asker, wait, describe(wait, c, action));
  }

  /**
   * What the next try of a case waits for besides its time, as the words that follow "waits for".
   * It is null unless that is a buffered sink, and null for a case that has a pending request.
   */
  public @Nullable String retryWaitOf(@Nullable CaseSummary c) {
    if (c == null || c.isDead() || of(c) != null) {
      return null;
    } else if (c.isInReplayTopic()) {
      return describe(Wait.REPLAY_TOPIC, c, null);
    }
    return c.isAboveSinksCommit(checkpoints.get(c.source()))
        ? describe(Wait.COMMIT, c, null)
        : null;
  }

  /** A clause that names the first of these records that is known to wait, and what for. */
  public Optional<String> describeFirstWait(List<RecordAddress> ids) {
    for (RecordAddress id : ids) {
      for (CaseSummary c : journal.findCases(id)) {
        RequestStatus status = of(c);
        String wait = status == null ? retryWaitOf(c) : status.waitingFor();
        if (wait != null) {
          return Optional.of(id + " waits for " + wait);
        }
      }
    }
    return Optional.empty();
  }

  private String describe(Wait wait, CaseSummary c, @Nullable Action action) {
    CaseSummary blocker = wait == Wait.EARLIER_RECORD ? blockerOf(c) : null;
    Hold hold = holdOf(c);
    return switch (wait) {
      case START -> "the connector to run";
      case TASK -> "the task to read it";
      case PAUSE -> "the connector to be resumed";
      case HOLD -> "the end of a hold" + (hold == null ? "" : ": " + hold.error());
      case EARLIER_RECORD ->
          (blocker == null ? "" : blocker.id() + ", ") + "an earlier record of its key";
      case COMMIT ->
          journal.connector().description().hasReplayTopic()
              ? "the sink to commit the records before it"
              : "the source offset to be committed";
      case REPLAY_TOPIC -> describeCopy(c, action);
      case SINK -> "the sink";
    };
  }

  private static String describeCopy(CaseSummary c, @Nullable Action action) {
    if (action == null) {
      return "the sink to commit it from the replay topic";
    }
    return action == Action.REPLAY && c.isReplayUnderWay()
        ? "the sink to commit it from the replay topic (too late to withdraw)"
        : "the outcome of a try that is already in the replay topic, and may yet deliver it";
  }

  /** A record that is in the replay topic is held only if its partition of that topic is. */
  private @Nullable Hold holdOf(CaseSummary c) {
    RecordAddress copy = c.entry().inReplayTopic();
    return holds.get(copy == null ? c.source() : copy.topicPartition());
  }

  private Wait findWait(CaseSummary c, Action action, boolean unread) {
    if (running == null) {
      running = isRunning.getAsBoolean();
    }
    JournalEntry.Progress progress = checkpoints.get(c.source());
    if (!running) {
      return Wait.START;
    } else if (unread) {
      return Wait.TASK;
    } else if (progress != null && progress.paused()) {
      return Wait.PAUSE;
    } else if (action == Action.REPLAY && blockerOf(c) != null) {
      return Wait.EARLIER_RECORD;
    } else if (holdOf(c) != null) {
      return Wait.HOLD;
    } else if (c.isInReplayTopic()) {
      return Wait.REPLAY_TOPIC;
    } else if (progress != null && progress.buffered() != null) {
      return action != Action.SKIP && c.isAboveSinksCommit(progress) ? Wait.COMMIT : Wait.SINK;
    }
    return c.entry().note() == null ? Wait.SINK : Wait.COMMIT;
  }

  private @Nullable CaseSummary blockerOf(CaseSummary c) {
    if (oldestBlocking == null) {
      Ordering ordering = Ordering.fromJournal(journal.connector().description().ordering());
      oldestBlocking = CaseKey.oldestBlockers(journal.cases(), ordering, any -> true);
    }
    CaseSummary oldest = oldestBlocking.get(new CaseKey(c));
    return oldest != null && oldest.slot() < c.slot() ? oldest : null;
  }
}
