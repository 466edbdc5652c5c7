package io.sidetrack.connect.delivery;

import io.sidetrack.connect.verdict.Judgement;
import io.sidetrack.connect.verdict.Verdict;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Takes one feed's records to the sink, a window at a time, and acts on each outcome. A record that
 * is not confirmed or blamed stays in its feed, so every window is made afresh under the order
 * rules.
 */
final class Line<R> {
  private final Context context;
  private final Barrier<R> barrier;
  private final Gate gate;
  private final Blame blame;
  private final Holds.Scope scope;
  private final Feed<R> feed;
  private final Isolation isolation = new Isolation();
  private int outageFailures;
  private long notBefore;

  Line(
      Context context,
      Barrier<R> barrier,
      Gate gate,
      Blame blame,
      Holds.Scope scope,
      Feed<R> feed) {
    this.context = context;
    this.barrier = barrier;
    this.gate = gate;
    this.blame = blame;
    this.scope = scope;
    this.feed = feed;
  }

  /** Whether nothing keeps it from the sink. */
  boolean ready() {
    return !barrier.busy()
        && gate.admits(this, scope)
        && context.isTime(notBefore)
        && !blame.pacing();
  }

  /** Makes and delivers one window, and says whether any record was touched. */
  boolean step(long deadline) {
    if (!feed.hasRecords() || !ready()) {
      return false;
    }
    Window window = new Window(deadline);
    feed.fill(window::offer);
    if (!window.items.isEmpty()) {
      barrier.deliver(window.items, outcome -> settle(window.items, outcome));
    } else if (window.touched && notBefore <= context.now()) {
      endOutage("records are moving again");
    }
    return window.touched;
  }

  /** Drops what it knew about records that have all left the feed. */
  void tidy(String why) {
    if (!feed.hasRecords()) {
      isolation.reset();
      endOutage(why);
      notBefore = 0;
    }
  }

  /** The records for one {@code put}, converted as they are offered. */
  private final class Window {
    final List<Item<R>> items = new ArrayList<>();
    private final int limit =
        blame.slowed() ? 1 : Math.min(isolation.nextSize(), context.policy.windowRecords());
    private final long deadline;
    private long bytes;
    private int offered;
    boolean touched;

    Window(long deadline) {
      this.deadline = deadline;
    }

    /** Takes the record or settles it, and says whether the next one may be offered. */
    boolean offer(Item<R> item) {
      touched = true;
      if (item.prepared == null && !prepare(item)) {
        return false;
      }
      if (!item.done) {
        items.add(item);
        bytes += item.record.wire().size();
      }
      boolean late = ++offered % 16 == 0 && context.now() > deadline;
      return items.size() < limit && bytes < context.policy.windowBytes() && !late;
    }

    private boolean prepare(Item<R> item) {
      Sink.Prepared<R> prepared = barrier.prepare(item.record);
      if (prepared instanceof Sink.Ready<R> ready) {
        item.prepared = ready.record();
      } else if (prepared instanceof Sink.Refused<R> refused) {
        return refuse(item, refused.judgement());
      } else {
        item.done = true;
        item.lane.clerk.settled(item);
        context.stats.add(Stats.Counter.FILTERED, 1);
      }
      return true;
    }

    /** Whatever would stop the line lets the records before it go first. */
    private boolean refuse(Item<R> item, Judgement judgement) {
      boolean stops =
          judgement.verdict() == Verdict.HOLD
              || judgement.verdict() == Verdict.FAIL
              || retriesInPlace(item, judgement);
      if (stops && !items.isEmpty()) {
        return false;
      }
      if (!items.isEmpty()) {
        blame.breakRun();
      }
      failedAlone(item, judgement);
      return item.done && !blame.slowed();
    }
  }

  private void settle(List<Item<R>> window, Outcome outcome) {
    if (outcome instanceof Outcome.Failed failed) {
      failed(window, failed);
    } else if (outcome instanceof Outcome.Reported reported) {
      reported(window, reported);
    } else {
      window.forEach(Line::confirm);
      confirmed(window.size());
    }
    if (!isolation.active() && notBefore <= context.now()) {
      endOutage("the sink answers again");
    }
  }

  private static void confirm(Item<?> item) {
    item.done = true;
    item.lane.clerk.delivered(item);
  }

  private void confirmed(int count) {
    if (count > 0) {
      isolation.passed(count);
      blame.confirmed();
      context.stats.add(Stats.Counter.DELIVERED, count);
    }
  }

  /** An outage splits the window too: one record may be what needs the missing column. */
  private void failed(List<Item<R>> window, Outcome.Failed failed) {
    Judgement judgement = failed.judgement();
    isolation.failed(window.size(), failed.suspect());
    if (window.size() == 1) {
      failedAlone(window.get(0), judgement);
    } else if (judgement.verdict() == Verdict.HOLD) {
      hold(judgement);
    }
    if (judgement.trait() != Judgement.Trait.DUPLICATE_KEY) {
      window.forEach(item -> item.maybeApplied = true);
    }
  }

  /**
   * Takes the sink's word for each record, but for one behind a record of its key that did not
   * land. That one was applied too early, or failed for want of the other: it goes again, in order.
   */
  private void reported(List<Item<R>> window, Outcome.Reported reported) {
    Set<LaneKey> left = new HashSet<>();
    boolean ordered = context.policy.ordering() != Ordering.NONE;
    boolean stopped = false;
    boolean moved = false;
    for (int i = 0; i < window.size(); i++) {
      Item<R> item = window.get(i);
      Judgement judgement = reported.failures().get(i);
      boolean skipped = reported.skipped().contains(i);
      boolean behind = item.waits(context.keys) || (!left.isEmpty() && left.contains(keyOf(item)));
      if (judgement == null && !skipped) {
        item.maybeApplied = true;
        if (!behind) {
          confirm(item);
          confirmed(1);
        }
      } else if (judgement != null && !behind && !stopped) {
        failedAlone(item, judgement);
        stopped = !item.done || blame.slowed();
      }
      moved |= item.done;
      if (ordered && !item.done && item.record.wire().key() != null) {
        left.add(keyOf(item));
      }
    }
    if (!moved && !stopped) {
      hold(Outages.ONLY_SKIPPED);
    }
  }

  private record LaneKey(TopicPartition source, long keyHash) {}

  private LaneKey keyOf(Item<R> item) {
    return new LaneKey(item.lane.source, item.keyHash(context.keys));
  }

  private void failedAlone(Item<R> item, Judgement judgement) {
    if (judgement.verdict() == Verdict.HOLD) {
      hold(judgement);
    } else if (retriesInPlace(item, judgement)) {
      item.blockingRetries++;
      pauseUntil(context.now() + context.policy.blockingBackoff().toMillis());
    } else {
      blame.blame(item, judgement);
      if (item.prepared != null) {
        isolation.foundCulprit();
      }
    }
  }

  private boolean retriesInPlace(Item<R> item, Judgement judgement) {
    return judgement.verdict() == Verdict.RETRY
        && item.openCase == null
        && item.blockingRetries < context.policy.blockingRetries();
  }

  private void hold(Judgement judgement) {
    pauseUntil(gate.shut(this, scope, judgement, ++outageFailures));
  }

  private void pauseUntil(long time) {
    notBefore = time;
    context.wakeAt(time);
  }

  private void endOutage(String why) {
    if (outageFailures > 0) {
      outageFailures = 0;
      gate.openAll(this, scope, why);
    }
  }
}
