package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.testplugins.CountingSinkConnector;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/**
 * Two tasks of one connector on two workers, sharing a journal and a DLQ. The sink sleeps for each
 * record, so that a task is bound by waiting and not by the cores that it shares with the other.
 */
final class WorkersSuite implements Suite {
  private static final int RECORDS = 20_000;
  private static final int ONE_BAD_IN = 1000;

  private final CountingTarget target = new CountingTarget();
  private final Set<String> bad = new HashSet<>();
  private long good;
  private List<Order> orders;

  @Override
  public void run(BenchEnvironment environment) {
    int records = environment.scaledSize(RECORDS);
    orders = Order.series(records, records / ONE_BAD_IN);
    Measurements alone = new Measurements();
    Measurements together = new Measurements();
    Measurements besideFrozen = new Measurements();
    // The frozen worker must stay a member, or its task would move.
    Worker.Builder cluster =
        environment
            .cluster()
            .set("session.timeout.ms", "35000")
            .set("heartbeat.interval.ms", "500");
    try (Worker first = cluster.start();
        Worker second = cluster.start();
        SourceBacklog topic = SourceBacklog.empty(environment, 2);
        BenchRun run = BenchRun.wrapped(environment, target, topic)) {
      DeployedConnector connector =
          run.set("tasks.max", "2")
              .set("delegate." + CountingSinkConnector.WAIT, "100")
              .deploy(first);
      connector.await().until(() -> run.tasksWithPartitions() == 2 && workers(connector) == 2);
      rate(run, topic, 2, 2);
      for (int round = 0; round < environment.rounds(3); round++) {
        alone.add(rate(run, topic, 1, 1));
        together.add(rate(run, topic, 2, 2));
        second.process().freeze();
        try {
          besideFrozen.add(rate(run, topic, 2, 1));
        } finally {
          second.process().thaw();
        }
        run.await(() -> target.hasAtLeast(good));
      }
      connector.awaitDeadLetters(bad.size());
      run.check(good, bad);
    }
    environment.print(
        new MarkdownTable(
                "Two tasks on two workers: a sink that waits 100 µs a record, 0.1% undecodable",
                "the other task", "records/s of one task", "ratio")
            .row("is idle", alone.format("%,.0f"), "1")
            .row("is as busy", together.format("%,.0f"), ratio(together, alone))
            .row(
                "has its worker frozen", besideFrozen.format("%,.0f"), ratio(besideFrozen, alone)));
  }

  private static int workers(DeployedConnector connector) {
    return Set.copyOf(connector.status().path("tasks").findValuesAsText("worker_id")).size();
  }

  private static String ratio(Measurements rates, Measurements baseline) {
    return "%.2f".formatted(rates.median() / baseline.median());
  }

  /**
   * Sends the orders to each of that many partitions, and returns the rate at which that many tasks
   * deliver them.
   */
  private double rate(BenchRun run, SourceBacklog topic, int partitions, int tasks) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (Order order : orders) {
      ProducerRecord<byte[], byte[]> record = SourceBacklog.garbledIfBad(order, topic.topic());
      for (int partition = 0; partition < partitions; partition++) {
        records.add(new ProducerRecord<>(record.topic(), partition, record.key(), record.value()));
      }
    }
    long goodEach = orders.stream().filter(order -> !order.isBad()).count();
    long expected = good + tasks * goodEach;
    good += partitions * goodEach;
    long start = System.nanoTime();
    List<RecordMetadata> places = topic.kafka().send(records);
    long end = run.await(() -> target.hasAtLeast(expected));
    for (int i = 0; i < places.size(); i++) {
      if (orders.get(i / partitions).isBad()) {
        bad.add(places.get(i).toString());
      }
    }
    return orders.size() / ((end - start) / 1e9);
  }
}
