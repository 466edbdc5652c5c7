package io.sidetrack.connect.notify;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns the hold events of many tasks into the notices of one route. It sorts the events into
 * {@link Outage}s, passes on at once a start that is news, and passes on an end once the outage has
 * stayed quiet. Only the task's thread may call it.
 *
 * <p>Nothing is stored. A notifier that is restarted during an outage takes the next start for
 * news, and the next end for that of an outage, so it may repeat a notice. It loses none, provided
 * that the task commits no further than {@link #firstUnsentOffset}.
 */
final class OutageTracker {
  private static final Logger log = LoggerFactory.getLogger(OutageTracker.class);

  /**
   * Where an outage's events come from.
   *
   * @param readAt when the last of them was read, on the notifier's own clock
   */
  private record Source(TopicPartition partition, String connector, long readAt) {
    static Source of(NotifiableEvent hold, long now) {
      return new Source(hold.position().topicPartition(), hold.event().connector(), now);
    }

    boolean has(NotifiableEvent hold) {
      return connector.equals(hold.event().connector())
          && partition.equals(hold.position().topicPartition());
    }
  }

  private final Predicate<Event> routed;
  private final Consumer<NotifiableEvent> notices;
  private final Map<Outage, Source> outages = new LinkedHashMap<>();

  /**
   * @param routed whether the route's filters of connectors and topics take an event
   */
  OutageTracker(Predicate<Event> routed, Consumer<NotifiableEvent> notices) {
    this.routed = routed;
    this.notices = notices;
  }

  void add(NotifiableEvent hold, long now) {
    Event event = hold.event();
    if (event.topic() != null && !routed.test(event)) {
      return;
    }
    // A notifier that is catching up reads in a moment what took hours.
    for (Outage outage : outagesOfConnector(hold)) {
      closeIfQuiet(outage, event.time() - outage.lastEventAt(), now);
    }
    if (hold.category() == EventCategory.HOLD_BEGAN) {
      addStart(hold, now);
    } else {
      addEnd(hold, now);
    }
  }

  private void addStart(NotifiableEvent began, long now) {
    Event event = began.event();
    Outage outage =
        find(began, each -> each.hasHoldOf(event))
            .or(() -> find(began, each -> each.hasTopicOf(event) && each.admits(event)))
            .or(() -> find(began, each -> each.admits(event)))
            .orElse(null);
    if (outage == null) {
      if (routed.test(event)) {
        beginOutage(began, now);
      }
    } else {
      addStartTo(outage, began, now);
    }
  }

  private void addStartTo(Outage outage, NotifiableEvent began, long now) {
    outages.put(outage, Source.of(began, now));
    if (outage.addStart(began)) {
      notices.accept(began);
    } else {
      log.debug("Event {} needs no notice: it belongs to a known outage", began.position());
    }
  }

  /**
   * The new outage replaces an earlier one of its kind and topic. That one's open holds of the same
   * topic are forgotten, so that a hold whose end never comes cannot keep back later notices.
   */
  private void beginOutage(NotifiableEvent began, long now) {
    Optional<Outage> earlier = find(began, each -> each.hasKindAndTopicOf(began.event()));
    earlier.ifPresent(this::close);
    Outage outage = new Outage(began.event(), routed);
    addStartTo(outage, began, now);
    earlier.stream()
        .flatMap(replaced -> replaced.openHolds().stream())
        .filter(hold -> !outage.hasTopicOf(hold.event()))
        .forEach(hold -> addStart(hold, now));
  }

  private void addEnd(NotifiableEvent ended, long now) {
    Event event = ended.event();
    if (HoldEvents.TASK_GONE.equals(event.detail()) && endHoldsOfKilledTask(ended, now)) {
      return;
    }
    Outage outage =
        find(ended, each -> each.hasHoldOf(event))
            .or(() -> find(ended, each -> each.hasKindAndTopicOf(event)))
            .orElse(routed.test(event) ? new Outage(event, routed) : null);
    if (outage == null) {
      return;
    }
    outage.addEnd(ended);
    outages.put(outage, Source.of(ended, now));
  }

  /** Returns false if no outage of the connector is known, as after a restart of the notifier. */
  private boolean endHoldsOfKilledTask(NotifiableEvent gone, long now) {
    List<Outage> known = outagesOfConnector(gone);
    for (Outage outage : known) {
      if (outage.endHoldsOfKilledTask(gone)) {
        outages.put(outage, Source.of(gone, now));
      }
    }
    return !known.isEmpty();
  }

  /** Passes on the notices of the outages that have been quiet for long enough. */
  void closeQuietOutages(long now) {
    new LinkedHashMap<>(outages)
        .forEach((outage, source) -> closeIfQuiet(outage, now - source.readAt(), now));
  }

  private void closeIfQuiet(Outage outage, long quietMs, long now) {
    if (outages.containsKey(outage)
        && quietMs >= outage.quietTimeBeforeNotice().orElse(Long.MAX_VALUE)) {
      close(outage);
      // A hold that has outlasted the others begins an outage of its own.
      outage.openHolds().forEach(hold -> addStart(hold, now));
    }
  }

  private void close(Outage outage) {
    outages.remove(outage);
    if (outage.hasEndedInFailure()) {
      log.debug("An outage's end needs no notice: the failure of its last task has one");
    } else if (outage.isOver()) {
      notices.accept(outage.toEndNotice());
    }
  }

  private Optional<Outage> find(NotifiableEvent hold, Predicate<Outage> wanted) {
    return outagesOfConnector(hold).stream().filter(wanted).findFirst();
  }

  private List<Outage> outagesOfConnector(NotifiableEvent hold) {
    return outages.entrySet().stream()
        .filter(each -> each.getValue().has(hold))
        .map(Map.Entry::getKey)
        .toList();
  }

  /** The offset that a commit must not pass, or {@code Long.MAX_VALUE}. */
  long firstUnsentOffset(TopicPartition partition) {
    return outages.entrySet().stream()
        .filter(each -> each.getValue().partition().equals(partition))
        .mapToLong(each -> each.getKey().firstUnsentOffset())
        .min()
        .orElse(Long.MAX_VALUE);
  }

  void dropPartitions(Collection<TopicPartition> partitions) {
    outages.values().removeIf(source -> partitions.contains(source.partition()));
  }
}
