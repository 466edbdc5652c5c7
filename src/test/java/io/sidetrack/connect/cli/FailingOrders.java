package io.sidetrack.connect.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A wrapped Debezium sink, and the orders that leave an operator something to skip. */
public record FailingOrders(Sandbox box, String topic, DeployedConnector sink) {
  /** A value of the field that the table lacks. No event or notification may quote it. */
  public static final String COUPON = "SPRING-SALE";

  public static FailingOrders deploy(Sandbox box, int partitions) {
    String topic = box.topic("orders", partitions);
    Order.createTable(box.database(), topic);
    box.database()
        .execute(
            """
            CREATE TABLE customers AS SELECT 'c-' || n AS name FROM generate_series(0, 999) n;
            ALTER TABLE customers ADD PRIMARY KEY (name);
            ALTER TABLE %s ADD FOREIGN KEY (customer) REFERENCES customers"""
                .formatted(topic));
    Map<String, String> config = ConnectorConfigs.debezium(box.database(), topic);
    config.put("sidetrack.retry.delays", "1h");
    return new FailingOrders(box, topic, box.deploy(box.wrap(config)));
  }

  /** The id of a record of partition 0. */
  public String id(long offset) {
    return topic + "-0@" + offset;
  }

  /**
   * Sends orders 1 to 11 under one key, so that none can be a probe, and waits for the hold.
   *
   * @param stray the numbers of the orders that have a field that the table lacks, lowest first
   * @return the hold, as {@code status --json} gives it
   */
  public JsonNode holdAt(Integer... stray) {
    box.kafka()
        .send(
            IntStream.rangeClosed(1, 11)
                .mapToObj(n -> record("one-key", json(n, List.of(stray).contains(n))))
                .toList());
    String id = id(stray[0] - 1);
    return awaitStatus(status -> status.at("/holds/0/record").asText().equals(id)).at("/holds/0");
  }

  /** The event may follow the journal's entry by a few seconds, while probes are tried. */
  public Event awaitHoldEvent(long offset) {
    RecordAddress id = RecordAddress.parse(id(offset));
    return sink.await()
        .until(
            () ->
                sink.events(Event.Type.HOLD_BEGAN).stream()
                    .filter(e -> id.equals(e.id()))
                    .findFirst(),
            Optional::isPresent)
        .orElseThrow();
  }

  /** Sends orders of a customer who does not exist, and waits until they are retrying. */
  public JsonNode retry(int count) {
    box.kafka()
        .send(
            IntStream.range(100, 100 + count)
                .mapToObj(n -> record("k" + n, new Order(n, "nobody", 1).json()))
                .toList());
    return awaitStatus(status -> status.path("retrying").asInt() == count);
  }

  public void awaitRows(long count) {
    sink.await().until(() -> box.database().count(topic), rows -> rows == count);
  }

  JsonNode awaitStatus(Predicate<JsonNode> wanted) {
    return sink.await()
        .pollInterval(Duration.ofSeconds(1))
        .until(
            () -> Cli.of(box).run("status", sink.name(), "--json"),
            run -> run.exit() == ExitCode.OK && wanted.test(run.json()))
        .json();
  }

  private ProducerRecord<byte[], byte[]> record(String key, String value) {
    return new ProducerRecord<>(topic, 0, KafkaTestClient.bytes(key), KafkaTestClient.bytes(value));
  }

  private static String json(int number, boolean stray) {
    return stray ? Order.good(number).jsonWithCoupon(COUPON) : Order.good(number).json();
  }
}
