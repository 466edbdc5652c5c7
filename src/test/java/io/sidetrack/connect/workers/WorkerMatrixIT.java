package io.sidetrack.connect.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.junit.jupiter.api.Test;

/**
 * Runs one scenario on three kinds of worker. Together they cover every Kafka version, mode, plugin
 * layout and rebalance protocol that the rig offers.
 */
@OnRig
class WorkerMatrixIT {
  private static final String ASSIGNOR = "consumer.partition.assignment.strategy";
  private static final String CONSUMER = "org.apache.kafka.clients.consumer.";

  @Test
  void worker36StandaloneScanningEager(Sandbox box) throws Exception {
    run(
        box,
        Worker.on(box.broker())
            .version("3.6.2")
            .standalone()
            .scanning()
            .set(ASSIGNOR, CONSUMER + "RangeAssignor"));
  }

  @Test
  void worker39DistributedOneFolderCooperative(Sandbox box) throws Exception {
    run(
        box,
        Worker.on(box.broker())
            .version("3.9.1")
            .oneFolder()
            .set(ASSIGNOR, CONSUMER + "CooperativeStickyAssignor"));
  }

  @Test
  void worker44DistributedConsumerProtocol(Sandbox box) throws Exception {
    run(box, Worker.on(box.broker()).version("4.4.0").set("consumer.group.protocol", "consumer"));
  }

  /** Under this protocol the worker fails a task that gives up a partition with no new commit. */
  @Test
  void anIdleTaskSurvivesARebalanceUnderTheConsumerProtocol(Sandbox box) {
    String topic = box.topic("orders", 2);
    Order.createTable(box.database(), topic);
    box.kafka().send(Order.records(topic, Order.series(20, 0)));
    Map<String, String> config = box.wrap(ConnectorConfigs.debezium(box.database(), topic));
    config.put("consumer.override.group.protocol", "consumer");
    DeployedConnector sink = box.deploy(config);
    sink.awaitNoLag(topic);

    try (Consumer<byte[], byte[]> rival =
        box.kafka().consumer(Map.of("group.id", sink.group(), "group.protocol", "consumer"))) {
      rival.subscribe(List.of(topic));
      sink.await()
          .pollInSameThread()
          .until(() -> rival.poll(Duration.ZERO).isEmpty() && !rival.assignment().isEmpty());
    }

    box.kafka().send(Order.records(topic, Order.series(40, 0).subList(20, 40)));
    sink.await().until(() -> box.database().count(topic), rows -> rows == 40);
  }

  private static void run(Sandbox box, Worker.Builder builder) throws Exception {
    // With no regular commit to wake it, the task must keep its own timers.
    Worker worker = box.own(builder.set("offset.flush.interval.ms", "3600000").start());
    WorkerJmx jmx = box.own(new WorkerJmx(worker));
    Database database = box.database();
    String topic = box.topic("orders", 4);
    Order.createTableThatRefusesAtCommit(database, topic);
    Map<String, String> config = config(box, topic);
    validates(worker, config);

    box.kafka().send(Order.records(topic, Order.series(400, 2)));
    DeployedConnector sink = box.deploy(worker, "sink", config);
    sink.await().until(() -> database.count(topic), rows -> rows == 398);
    assertThat(sink.awaitDeadLetters(2)).extracting(DeadLetterChecks::code).containsOnly("23514");
    sink.await().until(() -> jmx.taskMetric(sink.name(), "delivered-total"), n -> n >= 398);
    assertThat(jmx.taskMetric(sink.name(), "delegate-restarts-total")).isPositive();

    sink.restartTask(1);
    box.kafka().send(Order.records(topic, Order.series(800, 0).subList(400, 800)));
    sink.await().until(() -> database.count(topic), rows -> rows == 798);

    retriesOnlyWhileRunning(box, sink, topic);
    assertThat(sink.deadLetters()).allMatch(Order::holdsBadOrder);
    assertThat(sink.deadLetters().stream().map(DeadLetterChecks::origin).distinct()).hasSize(2);

    sink.stop();
    sink.awaitNoLag(topic);
    sink.await().until(() -> jmx.names("io.sidetrack:*"), List::isEmpty);
    assertThat(worker.process().log()).doesNotContain("sidetrack probe");
  }

  /** Aliases, a transform of the worker's and a converter of ours: each from another loader. */
  private static Map<String, String> config(Sandbox box, String topic) {
    Map<String, String> config = ConnectorConfigs.debezium(box.database(), topic);
    config.put("connector.class", "JdbcSinkConnector");
    config.put("tasks.max", "2");
    config.put("value.converter", "io.sidetrack.connect.FallbackConverter");
    config.put("value.converter.formats", "json");
    config.put("transforms", "mask");
    config.put("transforms.mask.type", "org.apache.kafka.connect.transforms.MaskField$Value");
    config.put("transforms.mask.fields", "note");
    config.put("sidetrack.retry.delays", "500ms*1000");
    return box.wrap(config);
  }

  private static void validates(Worker worker, Map<String, String> config) {
    assertThat(worker.api().validate(config)).isEmpty();
    String key = "delegate.transforms.mask.fields";
    String fields = config.remove(key);
    assertThat(worker.api().validate(config)).containsOnlyKeys(key);
    config.put(key, fields);
  }

  /**
   * No API tells a task that its connector is paused, so this checks on each worker version that
   * the task detects a pause.
   */
  private static void retriesOnlyWhileRunning(Sandbox box, DeployedConnector sink, String topic) {
    Database database = box.database();
    database.execute("CREATE TABLE customers (id text PRIMARY KEY)");
    database.execute(
        "ALTER TABLE %s ADD FOREIGN KEY (customer) REFERENCES customers NOT VALID"
            .formatted(topic));
    database.execute("INSERT INTO customers SELECT 'c-' || n FROM generate_series(0, 999) n");
    box.kafka().send(new Order(5000, "newcomer", 1).record(topic));
    sink.await().until(() -> box.kafka().count(sink.name() + "-retry-1"), n -> n >= 2);

    sink.pause();
    database.execute("INSERT INTO customers VALUES ('newcomer')");
    sink.await().during(Duration.ofSeconds(2)).until(() -> database.count(topic) == 798);

    sink.resume();
    sink.await().until(() -> database.count(topic) == 799);
  }
}
