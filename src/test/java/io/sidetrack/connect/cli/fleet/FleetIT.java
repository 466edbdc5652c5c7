package io.sidetrack.connect.cli.fleet;

import static io.sidetrack.connect.cli.fleet.PlainSinks.assertWrapped;
import static io.sidetrack.connect.cli.fleet.PlainSinks.awaitRows;
import static io.sidetrack.connect.cli.fleet.PlainSinks.configOf;
import static io.sidetrack.connect.cli.fleet.PlainSinks.stateOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.NeedsFewConnectors;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What {@code wrap} and {@code unwrap} do with each kind of connector, on the shared worker. */
@OnRig
@NeedsFewConnectors
class FleetIT {
  private Sandbox box;
  private FleetCli cli;
  private Database database;
  private String topic;

  @BeforeEach
  void createTopic(Sandbox sandbox) {
    box = sandbox;
    cli = FleetCli.of(SharedServers.worker());
    database = box.database();
    topic = box.topic("orders", 2);
  }

  private DeployedConnector deploy(String suffix, String table, String... keysAndValues) {
    Map<String, String> config = PlainSinks.jdbc(database, table, topic);
    for (int i = 0; i < keysAndValues.length; i += 2) {
      config.put(keysAndValues[i], keysAndValues[i + 1]);
    }
    return box.deploy(suffix, config);
  }

  @Test
  void connectsOwnDlqAndABusinessTopicAreLeftAsTheyAre() throws Exception {
    String oldDlq = box.name("shop-dlq");
    box.kafka().createTopic(oldDlq, 1, Map.of("retention.ms", "604800000"));
    DeployedConnector shop =
        deploy(
            "shop", "shop", "errors.tolerance", "all", "errors.deadletterqueue.topic.name", oldDlq);
    box.kafka().send(KafkaTestClient.record(topic, "k", "not JSON"));
    shop.awaitDeadLetters(1);
    String business = box.topic("billing-events", 1);
    box.kafka().send(KafkaTestClient.record(business, "invoice-1", "{\"paid\":true}"));
    DeployedConnector billing = deploy("billing", "billing");
    box.mostlyWaitFromHere();

    FleetCli.Run run = cli.apply("wrap", shop.name(), billing.name()).expect(ExitCode.OK);
    box.kafka().send(Order.records(topic, Order.series(100, 1)));

    assertThat(run.column("notes").get(shop.name()))
        .contains("Chose the topic prefix sidetrack-" + shop.name() + ", because " + oldDlq);
    assertThat(run.column("notes").get(billing.name())).contains("because " + business);
    awaitRows(shop, database, "shop", 99);
    awaitRows(billing, database, "billing", 99);
    shop.await().until(() -> box.kafka().count("sidetrack-" + oldDlq) == 1);
    billing.await().until(() -> box.kafka().count("sidetrack-" + business) > 0);
    assertThat(box.kafka().count(oldDlq)).isEqualTo(1);
    assertThat(box.kafka().count(business)).isEqualTo(1);
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, oldDlq);
    assertThat(box.kafka().admin().describeConfigs(List.of(resource)).all().get().get(resource))
        .satisfies(config -> assertThat(config.get("retention.ms").value()).isEqualTo("604800000"));
    new Cli(box.broker().bootstrapServers()).awaitCases(shop, 1, 0);
  }

  @Test
  void namesThatWouldShareAPrefixAreFoundInThePlan() {
    DeployedConnector spaced = deploy("EU orders", "spaced");
    DeployedConnector colon = deploy("EU:orders", "colon");
    box.mostlyWaitFromHere();

    FleetCli.Run plan = cli.run("wrap", spaced.name(), colon.name(), "--json").expect(ExitCode.OK);
    FleetCli.Run run = cli.apply("wrap", spaced.name(), colon.name()).expect(ExitCode.OK);
    box.kafka().send(Order.goodRecords(topic, 1, 10));

    assertThat(plan.column("topicPrefix"))
        .containsEntry(spaced.name(), box.name("EU_orders"))
        .containsEntry(colon.name(), "sidetrack-" + box.name("EU_orders"))
        .isEqualTo(run.column("topicPrefix"));
    assertThat(plan.column("notes").get(colon.name()))
        .contains("is for connector " + spaced.name());
    awaitRows(spaced, database, "spaced", 10);
    awaitRows(colon, database, "colon", 10);
  }

  @Test
  void aPrefixAvoidsAnotherSinksPatternUnlessTheUserChoosesIt() {
    DeployedConnector sink = deploy("sink", "sink");
    deploy("archive", "archive", "topics", "", "topics.regex", box.name("sink.*"));
    box.topic("mine-retry-2", 1);

    assertThat(cli.run("wrap", sink.name()).expect(ExitCode.OK).err())
        .contains("sidetrack-" + sink.name(), "topics.regex of " + box.name("archive"));
    assertThat(cli.run("wrap", sink.name(), "--topic-prefix", sink.name()).err())
        .contains("Warning: topics.regex of " + box.name("archive"));
    assertThat(cli.run("wrap", sink.name(), "--topic-prefix", "st.").expect(ExitCode.OK).out())
        .contains("st." + sink.name() + "-*");
    assertThat(
            cli.run("wrap", sink.name(), "--topic-prefix", box.name("mine"))
                .expect(ExitCode.ATTENTION)
                .out())
        .contains("refused", box.name("mine-retry-2"), "Choose another --topic-prefix");
  }

  @Test
  void aPausedOrStoppedConnectorStaysSoAndDeliversNothing() {
    DeployedConnector paused = deploy("paused", "paused");
    DeployedConnector stopped = deploy("stopped", "stopped");
    paused.pause();
    stopped.stop();
    box.kafka().send(Order.goodRecords(topic, 1, 10));
    box.mostlyWaitFromHere();

    cli.apply("wrap", paused.name(), stopped.name()).expect(ExitCode.OK);

    assertThat(stateOf(paused)).isEqualTo("PAUSED");
    assertThat(stateOf(stopped)).isEqualTo("STOPPED");
    assertThat(database.count("paused") + database.count("stopped")).isZero();
    assertWrapped(paused);
    assertWrapped(stopped);
    paused.resume();
    awaitRows(paused, database, "paused", 10);
  }

  @Test
  void aConfigThatTheWorkerRefusesIsNeverPut() {
    DeployedConnector sink = deploy("sink", "sink");
    Map<String, String> before = configOf(sink);

    FleetCli.Run run =
        cli.apply("wrap", sink.name(), "--set", "value.converter=no.Such")
            .expect(ExitCode.ATTENTION);

    assertThat(run.column("detail").get(sink.name())).contains("delegate.value.converter");
    assertThat(configOf(sink)).isEqualTo(before);
    assertThat(stateOf(sink)).isEqualTo("RUNNING");
    assertThat(cli.run("wrap", sink.name(), "--apply").expect(ExitCode.BAD_INPUT).err())
        .contains("Add --yes");
    assertThat(cli.run("wrap", "nobody").expect(ExitCode.ERROR).err()).contains("named 'nobody'");
  }

  @Test
  void aSinkThatCannotStartIsRolledBackThoughNoRecordWaits() {
    DeployedConnector sink = deploy("sink", "sink");
    Map<String, String> before = configOf(sink);
    box.mostlyWaitFromHere();

    FleetCli.Run run =
        cli.apply("wrap", sink.name(), "--set", "connection.password=mistyped")
            .expect(ExitCode.ATTENTION);
    assertThat(run.column("result")).containsEntry(sink.name(), "rolled-back");
    assertThat(run.column("detail").get(sink.name())).contains("It held", "28P01");
    assertThat(configOf(sink)).isEqualTo(before);

    cli.apply("wrap", sink.name()).expect(ExitCode.OK);
    box.kafka().send(Order.goodRecords(topic, 1, 10));
    awaitRows(sink, database, "sink", 10);
  }

  @Test
  void aListedTopicThatDoesNotExistIsNamedAndIsNoCauseToRollBack() {
    String missing = box.name("misspelt");
    DeployedConnector sink =
        deploy(
            "sink",
            "sink",
            "topics",
            topic + "," + missing,
            "consumer.override.allow.auto.create.topics",
            "false");
    box.mostlyWaitFromHere();

    FleetCli.Run run = cli.apply("wrap", sink.name()).expect(ExitCode.OK);

    assertThat(run.column("detail").get(sink.name())).contains("does not exist: " + missing);
    box.kafka().send(Order.goodRecords(topic, 1, 10));
    awaitRows(sink, database, "sink", 10);
  }

  @Test
  void threeRollbacksInARowSpareTheOtherConnectors() {
    List<String> line = new ArrayList<>(List.of("wrap", "--set=table=missing"));
    line.addAll(
        List.of(
            "--set=sidetrack.rules=all",
            "--set=sidetrack.rules.all.when=true",
            "--set=sidetrack.rules.all.verdict=fail"));
    Map<String, DeployedConnector> sinks = new TreeMap<>();
    Stream.of("a", "b", "c", "d").forEach(name -> sinks.put(name, deploy(name, name)));
    sinks.values().forEach(sink -> line.add(sink.name()));
    box.mostlyWaitFromHere();
    AtomicLong sent = new AtomicLong();

    FleetCli.Run run;
    try (RestRelay relay = new RestRelay(cli.url())) {
      relay.after(
          "/config",
          () -> box.kafka().send(Order.goodRecords(topic, sent.get() + 1, sent.addAndGet(5))));
      run = cli.through(relay.url()).apply(line.toArray(String[]::new));
    }

    assertThat(run.column("result").values())
        .as(run.err())
        .containsExactly("rolled-back", "rolled-back", "rolled-back", "not-tried");
    sinks.forEach((table, sink) -> awaitRows(sink, database, table, sent.get()));
  }

  @Test
  void theWrongWorkersConvertersAreRolledBackWithTheirDeadLetters() {
    DeployedConnector sink = deploy("sink", "sink");
    Path wrong =
        Folders.write(
            Folders.scratch("other").resolve("worker.properties"),
            Map.of(
                "bootstrap.servers", box.broker().bootstrapServers(),
                "key.converter", "org.apache.kafka.connect.converters.LongConverter",
                "value.converter", "org.apache.kafka.connect.converters.LongConverter"));
    box.mostlyWaitFromHere();

    FleetCli.Run run;
    try (RestRelay relay = new RestRelay(cli.url())) {
      relay.after("/config", () -> box.kafka().send(Order.goodRecords(topic, 1, 200)));
      run = new FleetCli(relay.url(), wrong, cli.stateDir()).apply("wrap", sink.name());
    }

    assertThat(run.column("result")).as(run.err()).containsEntry(sink.name(), "rolled-back");
    assertThat(run.column("detail").get(sink.name())).contains("Check the converters");
    awaitRows(sink, database, "sink", 200);
  }

  @Test
  void aSinkThatStartsAtTheEndMissesNothingThatComesDuringTheStop() {
    DeployedConnector sink =
        deploy("sink", "sink", "consumer.override.auto.offset.reset", "latest");
    box.mostlyWaitFromHere();

    try (RestRelay relay = new RestRelay(cli.url())) {
      relay.after("/config", () -> box.kafka().send(Order.goodRecords(topic, 1, 10)));
      cli.through(relay.url()).apply("wrap", sink.name()).expect(ExitCode.OK);
    }

    awaitRows(sink, database, "sink", 10);
  }

  @Test
  void aPausedSinkThatStartsAtTheEndAndHasNoOffsetsIsRefused() {
    DeployedConnector sink =
        deploy("sink", "sink", "consumer.override.auto.offset.reset", "latest");
    sink.pause();

    assertThat(cli.apply("wrap", sink.name()).expect(ExitCode.ATTENTION).out())
        .contains("refused", "Resume it first");
  }

  @Test
  void aPauseDuringTheCheckIsNotUndone() throws Exception {
    DeployedConnector sink = deploy("sink", "sink");
    box.mostlyWaitFromHere();

    CompletableFuture<FleetCli.Run> run =
        CompletableFuture.supplyAsync(
            () -> cli.apply("wrap", sink.name(), "--set=connection.password=mistyped"),
            work -> new Thread(work).start());
    sink.awaitEvent(Event.Type.HOLD_BEGAN);
    sink.pause();

    assertThat(run.get().column("detail").get(sink.name())).contains("Someone has paused it");
    assertThat(stateOf(sink)).isEqualTo("PAUSED");
  }

  @Test
  void deadLettersOfAnEarlierWrapThatLieAheadMustBeForgottenFirst() {
    DeployedConnector sink = deploy("sink", "sink");
    Map<String, String> plain = configOf(sink);
    box.mostlyWaitFromHere();
    cli.apply("wrap", sink.name()).expect(ExitCode.OK);
    box.kafka().send(Order.bad(1).record(topic));
    sink.awaitNoLag(topic);
    sink.stop();
    sink.await().ignoreExceptions().until(() -> sink.call("DELETE", "/offsets", null) != null);
    sink.configure(plain);

    assertThat(cli.apply("wrap", sink.name()).expect(ExitCode.ATTENTION).out())
        .contains("left 1 dead letter", "sidetrack forget " + sink.name());
  }

  @Test
  void unwrapIsTheWayOutOfATopicThatNoLongerSuits() {
    DeployedConnector sink = box.deploy(box.wrap(ConnectorConfigs.debezium(database, topic)));
    Order.createTable(database, topic);
    box.kafka().send(Order.goodRecords(topic, 1, 10));
    sink.awaitNoLag(topic);
    box.kafka().alterTopic(sink.dlq(), "retention.ms", "60000");
    box.mostlyWaitFromHere();

    assertThat(cli.run("unwrap", sink.name()).expect(ExitCode.OK).out())
        .contains("could not be put back", "retention.ms");
    cli.apply("unwrap", sink.name()).expect(ExitCode.OK);

    assertThat(configOf(sink)).containsEntry("connector.class", ConnectorConfigs.DEBEZIUM_SINK);
    box.kafka().send(Order.goodRecords(topic, 11, 20));
    awaitRows(sink, database, topic, 20);
  }

  @Test
  void unwrapRewindsToTheOpenCasesAndRestoresTheSavedConfig() throws Exception {
    DeployedConnector sink = deploy("sink", "sink", "errors.log.enable", "true");
    Map<String, String> original = configOf(sink);
    database.execute(
        """
        CREATE TABLE customers (name text PRIMARY KEY);
        INSERT INTO customers SELECT 'c-' || n FROM generate_series(0, 999) n;
        ALTER TABLE sink ADD FOREIGN KEY (customer) REFERENCES customers""");
    box.mostlyWaitFromHere();
    cli.apply("wrap", sink.name(), "--set=sidetrack.retry.delays=1h").expect(ExitCode.OK);
    box.kafka().send(new Order(1, "late", 1).record(topic));
    box.kafka().send(Order.goodRecords(topic, 2, 50));
    sink.awaitNoLag(topic);

    FleetCli.Run early = cli.apply("unwrap", sink.name()).expect(ExitCode.ATTENTION);
    assertThat(early.column("result")).containsEntry(sink.name(), "rolled-back");
    assertThat(early.column("detail").get(sink.name())).contains("Task 0 failed");
    assertWrapped(sink);
    sink.awaitNoLag(topic);

    database.execute("INSERT INTO customers VALUES ('late')");
    assertThat(database.count("sink")).isEqualTo(49);
    FleetCli.Run run = cli.apply("unwrap", sink.name()).expect(ExitCode.OK);

    assertThat(run.err()).contains("Rewinds to the records still retrying");
    awaitRows(sink, database, "sink", 50);
    assertThat(configOf(sink)).isEqualTo(original);
    try (Stream<Path> files = Files.walk(cli.stateDir())) {
      assertThat(files.filter(file -> file.toString().endsWith(".json")))
          .hasSize(4)
          .allSatisfy(
              file ->
                  assertThat(Files.getPosixFilePermissions(file))
                      .isEqualTo(PosixFilePermissions.fromString("rw-------")));
    }
  }
}
