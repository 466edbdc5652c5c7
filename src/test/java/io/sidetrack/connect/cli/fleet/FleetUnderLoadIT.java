package io.sidetrack.connect.cli.fleet;

import static io.sidetrack.connect.cli.fleet.PlainSinks.awaitRows;
import static io.sidetrack.connect.cli.fleet.PlainSinks.configOf;
import static io.sidetrack.connect.cli.fleet.PlainSinks.stateOf;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.StartsFirst;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.testplugins.BigQuerySinkConnector;
import io.sidetrack.connect.testplugins.ContextCheckingSinkConnector;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** The README's command, on a worker with Connect's default commit interval. */
@OnRig
@StartsFirst
class FleetUnderLoadIT {
  private static final int SINKS = 20;

  private final Map<String, DeployedConnector> sinksByTable = new LinkedHashMap<>();
  private final AtomicLong sent = new AtomicLong();

  @Test
  void oneCommandWrapsTwentyRunningSinksAndLosesNoRecord(Sandbox box) throws Exception {
    Worker worker = box.own(Worker.on(box.broker()).defaultCommitInterval().start());
    String topic = box.topic("orders", 2);
    Database database = box.database();
    Order.createTable(database, topic);
    deploy(worker, box.name("debezium"), topic, ConnectorConfigs.debezium(database, topic));
    for (int i = 1; i < SINKS; i++) {
      String name = box.name("sink%02d".formatted(i));
      deploy(worker, name, name, PlainSinks.jdbc(database, name, topic));
    }
    String failing = box.name("fails_wrapped");
    Map<String, String> checking = PlainSinks.jdbc(database, failing, topic);
    checking.put("connector.class", ContextCheckingSinkConnector.class.getName());
    deploy(worker, failing, failing, checking);
    Map<String, String> upserting =
        ConnectorConfigs.sink(BigQuerySinkConnector.class.getName(), topic);
    upserting.put("upsertEnabled", "true");
    DeployedConnector ownsOffsets = worker.deploy(box.name("owns_offsets"), upserting);
    sinksByTable.values().forEach(DeployedConnector::awaitRunning);
    Map<String, Map<String, String>> before = configs(worker);
    box.mostlyWaitFromHere();

    ScheduledExecutorService load = Executors.newSingleThreadScheduledExecutor();
    box.own(load::shutdownNow);
    load.scheduleWithFixedDelay(() -> sendOrders(box, topic), 0, 500, MILLISECONDS);
    FleetCli cli = FleetCli.of(worker);
    FleetCli.Run plan = cli.run("wrap", "--all").expect(ExitCode.ATTENTION);
    assertThat(plan.out()).contains("refused: 1, would wrap: 21");
    assertThat(configs(worker)).isEqualTo(before);
    assertThat(box.kafka().exists(box.name("sink01-journal"))).isFalse();

    FleetCli.Run applied = cli.apply("wrap", "--all").expect(ExitCode.ATTENTION);
    load.shutdown();
    assertThat(load.awaitTermination(60_000, MILLISECONDS)).isTrue();

    assertThat(applied.column("result"))
        .as(applied.err())
        .containsEntry(failing, "rolled-back")
        .containsEntry(ownsOffsets.name(), "refused");
    assertThat(applied.column("result").values()).filteredOn("wrapped"::equals).hasSize(SINKS);
    assertThat(applied.column("detail").get(failing)).contains("not a WorkerSinkTaskContext");
    assertThat(applied.err() + applied.out()).doesNotContain(database.password());
    assertThat(configs(worker))
        .containsEntry(failing, before.get(failing))
        .containsEntry(ownsOffsets.name(), before.get(ownsOffsets.name()));
    assertThat(stateOf(ownsOffsets)).isEqualTo("RUNNING");
    assertThat(box.kafka().count(failing + "-retry-1"))
        .as("records that only the rollback's rewind could deliver")
        .isPositive();
    sinksByTable.forEach((table, sink) -> awaitRows(sink, database, table, sent.get()));

    Cli status = new Cli(box.broker().bootstrapServers());
    assertThat(status.run("status", failing, "--json", "--connect-url", cli.url()).ok().out())
        .as("its journal still has the hold")
        .contains("\"state\": \"unwrapped\"");

    FleetCli.Run again = cli.run("wrap", "--all", "--json").expect(ExitCode.ATTENTION);
    assertThat(again.column("result").values()).filteredOn("skipped"::equals).hasSize(SINKS);
  }

  private void deploy(Worker worker, String name, String table, Map<String, String> config) {
    sinksByTable.put(table, worker.deploy(name, config));
  }

  private void sendOrders(Sandbox box, String topic) {
    long first = sent.getAndAdd(10) + 1;
    box.kafka().send(Order.goodRecords(topic, first, first + 9));
  }

  private static Map<String, Map<String, String>> configs(Worker worker) {
    Map<String, Map<String, String>> configs = new LinkedHashMap<>();
    worker
        .api()
        .get("/connectors")
        .forEach(name -> configs.put(name.asText(), configOf(worker.connector(name.asText()))));
    return configs;
  }
}
