package io.sidetrack.connect.triage.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads one connector's events from its events topic, which other connectors may share. A task may
 * write an event twice, so callers must tolerate duplicates. The class is not thread-safe.
 */
public final class EventReader implements AutoCloseable {
  private final ClusterClient cluster;
  private final String topic;
  private final String connector;
  private final RangeReader rangeReader;
  private final Map<TopicPartition, Long> nextOffsets;

  private EventReader(
      ClusterClient cluster, WrappedConnector connector, Map<TopicPartition, Long> from) {
    this.cluster = cluster;
    this.topic = connector.description().eventsTopic();
    this.connector = connector.name();
    this.nextOffsets = new HashMap<>(from);
    this.rangeReader = cluster.openRangeReader();
  }

  public static EventReader openSince(
      ClusterClient cluster, WrappedConnector connector, long time) {
    return new EventReader(
        cluster,
        connector,
        time <= 0 ? Map.of() : cluster.offsetsForTime(partitions(cluster, connector), time));
  }

  public static EventReader openFromNow(ClusterClient cluster, WrappedConnector connector) {
    return openAtLast(cluster, connector, 0);
  }

  /** Opens a reader that starts this many records before the end of each partition. */
  public static EventReader openAtLast(
      ClusterClient cluster, WrappedConnector connector, int records) {
    Map<TopicPartition, Long> from = cluster.lastStableOffsets(partitions(cluster, connector));
    from.replaceAll((partition, end) -> Math.max(0, end - records));
    return new EventReader(cluster, connector, from);
  }

  private static List<TopicPartition> partitions(
      ClusterClient cluster, WrappedConnector connector) {
    return cluster.partitionsOf(connector.description().eventsTopic());
  }

  /** Visits the events that have come since the last call, in order, and does not wait for more. */
  public void read(Consumer<Event> visitor) {
    byte[] key = connector.getBytes(UTF_8);
    Map<TopicPartition, Long> ends = cluster.lastStableOffsets(cluster.partitionsOf(topic));
    rangeReader.scan(
        Map.copyOf(nextOffsets),
        ends,
        record -> {
          if (Arrays.equals(record.key(), key)) {
            parse(record.value()).ifPresent(visitor);
          }
          nextOffsets.put(new TopicPartition(topic, record.partition()), record.offset() + 1);
        });
    nextOffsets.putAll(ends);
  }

  /**
   * Parses an event, or returns nothing if the record is not an event. Such a record is ignored so
   * that it does not stop the rest of the audit trail from being read.
   */
  private static Optional<Event> parse(byte @Nullable [] value) {
    try {
      return Optional.of(Event.read(value));
    } catch (NewerFormatException e) {
      throw e;
    } catch (FormatException stray) {
      return Optional.empty();
    }
  }

  @Override
  public void close() {
    rangeReader.close();
  }
}
