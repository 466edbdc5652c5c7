package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Hold;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.OpenCase.State;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the outside where the task stands: gauges, each partition's hold, and long waits. */
final class Reporter {
  private static final Logger log = LoggerFactory.getLogger(Reporter.class);
  private static final long GAUGE_INTERVAL_MS = 200;

  private final Context context;
  private final Holds holds;

  /** Apart from the events' outbox, so that a hold on the events topic can still be shown. */
  final Outbox journal;

  private long nextGauges;
  private long nextWaitingEvent;

  Reporter(Context context, Holds holds) {
    this.context = context;
    this.holds = holds;
    this.journal = new Outbox(context);
  }

  <R> void report(Collection<Topic<R>> topics) {
    long now = context.now();
    if (now >= nextGauges) {
      nextGauges = now + GAUGE_INTERVAL_MS;
      updateGauges(
          topics.stream().flatMap(topic -> topic.lanes.stream()).filter(Lane::owned).toList());
      if (journal.isEmpty()) {
        topics.forEach(topic -> topic.lanes.forEach(lane -> showHold(topic, lane)));
      }
    }
    if (now >= nextWaitingEvent) {
      nextWaitingEvent = now + context.policy.waitingInterval().toMillis();
      topics.forEach(this::announceWaiting);
    }
    journal.pump();
  }

  private void updateGauges(List<? extends Lane<?>> lanes) {
    long oldest =
        lanes.stream()
            .flatMap(lane -> lane.book.all().findFirst().stream())
            .mapToLong(c -> c.since)
            .min()
            .orElse(0);
    context.stats.update(
        new Stats.Standing(
            count(lanes, State.WAITING),
            count(lanes, State.RETRYING),
            count(lanes, State.DEAD),
            oldest,
            holds.since()));
  }

  private static long count(List<? extends Lane<?>> lanes, State state) {
    return lanes.stream().mapToLong(lane -> lane.book.count(state)).sum();
  }

  private void showHold(Topic<?> topic, Lane<?> lane) {
    Hold hold = holds.isEmpty() ? null : holdOf(topic);
    if (!Objects.equals(hold, lane.shownHold) && !lane.loading() && !lane.claim.lost()) {
      lane.shownHold = hold;
      journal.record(() -> new JournalEntry.Holding(lane.source, hold));
    }
  }

  private @Nullable Hold holdOf(Topic<?> topic) {
    return Stream.of(
            Holds.Scope.SINK,
            topic.scope,
            Holds.Scope.STORE,
            Holds.Scope.LIMIT,
            new Holds.Scope(Holds.Kind.SLOWDOWN, topic.name))
        .map(holds::get)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  /** Waiting records are not in the DLQ, so without this nobody would hear of them. */
  private void announceWaiting(Topic<?> topic) {
    List<? extends Lane<?>> lanes = topic.lanes.stream().filter(Lane::owned).toList();
    long waiting = count(lanes, State.WAITING);
    long since =
        lanes.stream()
            .flatMap(
                lane ->
                    lane.book.all().filter(c -> c.state() == State.WAITING).findFirst().stream())
            .mapToLong(c -> c.since)
            .min()
            .orElse(Long.MAX_VALUE);
    if (context.now() - since >= context.policy.waitingInterval().toMillis()) {
      log.warn(
          "{} records of {} wait behind older ones of their keys, the first since {}",
          waiting,
          topic.name,
          Instant.ofEpochMilli(since));
      holds.announce(
          context
              .event(Event.Type.WAITING)
              .topic(topic.name)
              .count(waiting)
              .since(since)
              .detail(
                  "They go once the cases ahead of them are delivered, discarded or released."));
    }
  }
}
