package io.sidetrack.connect.iceberg;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.IcebergTable;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.awaitility.core.ConditionFactory;

/**
 * A wrapped Iceberg sink with two tasks, its topic of four partitions and its table. It knows which
 * orders it has sent, and so what the table and the DLQ must hold.
 */
final class WrappedIceberg {
  /** What is wrong with an order. */
  enum Flaw {
    NONE,
    NULL_CUSTOMER,
    TEXT_AMOUNT
  }

  final IcebergTable table = IcebergTable.create();
  final String topic;
  final Map<String, String> config;

  private final Cli cli;
  private final Sandbox box;
  private final Set<Long> bad = new HashSet<>();
  private final Set<Long> uncorrected = new HashSet<>();
  private long sent;
  private DeployedConnector connector;

  WrappedIceberg(Sandbox box) {
    this.box = box;
    topic = box.topic("orders", 4);
    cli = new Cli(box.broker().bootstrapServers());
    config =
        ConnectorConfigs.wrapBuffered(
            table.sinkConfig(box.kafka(), topic), box.broker(), box.name("sink"));
    config.put("tasks.max", "2");
  }

  /** Of each 1,000 orders, one has a null in a required column and one has text in a number. */
  static Flaw twoInAThousand(long id) {
    return switch ((int) (id % 1000)) {
      case 333 -> Flaw.NULL_CUSTOMER;
      case 777 -> Flaw.TEXT_AMOUNT;
      default -> Flaw.NONE;
    };
  }

  /** Creates the connector, or gives it the present config. */
  DeployedConnector deploy(Worker worker) {
    connector = box.deploy(worker, "sink", config);
    return connector;
  }

  ConditionFactory await() {
    return connector.await().atMost(Duration.ofMinutes(4));
  }

  /** Sends the next orders. */
  void send(int count, LongFunction<Flaw> flaws) {
    box.kafka().send(Order.range(topic, sent + 1, sent + count, id -> json(id, flaws.apply(id))));
    sent += count;
  }

  private String json(long id, Flaw flaw) {
    Order order = Order.good(id);
    if (flaw == Flaw.NONE) {
      return order.plainJson();
    }
    bad.add(id);
    uncorrected.add(id);
    return flaw == Flaw.NULL_CUSTOMER
        ? IcebergTable.withNullCustomer(order)
        : IcebergTable.withTextAmount(order);
  }

  /** Gives every dead letter the values of its good order, and waits until all are delivered. */
  void correctAll() {
    int cases = uncorrected.size();
    assertThat(replayWithCorrections("3m").ok().out()).contains(cases + " delivered.");
  }

  /** The same, but it returns as soon as Kafka has the requests. */
  void askToCorrectAll() {
    Cli.Run run = replayWithCorrections("0");
    assertThat(run.exit()).as(run.out() + run.err()).isEqualTo(ExitCode.PENDING);
  }

  private Cli.Run replayWithCorrections(String wait) {
    uncorrected.clear();
    return cli.run(
        "replay",
        connector.name(),
        "--all",
        "--set=customer='c-' + string(value.id % 1000)",
        "--set=amount=100 + value.id % 9900",
        "--wait=" + wait,
        "--yes");
  }

  /** Waits until the table has enough rows, and exactly the uncorrected orders have open cases. */
  void awaitSettled() {
    await().alias("rows").until(table::count, rows -> rows >= sent - uncorrected.size());
    cli.awaitCases(connector, uncorrected.size(), 0);
  }

  /** Asserts that the table has each good or corrected order once, with its own values. */
  void assertRowsAreExact() {
    Set<Order> missing =
        LongStream.rangeClosed(1, sent)
            .filter(id -> !uncorrected.contains(id))
            .mapToObj(Order::good)
            .collect(toSet());
    List<Order> surplus = table.orders().stream().filter(row -> !missing.remove(row)).toList();
    assertThat(surplus.stream().limit(10)).as("of %d wrong rows", surplus.size()).isEmpty();
    assertThat(missing.stream().limit(10)).as("of %d missing rows", missing.size()).isEmpty();
  }

  /** Asserts that the DLQ has each bad order once, byte for byte, and nothing else. */
  void assertDeadLettersAreExact() {
    DeadLetterChecks.assertAreCopies(connector.deadLetters(), badRecords());
  }

  /** The same, but a letter may be repeated, as when a task ends before its journal entry. */
  void assertDeadLettersAreExactButForRepeats() {
    Map<String, ConsumerRecord<byte[], byte[]>> byOrigin = new TreeMap<>();
    connector
        .deadLetters()
        .forEach(letter -> byOrigin.put(DeadLetterChecks.origin(letter), letter));
    DeadLetterChecks.assertAreCopies(List.copyOf(byOrigin.values()), badRecords());
  }

  private List<ConsumerRecord<byte[], byte[]>> badRecords() {
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    box.kafka()
        .read(
            topic,
            record -> {
              if (bad.contains(Long.valueOf(KafkaTestClient.text(record.key())))) {
                records.add(record);
              }
            });
    return records;
  }
}
