package io.sidetrack.connect.notify;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

/** Routes events to receivers. Each has a backlog and a thread, so a slow one delays no other. */
public final class Notifier implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Notifier.class);
  private static final long SEND_INTERVAL_MS = 100;

  private record Destination(Route route, NotificationSender sender) {}

  private final List<Destination> destinations = new ArrayList<>();
  private final Set<String> unroutedTopics = new HashSet<>();
  private final ScheduledExecutorService executor;

  /** Starts the threads. They inherit the caller's class loader, where Jakarta Mail looks. */
  @SuppressWarnings("FutureReturnValueIgnored") // A round handles its own failures.
  public Notifier(NotifyConfig config) {
    for (Route route : config.routes()) {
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
    // The worker's logging context names the connector and the task on each line.
    Map<String, String> logContext = requireNonNullElse(MDC.getCopyOfContextMap(), Map.of());
    for (Destination destination : destinations) {
      Runnable sendDue =
          () -> {
            MDC.setContextMap(logContext);
            destination.sender().sendDue();
          };
      executor.scheduleWithFixedDelay(sendDue, 0, SEND_INTERVAL_MS, MILLISECONDS);
    }
  }

  /** Takes the event that lies at that address of an events topic. */
  public void add(RecordAddress position, Event event) {
    EventCategory category = EventCategory.of(event);
    if (category == null) {
      return;
    }
    boolean routed = false;
    for (Destination destination : destinations) {
      if (destination.route().accepts(category, event)) {
        destination
            .sender()
            .pending()
            .add(new NotifiableEvent(position, category, event), monotonicMillis());
        routed = true;
      }
    }
    if (!routed
        && category == EventCategory.DEAD_LETTER
        && unroutedTopics.add(String.valueOf(event.topic()))) {
      log.warn(
          "No route takes the dead letters of topic {}, so nobody is told of them. A route with no filters takes all.",
          event.topic());
    }
  }

  /** The offset that a commit must not pass, or {@code Long.MAX_VALUE} if all is sent. */
  public long firstUnsentOffset(TopicPartition partition) {
    return destinations.stream()
        .mapToLong(destination -> destination.sender().pending().firstUnsentOffset(partition))
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** Leaves the unsent events of these partitions to their next owner. */
  public void dropPartitions(Collection<TopicPartition> partitions) {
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
