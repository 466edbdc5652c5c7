package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.IcebergTable;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Worker;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The buffered mode's rate with Iceberg's sink, against that sink's own rate on clean data. */
final class IcebergSuite implements Suite {
  /** Enough that the sink's start and its last commit, two seconds in all, hide little. */
  private static final int RECORDS = 4_000_000;

  private static final int ONE_BAD_IN = 1000;

  @Override
  public void run(BenchEnvironment environment) {
    // The sink hears of a commit only in put. Once the backlog has ended, the worker calls put only
    // as often as it commits, so the unwrapped sink would otherwise wait a minute to finish.
    Worker.Builder worker =
        IcebergTable.workerOn(environment.broker()).set("offset.flush.interval.ms", "250");
    environment.withWorker(worker, () -> compare(environment));
  }

  private static void compare(BenchEnvironment environment) {
    int records = environment.scaledSize(RECORDS);
    try (Target target = new IcebergTarget(environment.kafka());
        SourceBacklog clean = backlog(environment, records, 0);
        SourceBacklog flawed = backlog(environment, records, records / ONE_BAD_IN)) {
      new Comparison(
              environment,
              target.name() + ", on worker " + IcebergTable.WORKER_VERSION,
              "unwrapped",
              () -> BenchRun.plain(environment, target, clean).once())
          .addControl()
          .add("wrapped, clean", 0.90, () -> BenchRun.wrapped(environment, target, clean).once())
          .add(
              "wrapped, 0.1% bad", 0.30, () -> BenchRun.wrapped(environment, target, flawed).once())
          .warmUp(1)
          .measure(3);
    }
  }

  private static SourceBacklog backlog(BenchEnvironment environment, int records, int bad) {
    // The amount marks the order as bad, and says in which way.
    List<Order> orders = SourceBacklog.badAtRandom(records, bad, nth -> -1 - nth % 2);
    return SourceBacklog.fill(environment, 1, orders, IcebergSuite::record);
  }

  private static ProducerRecord<byte[], byte[]> record(Order order, String topic) {
    String json = order.plainJson();
    if (order.isBad()) {
      json =
          order.amount() == -1
              ? IcebergTable.withNullCustomer(order)
              : IcebergTable.withTextAmount(order);
    }
    return KafkaTestClient.record(topic, Long.toString(order.id()), json);
  }
}
