package io.sidetrack.connect.triage.health;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.query.EventReader;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the events in which tasks say that they have failed, or run again. Without Connect's REST
 * API, nothing else tells a failed task from one that has stopped. It is not thread-safe.
 */
final class TaskFailureReader implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(TaskFailureReader.class);

  /** The events topic is never trimmed, so only its end is read. */
  private static final int EVENTS_READ = 20_000;

  private final ClusterClient cluster;
  private final Map<Integer, Event> failures = new HashMap<>();
  private @Nullable EventReader events;

  TaskFailureReader(ClusterClient cluster) {
    this.cluster = cluster;
  }

  /** For each task id, the event of a failure that no later event has ended. */
  Map<Integer, Event> read(WrappedConnector connector) {
    try {
      if (connector.hasEventsTopic()) {
        if (events == null) {
          events = EventReader.openAtLast(cluster, connector, EVENTS_READ);
        }
        events.read(this::apply);
      }
    } catch (ClusterException e) {
      log.debug("No failure of {} is known, because of {}", connector.name(), e.errorClass());
    }
    return Map.copyOf(failures);
  }

  private void apply(Event event) {
    if (HoldEvents.isAboutTaskFailure(event)) {
      if (event.type() == Event.Type.HOLD_BEGAN) {
        failures.put(event.task(), event);
      } else if (event.type() == Event.Type.HOLD_ENDED) {
        failures.remove(event.task());
      }
    }
  }

  @Override
  public void close() {
    if (events != null) {
      events.close();
    }
  }
}
