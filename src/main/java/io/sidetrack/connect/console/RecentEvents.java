package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.Lists;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.EventReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connector's newest events, cached in memory for the audit trail. Each query first reads the
 * events that were written since the previous query. It is thread-safe.
 */
final class RecentEvents implements AutoCloseable {
  /**
   * The most events that are cached for each {@link Category}. The limit is per category, so that a
   * large number of dead letters does not evict the events of operators' requests.
   */
  static final int MAX_PER_CATEGORY = 100_000;

  private static final Logger log = LoggerFactory.getLogger(RecentEvents.class);

  private final DlqAdmin dlqAdmin;
  private final Map<Category, Deque<Event>> newestFirst = new EnumMap<>(Category.class);
  private final FailureTimeline timeline = new FailureTimeline();
  private final Interner<Object> interner = Interners.newWeakInterner();
  private @Nullable EventReader reader;

  /** The categories that the audit trail can be filtered by. An event may be in several. */
  enum Category {
    ALL,
    REQUESTS,
    FAILURES,
    CLOSED,
    HOLDS;

    boolean includes(Event event) {
      return switch (this) {
        case ALL -> true;
        case REQUESTS -> event.asker() != null;
        case FAILURES -> event.cause() != null && !HOLDS.includes(event);
        case CLOSED -> event.type() == Event.Type.CLOSED;
        case HOLDS ->
            event.type() == Event.Type.HOLD_BEGAN || event.type() == Event.Type.HOLD_ENDED;
      };
    }
  }

  RecentEvents(DlqAdmin dlqAdmin) {
    this.dlqAdmin = dlqAdmin;
  }

  synchronized Page<Event> readPage(Category category, int page) {
    readNewEvents();
    Deque<Event> events = eventsOf(category);
    return Page.of(new ArrayList<>(events), page, events.size() < MAX_PER_CATEGORY);
  }

  /**
   * Returns a record's events, newest first. They are read from Kafka if some may have been evicted
   * from memory.
   *
   * @param since when the record was set aside; 0 if that is not known
   */
  List<Event> historyOf(RecordAddress id, long since) {
    synchronized (this) {
      readNewEvents();
      Deque<Event> all = eventsOf(Category.ALL);
      if (all.size() < MAX_PER_CATEGORY || all.getLast().time() < since) {
        return all.stream().filter(event -> id.equals(event.id())).toList();
      }
    }
    log.debug("Reading the history of {} from Kafka, since the cache may not have all of it", id);
    return Lists.reverse(dlqAdmin.readHistory(id, since));
  }

  synchronized void plotOn(FailureChart chart) {
    readNewEvents();
    timeline.plotOn(chart);
  }

  private void readNewEvents() {
    if (!dlqAdmin.connector().hasEventsTopic()) {
      return;
    }
    if (reader == null) {
      reader = dlqAdmin.openEventReader(0);
    }
    reader.read(this::add);
  }

  private void add(Event read) {
    Event event = compact(read);
    timeline.add(event);
    for (Category category : Category.values()) {
      if (category.includes(event)) {
        Deque<Event> events = eventsOf(category);
        events.addFirst(event);
        if (events.size() > MAX_PER_CATEGORY) {
          events.removeLast();
        }
      }
    }
  }

  private Deque<Event> eventsOf(Category category) {
    return newestFirst.computeIfAbsent(category, none -> new ArrayDeque<>());
  }

  /**
   * Shrinks an event for caching. Most of its text repeats in other events, so the text is
   * interned. The record's position in the DLQ is dropped, because the page does not show it.
   */
  private Event compact(Event e) {
    String topic = intern(e.topic());
    RecordAddress id = e.id();
    return new Event(
        e.version(),
        e.type(),
        e.time(),
        requireNonNull(intern(e.connector())),
        e.task(),
        topic,
        id == null || topic == null ? id : new RecordAddress(topic, id.partition(), id.offset()),
        e.outcome(),
        null,
        intern(e.cause()),
        intern(e.asker()),
        intern(e.detail()),
        e.count(),
        e.since(),
        intern(e.probes()),
        e.skip());
  }

  @SuppressWarnings("unchecked") // An interner returns an equal object, so one of the same class.
  private <T> @Nullable T intern(@Nullable T value) {
    return value == null ? null : (T) interner.intern(value);
  }

  @Override
  public synchronized void close() {
    if (reader != null) {
      reader.close();
    }
  }
}
