package io.sidetrack.connect.notify;

import static java.util.Comparator.comparing;
import static java.util.Comparator.reverseOrder;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.notify.Notification.EventGroup;
import io.sidetrack.connect.text.Quoting;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts one connector's events, in groups that share a category, a topic and a cause.
 *
 * <p>Memory use is bounded, and no event goes uncounted: once there are {@link #MAX_GROUPS} groups,
 * events with further causes share one overflow group for each category. An event about a record
 * that was counted recently is not counted again. This class is not thread-safe.
 */
final class Digest {
  private static final Logger log = LoggerFactory.getLogger(Digest.class);
  static final int MAX_GROUPS = 100;
  private static final int MAX_SAMPLES = 5;

  /**
   * After a crash a task repeats only its last events, so the most recent record ids are enough to
   * detect repeats.
   */
  private static final int MAX_REMEMBERED_IDS = 20_000;

  /**
   * What the events of one group share.
   *
   * @param task the task that wrote the events, if their category {@linkplain
   *     EventCategory#hasCumulativeCount has a cumulative count}, because each task keeps a count
   *     of its own; null for other categories
   */
  private record GroupKey(
      EventCategory category,
      @Nullable String topic,
      @Nullable String cause,
      @Nullable Integer task,
      boolean isOverflow) {
    static GroupKey overflow(EventCategory category) {
      return new GroupKey(category, null, null, null, true);
    }
  }

  private record CountedRecord(GroupKey key, RecordAddress id) {}

  private final Map<GroupKey, EventGroup> groups = new LinkedHashMap<>();
  private final Set<CountedRecord> counted = new LinkedHashSet<>();
  private final String connector;
  private RecordAddress firstEvent;
  private long lastOffset;

  Digest(NotifiableEvent firstNotifiable) {
    connector = firstNotifiable.event().connector();
    firstEvent = firstNotifiable.position();
    add(firstNotifiable);
  }

  void add(NotifiableEvent notifiable) {
    firstEvent =
        notifiable.position().offset() < firstEvent.offset() ? notifiable.position() : firstEvent;
    lastOffset = Math.max(lastOffset, notifiable.position().offset());
    EventCategory category = notifiable.category();
    Event event = notifiable.event();
    GroupKey key = keyOf(category, event);
    if (!category.hasCumulativeCount()
        && event.id() != null
        && rememberAndCheckIfRepeat(new CountedRecord(key, event.id()))) {
      log.debug(
          "Not counting event {}: the digest has already counted it for record {}",
          notifiable.position(),
          Quoting.forLog(event.id()));
      return;
    }
    boolean isOverflow = groups.size() >= MAX_GROUPS && !groups.containsKey(key);
    long count = category.hasCumulativeCount() ? requireNonNullElse(event.count(), 1L) : 1;
    List<RecordAddress> sampleIds = event.id() == null ? List.of() : List.of(event.id());
    groups.merge(
        isOverflow ? GroupKey.overflow(category) : key,
        new EventGroup(category, event, isOverflow, count, event.time(), sampleIds),
        Digest::merge);
  }

  long firstOffset() {
    return firstEvent.offset();
  }

  Notification toNotification(boolean isHoldAlert) {
    List<EventGroup> sorted = new ArrayList<>(groups.values());
    sorted.sort(
        comparing(EventGroup::category)
            .thenComparing(EventGroup::isOverflow)
            .thenComparing(EventGroup::count, reverseOrder()));
    return new Notification(firstEvent, lastOffset, connector, isHoldAlert, sorted);
  }

  private static GroupKey keyOf(EventCategory category, Event event) {
    Event.Cause cause = event.cause();
    return new GroupKey(
        category,
        event.topic(),
        category == EventCategory.REFUSED
            ? event.detail()
            : cause == null ? null : cause.fingerprint(),
        category.hasCumulativeCount() ? event.task() : null,
        false);
  }

  private boolean rememberAndCheckIfRepeat(CountedRecord record) {
    if (counted.size() > MAX_REMEMBERED_IDS) {
      counted.remove(counted.iterator().next());
    }
    return !counted.add(record);
  }

  private static EventGroup merge(EventGroup group, EventGroup next) {
    List<RecordAddress> sampleIds = group.sampleIds();
    if (sampleIds.size() < MAX_SAMPLES && !sampleIds.containsAll(next.sampleIds())) {
      sampleIds = new ArrayList<>(sampleIds);
      sampleIds.addAll(next.sampleIds());
    }
    long count =
        group.category().hasCumulativeCount() && !group.isOverflow()
            ? next.count()
            : group.count() + next.count();
    return new EventGroup(
        group.category(), next.latest(), group.isOverflow(), count, group.firstTime(), sampleIds);
  }
}
