package io.sidetrack.connect.notify;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.util.LogContext;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes each event to the channels of every route that accepts it. The events of holds first go
 * through the route's {@link OutageTracker}.
 *
 * <p>Each channel has its own pending notifications and its own thread, so a slow or failing
 * channel delays no other. Call the public methods from the task's thread; none of them waits for a
 * channel. Delivery is at least once, provided that the task commits no further than {@link
 * #firstUnsentOffset}.
 */
public final class Notifier implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Notifier.class);
  private static final long SEND_INTERVAL_MS = 100;

  private record Destination(Route route, NotificationSender sender) {}

  private final List<Route> routes;
  private final List<Destination> destinations = new ArrayList<>();
  private final List<OutageTracker> outageTrackers = new ArrayList<>();
  private final Set<String> unroutedTopics = new HashSet<>();
  private final ScheduledExecutorService executor;

  /**
   * Starts the sending threads. They inherit the caller's context class loader, which Jakarta Mail
   * uses to find its providers.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // sendDue handles its own failures.
  public Notifier(NotifyConfig config) {
    routes = config.routes();
    for (Route route : routes) {
      outageTrackers.add(
          new OutageTracker(route::acceptsTopicAndConnector, notice -> passOn(route, notice)));
      for (NotificationChannel channel : config.createChannels(route)) {
        PendingNotifications pending =
            new PendingNotifications(config.digestWindow(), config.digestInterval());
        destinations.add(
            new Destination(
                route, new NotificationSender(pending, channel, Notifier::monotonicMillis)));
      }
    }
    executor =
        Executors.newScheduledThreadPool(
            destinations.size(),
            new ThreadFactoryBuilder()
                .setNameFormat("sidetrack-notify-%d")
                .setDaemon(true)
                .build());
    LogContext logContext = LogContext.ofCurrentThread();
    for (Destination destination : destinations) {
      Runnable sendDue = () -> logContext.run(destination.sender()::sendDue);
      executor.scheduleWithFixedDelay(sendDue, 0, SEND_INTERVAL_MS, MILLISECONDS);
    }
  }

  /** Routes an event, which was read from the given position in an events topic. */
  public void add(RecordAddress position, Event event) {
    EventCategory category = EventCategory.of(event);
    if (category == null) {
      log.debug(
          "Ignoring event {}: this {} event needs nobody's attention", position, event.type());
      return;
    }
    NotifiableEvent notifiable = new NotifiableEvent(position, category, event);
    if (category.isHold()) {
      outageTrackers.forEach(tracker -> tracker.add(notifiable, monotonicMillis()));
      return;
    }
    boolean routed = false;
    for (Route route : routes) {
      routed |= route.acceptsTopicAndConnector(event) && passOn(route, notifiable);
    }
    if (!routed) {
      logUnrouted(position, category, event);
    }
  }

  /** Passes an event to the route's channels. Returns false if the route leaves its type out. */
  private boolean passOn(Route route, NotifiableEvent notifiable) {
    if (!route.acceptsCategory(notifiable.category())) {
      return false;
    }
    log.debug(
        "Route {} accepts event {} ({}, record {})",
        route.name(),
        notifiable.position(),
        notifiable.category(),
        Quoting.forLog(notifiable.event().id()));
    for (Destination destination : destinations) {
      if (destination.route().equals(route)) {
        destination.sender().pending().add(notifiable, monotonicMillis());
      }
    }
    return true;
  }

  /** Sends the notices that have waited for an outage to stay quiet. Call it every second or so. */
  public void closeQuietOutages() {
    outageTrackers.forEach(tracker -> tracker.closeQuietOutages(monotonicMillis()));
  }

  private void logUnrouted(RecordAddress position, EventCategory category, Event event) {
    log.debug(
        "No route accepts event {} ({}, connector {}, topic {})",
        position,
        category,
        Quoting.forLog(event.connector()),
        Quoting.forLog(event.topic()));
    if (category == EventCategory.DEAD_LETTER
        && unroutedTopics.add(String.valueOf(event.topic()))) {
      log.warn(
          "No route accepts the dead letters of topic {}, so nobody is notified of them. Add a route with no filters, or check events, topics.regex and connectors.regex under routes.<name>.",
          Quoting.forLog(event.topic()));
    }
  }

  /**
   * Returns the offset that a commit must not pass, or {@code Long.MAX_VALUE} if every event of the
   * partition has been sent.
   */
  public long firstUnsentOffset(TopicPartition partition) {
    return LongStream.concat(
            outageTrackers.stream().mapToLong(tracker -> tracker.firstUnsentOffset(partition)),
            destinations.stream()
                .mapToLong(each -> each.sender().pending().firstUnsentOffset(partition)))
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** Drops the unsent events of revoked partitions, which their next owner reads again. */
  public void dropPartitions(Collection<TopicPartition> partitions) {
    log.debug("Dropping the unsent events of {}, which their next owner reads again", partitions);
    outageTrackers.forEach(tracker -> tracker.dropPartitions(partitions));
    destinations.forEach(destination -> destination.sender().pending().dropPartitions(partitions));
  }

  public long sentCount() {
    return destinations.stream().mapToLong(destination -> destination.sender().sentCount()).sum();
  }

  public long failingChannelCount() {
    return destinations.stream().filter(destination -> destination.sender().isFailing()).count();
  }

  @Override
  public void close() {
    executor.shutdownNow();
  }

  private static long monotonicMillis() {
    return NANOSECONDS.toMillis(System.nanoTime());
  }
}
