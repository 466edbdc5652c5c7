package io.sidetrack.connect.triage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.store.Scanner;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Follows one connector's events. It is not thread-safe. An event may come twice. */
public final class EventFeed implements AutoCloseable {
  private final Cluster cluster;
  private final String topic;
  private final String connector;
  private final Scanner scanner;
  private final Map<TopicPartition, Long> read;

  private EventFeed(Cluster cluster, WrappedSink sink, Map<TopicPartition, Long> from) {
    this.cluster = cluster;
    this.topic = sink.description().eventsTopic();
    this.connector = sink.name();
    this.read = new HashMap<>(from);
    this.scanner = cluster.scanner();
  }

  static EventFeed since(Cluster cluster, WrappedSink sink, long time) {
    return new EventFeed(
        cluster, sink, time <= 0 ? Map.of() : cluster.offsetsAt(partitions(cluster, sink), time));
  }

  static EventFeed fromNow(Cluster cluster, WrappedSink sink) {
    return new EventFeed(cluster, sink, cluster.latest(partitions(cluster, sink)));
  }

  private static List<TopicPartition> partitions(Cluster cluster, WrappedSink sink) {
    return cluster.partitions(sink.description().eventsTopic());
  }

  /** Visits the events that have come since the last call, in order, and does not wait for more. */
  public void read(Consumer<Event> visitor) {
    byte[] key = connector.getBytes(UTF_8);
    Map<TopicPartition, Long> ends = cluster.latest(cluster.partitions(topic));
    scanner.scan(
        Map.copyOf(read),
        ends,
        record -> {
          if (Arrays.equals(record.key(), key)) {
            parse(record.value()).ifPresent(visitor);
          }
          read.put(new TopicPartition(topic, record.partition()), record.offset() + 1);
        });
    read.putAll(ends);
  }

  /** A stray record in the topic must not hide the rest of the trail. */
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
    scanner.close();
  }
}
