package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Order;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.IntToLongFunction;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/**
 * A topic full of orders, which any number of runs may read.
 *
 * @param bad the ids of the records that belong in the DLQ
 */
record SourceBacklog(KafkaTestClient kafka, String topic, int records, Set<String> bad)
    implements AutoCloseable {
  private static final int CHUNK = 20_000;
  private static final long SEED = 1;

  static SourceBacklog empty(BenchEnvironment environment, int partitions) {
    return fill(environment, partitions, List.of(), Order::record);
  }

  /** One partition, in which the database refuses {@code bad} orders at random places. */
  static SourceBacklog orders(BenchEnvironment environment, int records, int bad) {
    return fill(environment, 1, badAtRandom(records, bad, nth -> -1), Order::record);
  }

  /**
   * Returns orders 1 to {@code records}. The bad ones are at random places, which are the same in
   * every run of the benchmark.
   *
   * @param badAmount gives the negative amount of the nth bad order
   */
  static List<Order> badAtRandom(int records, int bad, IntToLongFunction badAmount) {
    List<Order> orders = new ArrayList<>(Order.series(records, 0));
    int[] places = new Random(SEED).ints(0, records).distinct().limit(bad).toArray();
    for (int nth = 0; nth < bad; nth++) {
      orders.set(places[nth], orders.get(places[nth]).withAmount(badAmount.applyAsLong(nth)));
    }
    return orders;
  }

  /** Creates a topic of orders in which the bad orders are not valid JSON. */
  static SourceBacklog undecodable(
      BenchEnvironment environment, int partitions, int records, int bad) {
    return fill(environment, partitions, Order.series(records, bad), SourceBacklog::garbledIfBad);
  }

  /** Good orders that all have one key. */
  static SourceBacklog oneKey(BenchEnvironment environment, int records) {
    return fill(
        environment,
        1,
        Order.series(records, 0),
        (order, topic) -> KafkaTestClient.record(topic, "1", order.json()));
  }

  static ProducerRecord<byte[], byte[]> garbledIfBad(Order order, String topic) {
    return order.isBad()
        ? KafkaTestClient.record(topic, Long.toString(order.id()), "<" + order.json().substring(1))
        : order.record(topic);
  }

  static SourceBacklog fill(
      BenchEnvironment environment,
      int partitions,
      List<Order> orders,
      BiFunction<Order, String, ProducerRecord<byte[], byte[]>> write) {
    String topic = environment.uniqueName("orders");
    environment.kafka().createTopic(topic, partitions, Map.of());
    Set<String> bad = new HashSet<>();
    for (int start = 0; start < orders.size(); start += CHUNK) {
      List<Order> chunk = orders.subList(start, Math.min(orders.size(), start + CHUNK));
      List<RecordMetadata> places =
          environment.kafka().send(chunk.stream().map(order -> write.apply(order, topic)).toList());
      for (int i = 0; i < chunk.size(); i++) {
        if (chunk.get(i).isBad()) {
          bad.add(places.get(i).toString());
        }
      }
    }
    return new SourceBacklog(environment.kafka(), topic, orders.size(), bad);
  }

  int good() {
    return records - bad.size();
  }

  @Override
  public void close() {
    kafka.admin().deleteTopics(List.of(topic));
  }
}
