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
    CaseSummary blocker = wait == Wait.EARLIER_RECORD ? blockerOf(c) : null;
    Hold hold = holds.get(c.source());
    String text =
        switch (wait) {
          case START -> "the connector to run";
          case TASK -> "the task to read it";
          case PAUSE -> "the connector to be resumed";
          case HOLD -> "the end of a hold" + (hold == null ? "" : ": " + hold.error());
          case EARLIER_RECORD ->
              (blocker == null ? "" : blocker.id() + ", ") + "an earlier record of its key";
          case COMMIT -> "the source offset to be committed";
          case SINK -> "the sink";
        };
    return new RequestStatus(action, asker, wait, text);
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
    } else if (holds.containsKey(c.source())) {
      return Wait.HOLD;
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
