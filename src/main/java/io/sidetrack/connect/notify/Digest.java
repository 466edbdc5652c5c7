package io.sidetrack.connect.notify;

import static java.util.Comparator.comparing;
import static java.util.Comparator.reverseOrder;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.notify.Notice.Item;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gathers one connector's events by kind, topic and cause. Its size is bounded; its counts are not.
 */
final class Digest {
  static final int MAX_GROUPS = 100;
  private static final int MAX_SAMPLES = 5;

  /** A crash repeats only a task's last events, so the latest ids are enough to spot repeats. */
  private static final int MAX_REMEMBERED_IDS = 20_000;

  private record Key(Kind kind, @Nullable String topic, @Nullable String cause, int task) {}

  private record Counted(Key key, Address id) {}

  private final Map<Key, Item> groups = new LinkedHashMap<>();
  private final Set<Counted> counted = new LinkedHashSet<>();
  private final String connector;
  private Address first;
  private long lastOffset;

  Digest(Sighting opening) {
    connector = opening.event().connector();
    first = opening.position();
    add(opening);
  }

  void add(Sighting notifiable) {
    first = notifiable.position().offset() < first.offset() ? notifiable.position() : first;
    lastOffset = Math.max(lastOffset, notifiable.position().offset());
    Kind category = notifiable.category();
    Event event = notifiable.event();
    Key key = keyOf(category, event);
    if (!category.statesRunningTotal()
        && event.id() != null
        && wasAlreadyCounted(new Counted(key, event.id()))) {
      return;
    }
    boolean mixed = groups.size() >= MAX_GROUPS && !groups.containsKey(key);
    long count = category.statesRunningTotal() ? requireNonNullElse(event.count(), 1L) : 1;
    List<Address> samples = event.id() == null ? List.of() : List.of(event.id());
    groups.merge(
        mixed ? new Key(category, null, null, -1) : key,
        new Item(category, event, mixed, count, event.time(), samples),
        Digest::merge);
  }

  long firstOffset() {
    return first.offset();
  }

  Notice toNotification(boolean urgent) {
    List<Item> sorted = new ArrayList<>(groups.values());
    sorted.sort(
        comparing(Item::category)
            .thenComparing(Item::isOverflow)
            .thenComparing(Item::count, reverseOrder()));
    return new Notice(first, lastOffset, connector, urgent, sorted);
  }

  private static Key keyOf(Kind category, Event event) {
    Event.Cause cause = event.cause();
    return new Key(
        category,
        event.topic(),
        category == Kind.REFUSED ? event.detail() : cause == null ? null : cause.fingerprint(),
        category.statesRunningTotal() ? event.task() : 0);
  }

  private boolean wasAlreadyCounted(Counted record) {
    if (counted.size() > MAX_REMEMBERED_IDS) {
      counted.remove(counted.iterator().next());
    }
    return !counted.add(record);
  }

  private static Item merge(Item old, Item next) {
    List<Address> samples = old.sampleIds();
    if (samples.size() < MAX_SAMPLES && !samples.containsAll(next.sampleIds())) {
      samples = new ArrayList<>(samples);
      samples.addAll(next.sampleIds());
    }
    long count =
        old.category().statesRunningTotal() && !old.isOverflow()
            ? next.count()
            : old.count() + next.count();
    return new Item(
        old.category(), next.latest(), old.isOverflow(), count, old.firstTime(), samples);
  }
}
