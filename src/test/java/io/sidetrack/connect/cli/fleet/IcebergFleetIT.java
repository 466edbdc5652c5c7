package io.sidetrack.connect.cli.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.profile.BufferedProfile.ControlGroup;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.IcebergTable;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.NeedsFewConnectors;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Wraps and unwraps Iceberg's sink, which writes each row exactly once by itself. */
@OnRig
@NeedsFewConnectors
class IcebergFleetIT {
  private final List<Order> expected = new ArrayList<>();
  private Sandbox box;
  private String topic;
  private IcebergTable table;

  @BeforeEach
  void createTopicAndTable(Sandbox sandbox) {
    box = sandbox;
    topic = box.topic("orders", 1);
    table = IcebergTable.create();
  }

  @Test
  void aSinkThatHasDiedOnABadRecordIsWrappedAndUnwrappedWithEachRowOnce() {
    FleetCli fleet = FleetCli.of(SharedServers.icebergWorker());
    Cli cli = new Cli(box.broker().bootstrapServers());
    DeployedConnector sink =
        box.deploy(SharedServers.icebergWorker(), "lake", table.sinkConfig(box.kafka(), topic));
    Map<String, String> plain = PlainSinks.configOf(sink);
    box.mostlyWaitFromHere();
    sendGood(0, 20);
    awaitExpectedCount(sink);
    sendGood(20, 30);
    send(IcebergTable.withNullCustomer(Order.good(30)));
    sendGood(31, 40);
    Wait.patiently().until(() -> sink.taskStates().contains("FAILED"));

    fleet.apply("wrap", sink.name()).expect(ExitCode.OK);
    awaitExpectedCount(sink);
    send(IcebergTable.withTextAmount(Order.good(40)));
    send(IcebergTable.withNullCustomer(Order.good(41)));
    cli.awaitCases(sink, 3, 0);
    cli.run("replay", sink.name(), topic + "-0@40", "--set=amount=7", "--yes", "--wait=5m").ok();
    expected.add(Order.good(40).withAmount(7));
    awaitExpectedCount(sink);

    // From the group's offset, the plain sink would stop at both of the last two records.
    assertThat(box.kafka().committed(sink.group()))
        .containsEntry(new TopicPartition(topic, 0), 40L);
    Cli.Run early = cli.run("unwrap", sink.name(), "--only=offsets");
    assertThat(early.exit()).as(early.err()).isEqualTo(ExitCode.ATTENTION);
    assertThat(JsonTrees.read(early.out()).get("offsets")).isEmpty();

    sink.await().until(() -> fleet.run("unwrap", sink.name()), run -> run.exit() == ExitCode.OK);
    FleetCli.Run unwrap = fleet.apply("unwrap", sink.name()).expect(ExitCode.OK);
    assertThat(unwrap.column("notes").get(sink.name()))
        .contains("Moves the offsets up", topic + "-0@42", "stay in the DLQ", topic + "-0@41");
    assertThat(PlainSinks.configOf(sink)).isEqualTo(plain);
    sendGood(42, 60);
    awaitExpectedCount(sink);
    assertThat(table.orders()).containsExactlyInAnyOrderElementsOf(expected);

    sink.stop();
    Cli.Run byHand =
        Wait.patiently()
            .until(
                () -> cli.run("unwrap", sink.name(), "--only=offsets"),
                run -> run.exit() == ExitCode.OK);
    assertThat(JsonTrees.read(byHand.out()).findValuesAsText("kafka_offset")).containsExactly("60");

    fleet.apply("wrap", sink.name()).expect(ExitCode.OK);
    sink.resume();
    cli.run("replay", sink.name(), topic + "-0@41", "--set=customer='c-41'", "--yes", "--wait=5m")
        .ok();
    expected.add(new Order(41, "c-41", Order.good(41).amount()));
    awaitExpectedCount(sink);
    assertThat(table.orders()).containsExactlyInAnyOrderElementsOf(expected);
  }

  /** The test's own clients play the sink, since the real one passes these states in a moment. */
  @Test
  void aStopDoesNotCutTheFirstCommitShort() {
    ControlGroup control = new ControlGroup(box.name("coord"), box.topic("control", 1));
    TopicPartition controlPartition = new TopicPartition(control.topic(), 0);
    String group = box.name("group");
    ClusterClient cluster =
        box.own(ClusterClient.connect(Map.copyOf(box.broker().clientSettings()), "test"));
    ControlGroupGuard guard = new ControlGroupGuard(cluster, group, control);
    box.kafka().send(KafkaTestClient.record(control.topic(), "key", "an earlier run's files"));
    assertThat(guard.beforeStop()).isEmpty();
    assertThat(guard.afterStop()).isEmpty();
    assertThat(cluster.committedOffsets(control.group())).isEmpty();

    box.kafka().send(KafkaTestClient.record(control.topic(), "key", "the first commit's files"));
    cluster.commitUnlessGroupHasMembers(group, Map.of(new TopicPartition(topic, 0), 10L));
    try (KafkaConsumer<byte[], byte[]> coordinator =
        box.kafka().consumer(Map.of("group.id", control.group(), "enable.auto.commit", false))) {
      coordinator.subscribe(List.of(control.topic()));
      Wait.patiently()
          .pollInSameThread()
          .until(
              () -> {
                coordinator.poll(Duration.ofMillis(100));
                return !coordinator.assignment().isEmpty();
              });
      assertThat(new ControlGroupGuard(cluster, group, control).beforeStop()).isPresent();
      assertThat(guard.afterStop()).isPresent();
    }

    Wait.patiently().until(guard::afterStop, Optional::isEmpty);
    assertThat(box.kafka().committed(control.group())).isEqualTo(Map.of(controlPartition, 1L));
  }

  /** An order's id is its offset. */
  private void sendGood(long first, long end) {
    List<Order> orders = LongStream.range(first, end).mapToObj(Order::good).toList();
    orders.forEach(order -> send(order.plainJson()));
    expected.addAll(orders);
  }

  private void send(String json) {
    box.kafka().send(KafkaTestClient.record(topic, "key", json));
  }

  private void awaitExpectedCount(DeployedConnector sink) {
    sink.await().alias("rows in the table").until(table::count, rows -> rows >= expected.size());
  }
}
