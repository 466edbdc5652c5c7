package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.AuditTrail;
import io.sidetrack.connect.triage.query.EventReader;
import io.sidetrack.connect.triage.query.RequestReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connector's newest events and requests, cached in memory for the audit trail. Each query first
 * reads the events that were written since the previous query. It is thread-safe.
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
  private final Deque<Event> requestsNewestFirst = new ArrayDeque<>();
  private final RequestReader requestReader;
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
    this.requestReader = dlqAdmin.openRequestReader();
  }

  synchronized Page<Event> readPage(Category category, int page) {
    readNewEvents();
    Deque<Event> events = eventsOf(category);
    if (category != Category.ALL && category != Category.REQUESTS) {
      return Page.of(new ArrayList<>(events), page, events.size() < MAX_PER_CATEGORY);
    }
    readNewRequests();
    return Page.of(
        merge(new ArrayList<>(requestsNewestFirst), new ArrayList<>(events)),
        page,
        Math.max(events.size(), requestsNewestFirst.size()) < MAX_PER_CATEGORY);
  }

  /** Merges two lists that are newest first. */
  private static List<Event> merge(List<Event> requests, List<Event> events) {
    List<Event> oldestFirst = new ArrayList<>(Lists.reverse(requests));
    // The requests of several partitions are read in no particular order.
    oldestFirst.sort(Comparator.comparingLong(Event::time));
    return Lists.reverse(AuditTrail.merge(oldestFirst, Lists.reverse(events)));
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
      readNewRequests();
      if (reachesBackTo(since, all) && reachesBackTo(since, requestsNewestFirst)) {
        return merge(about(id, requestsNewestFirst), about(id, all));
      }
    }
    log.debug("Reading the history of {} from Kafka, since the cache may not have all of it", id);
    return Lists.reverse(dlqAdmin.readHistory(id, since));
  }

  private static boolean reachesBackTo(long since, Deque<Event> cached) {
    return cached.size() < MAX_PER_CATEGORY || cached.getLast().time() < since;
  }

  private static List<Event> about(RecordAddress id, Deque<Event> cached) {
    return cached.stream().filter(event -> id.equals(event.id())).toList();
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

  /** Call it after reading the events, so that no outcome is shown without its request. */
  private void readNewRequests() {
    requestReader.read(
        Maps.toMap(dlqAdmin.requestPartitions(), fromItsStart -> 0L),
        request ->
            addTo(requestsNewestFirst, compact(request.toEvent(dlqAdmin.connector().name()))));
  }

  private static void addTo(Deque<Event> events, Event event) {
    events.addFirst(event);
    if (events.size() > MAX_PER_CATEGORY) {
      events.removeLast();
    }
  }

  private void add(Event read) {
    Event event = compact(read);
    timeline.add(event);
    for (Category category : Category.values()) {
      if (category.includes(event)) {
        addTo(eventsOf(category), event);
      }
    }
  }

  private Deque<Event> eventsOf(Category category) {
    return newestFirst.computeIfAbsent(category, none -> new ArrayDeque<>());
  }

  /**
   * Shrinks an event for caching. Most of its text repeats in other events, so the text is
   * interned.
   */
  private Event compact(Event e) {

    return new Event(
        e.version(),
        e.type(),
        e.time(),
        requireNonNull(intern(e.connector())),
        e.task(),
        intern(e.topic()),
        withInternedTopic(e.id()),
        e.outcome(),
        withInternedTopic(e.letter()),
        intern(e.cause()),
        intern(e.asker()),
        intern(e.detail()),
        e.count(),
        e.since(),
        intern(e.probes()),
        e.skip(),
        e.action(),
        withInternedTopic(e.original()),
        intern(e.withdrawnBy()),
        intern(e.replacedBy()));
  }

  private @Nullable RecordAddress withInternedTopic(@Nullable RecordAddress at) {
    return at == null
        ? null
        : new RecordAddress(requireNonNull(intern(at.topic())), at.partition(), at.offset());
  }

  @SuppressWarnings("unchecked") // An interner returns an equal object, so one of the same class.
  private <T> @Nullable T intern(@Nullable T value) {
    return value == null ? null : (T) interner.intern(value);
  }

  @Override
  public synchronized void close() {
    requestReader.close();
    if (reader != null) {
      reader.close();
    }
  }
}
