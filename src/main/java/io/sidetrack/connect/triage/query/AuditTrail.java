package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A connector's audit trail, which has two sources: the operators' requests in {@code retry-1}, and
 * the tasks' events, among which are the requests' outcomes.
 */
public final class AuditTrail {
  /** How far the clock of a worker or a tool may be behind another's. */
  private static final Duration MAX_CLOCK_SKEW = Duration.ofHours(1);

  /** A reprocessor may send several requests with the same record and requester. */
  private record AskedBy(@Nullable RecordAddress id, @Nullable Requester asker) {
    static AskedBy of(Event request) {
      return new AskedBy(request.id(), request.asker());
    }
  }

  private AuditTrail() {}

  /**
   * Reads the requests and events about these records, oldest first, in one pass over each topic.
   *
   * @param since when the first record was set aside, which shortens the search; 0 if not known
   */
  public static Map<RecordAddress, List<Event>> readHistories(
      ClusterClient cluster, WrappedConnector connector, Set<RecordAddress> ids, long since) {
    long from = Math.max(0, since - MAX_CLOCK_SKEW.toMillis());
    Map<RecordAddress, List<Event>> events = new HashMap<>();
    try (EventReader reader = EventReader.openSince(cluster, connector, from)) {
      reader.read(event -> addIfWanted(events, ids, event));
    }
    Map<RecordAddress, List<Event>> asked = new HashMap<>();
    try (RequestReader reader = new RequestReader(cluster)) {
      List<TopicPartition> partitions =
          requestPartitions(cluster, connector).stream()
              .filter(
                  each ->
                      ids.stream()
                          .anyMatch(
                              id -> connector.requestPartitionOf(id.topicPartition()).equals(each)))
              .toList();
      reader.read(
          cluster.offsetsForTime(partitions, from),
          request -> addIfWanted(asked, ids, request.toEvent(connector.name())));
    }
    asked.forEach(
        (id, requests) -> events.put(id, merge(requests, events.getOrDefault(id, List.of()))));
    return events;
  }

  /** The partitions of {@code retry-1}; none until the connector has accepted that topic. */
  public static List<TopicPartition> requestPartitions(
      ClusterClient cluster, WrappedConnector connector) {
    String topic = connector.description().retryTopics().get(0);
    try {
      return connector.description().isPending(topic) ? List.of() : cluster.partitionsOf(topic);
    } catch (ClusterException e) {
      if (e.isForbidden()) {
        return List.of();
      }
      throw e;
    }
  }

  private static void addIfWanted(
      Map<RecordAddress, List<Event>> found, Set<RecordAddress> ids, Event event) {
    if (event.id() != null && ids.contains(event.id())) {
      found.computeIfAbsent(event.id(), id -> new ArrayList<>()).add(event);
    }
  }

  /**
   * Merges two lists by time, oldest first. A request goes before its outcome even if the sender's
   * clock was ahead of the worker's.
   */
  public static List<Event> merge(List<Event> requests, List<Event> events) {
    List<Event> merged = new ArrayList<>();
    Set<AskedBy> seen = new HashSet<>();
    Deque<Event> asked = new ArrayDeque<>(requests);
    for (Event event : events) {
      while (!asked.isEmpty()
          && (asked.element().time() <= event.time()
              || (answers(event, asked.element())
                  && !seen.contains(AskedBy.of(asked.element()))))) {
        seen.add(AskedBy.of(asked.element()));
        merged.add(asked.remove());
      }
      merged.add(event);
    }
    merged.addAll(asked);
    return merged;
  }

  private static boolean answers(Event event, Event request) {
    Requester asker = request.asker();
    return asker != null
        && Objects.equals(event.id(), request.id())
        && Stream.of(event.asker(), event.withdrawnBy(), event.replacedBy())
            .anyMatch(asker::equals);
  }
}
