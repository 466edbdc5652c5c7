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
  private static final int MAX_REMEMBERED = 20_000;

  private record Key(Kind kind, @Nullable String topic, @Nullable String cause, int task) {}

  private record Counted(Key key, Address id) {}

  private final Map<Key, Item> items = new LinkedHashMap<>();
  private final Set<Counted> counted = new LinkedHashSet<>();
  private final String connector;
  private Address first;
  private long lastOffset;

  Digest(Sighting opening) {
    connector = opening.event().connector();
    first = opening.at();
    add(opening);
  }

  void add(Sighting sighting) {
    first = sighting.at().offset() < first.offset() ? sighting.at() : first;
    lastOffset = Math.max(lastOffset, sighting.at().offset());
    Kind kind = sighting.kind();
    Event event = sighting.event();
    Key key = keyOf(kind, event);
    if (!kind.isTotal() && event.id() != null && isRepeat(new Counted(key, event.id()))) {
      return;
    }
    boolean mixed = items.size() >= MAX_GROUPS && !items.containsKey(key);
    long count = kind.isTotal() ? requireNonNullElse(event.count(), 1L) : 1;
    List<Address> samples = event.id() == null ? List.of() : List.of(event.id());
    items.merge(
        mixed ? new Key(kind, null, null, -1) : key,
        new Item(kind, event, mixed, count, event.time(), samples),
        Digest::merge);
  }

  long firstOffset() {
    return first.offset();
  }

  Notice seal(boolean urgent) {
    List<Item> sorted = new ArrayList<>(items.values());
    sorted.sort(
        comparing(Item::kind)
            .thenComparing(Item::mixed)
            .thenComparing(Item::count, reverseOrder()));
    return new Notice(first, lastOffset, connector, urgent, sorted);
  }

  private static Key keyOf(Kind kind, Event event) {
    Event.Cause cause = event.cause();
    return new Key(
        kind,
        event.topic(),
        kind == Kind.REFUSED ? event.detail() : cause == null ? null : cause.fingerprint(),
        kind.isTotal() ? event.task() : 0);
  }

  private boolean isRepeat(Counted record) {
    if (counted.size() > MAX_REMEMBERED) {
      counted.remove(counted.iterator().next());
    }
    return !counted.add(record);
  }

  private static Item merge(Item old, Item next) {
    List<Address> samples = old.samples();
    if (samples.size() < MAX_SAMPLES && !samples.containsAll(next.samples())) {
      samples = new ArrayList<>(samples);
      samples.addAll(next.samples());
    }
    long count = old.kind().isTotal() && !old.mixed() ? next.count() : old.count() + next.count();
    return new Item(old.kind(), next.latest(), old.mixed(), count, old.from(), samples);
  }
}
