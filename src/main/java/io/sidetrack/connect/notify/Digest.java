package io.sidetrack.connect.notify;

import static java.util.Comparator.comparing;
import static java.util.Comparator.reverseOrder;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.notify.Notification.EventGroup;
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

  private record GroupKey(
      EventCategory kind, @Nullable String topic, @Nullable String cause, int task) {}

  private record CountedRecord(GroupKey key, RecordAddress id) {}

  private final Map<GroupKey, EventGroup> groups = new LinkedHashMap<>();
  private final Set<CountedRecord> counted = new LinkedHashSet<>();
  private final String connector;
  private RecordAddress first;
  private long lastOffset;

  Digest(NotifiableEvent opening) {
    connector = opening.event().connector();
    first = opening.position();
    add(opening);
  }

  void add(NotifiableEvent notifiable) {
    first = notifiable.position().offset() < first.offset() ? notifiable.position() : first;
    lastOffset = Math.max(lastOffset, notifiable.position().offset());
    EventCategory category = notifiable.category();
    Event event = notifiable.event();
    GroupKey key = keyOf(category, event);
    if (!category.statesRunningTotal()
        && event.id() != null
        && wasAlreadyCounted(new CountedRecord(key, event.id()))) {
      return;
    }
    boolean mixed = groups.size() >= MAX_GROUPS && !groups.containsKey(key);
    long count = category.statesRunningTotal() ? requireNonNullElse(event.count(), 1L) : 1;
    List<RecordAddress> samples = event.id() == null ? List.of() : List.of(event.id());
    groups.merge(
        mixed ? new GroupKey(category, null, null, -1) : key,
        new EventGroup(category, event, mixed, count, event.time(), samples),
        Digest::merge);
  }

  long firstOffset() {
    return first.offset();
  }

  Notification toNotification(boolean urgent) {
    List<EventGroup> sorted = new ArrayList<>(groups.values());
    sorted.sort(
        comparing(EventGroup::category)
            .thenComparing(EventGroup::isOverflow)
            .thenComparing(EventGroup::count, reverseOrder()));
    return new Notification(first, lastOffset, connector, urgent, sorted);
  }

  private static GroupKey keyOf(EventCategory category, Event event) {
    Event.Cause cause = event.cause();
    return new GroupKey(
        category,
        event.topic(),
        category == EventCategory.REFUSED
            ? event.detail()
            : cause == null ? null : cause.fingerprint(),
        category.statesRunningTotal() ? event.task() : 0);
  }

  private boolean wasAlreadyCounted(CountedRecord record) {
    if (counted.size() > MAX_REMEMBERED_IDS) {
      counted.remove(counted.iterator().next());
    }
    return !counted.add(record);
  }

  private static EventGroup merge(EventGroup old, EventGroup next) {
    List<RecordAddress> samples = old.sampleIds();
    if (samples.size() < MAX_SAMPLES && !samples.containsAll(next.sampleIds())) {
      samples = new ArrayList<>(samples);
      samples.addAll(next.sampleIds());
    }
    long count =
        old.category().statesRunningTotal() && !old.isOverflow()
            ? next.count()
            : old.count() + next.count();
    return new EventGroup(
        old.category(), next.latest(), old.isOverflow(), count, old.firstTime(), samples);
  }
}
