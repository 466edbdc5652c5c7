package io.sidetrack.connect.cases;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.cli.Main;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.task.KafkaStateStore;
import io.sidetrack.connect.store.task.StoreSettings;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.admin.PurgePlanner;
import io.sidetrack.connect.triage.query.WrappedConnector;
import io.sidetrack.connect.workers.WorkerJmx;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclBinding;
import org.junit.jupiter.api.Test;

/** One installation from docs/production.md, step by step. */
@OnRig
class SecurityIT {
  private static final String NAME = "orders-sink";
  private static final String TOPIC = "orders";
  private static final TopicLayout LAYOUT = TopicLayout.of(NAME, 3);
  private static final String CLUSTER_KEY = "sidetrack.kafka.bootstrap.servers";
  private static final String[] EVERY_TOPIC_IS_NAMED = {
    "Describe, DescribeConfigs on topic orders;",
    "Read, Write, DescribeConfigs on topic orders-sink-dlq",
    "--operation Write --topic orders-sink-events"
  };

  private SecuredCluster cluster;
  private KafkaTestClient kafka;
  private WitnessSinkFixture witness;
  private Map<String, String> config;
  private List<AclBinding> connectorsAcls;
  private DeployedConnector sink;

  @Test
  void theManualsAclsAreEnoughAndAMissingOneIsNamed(Sandbox box) throws Exception {
    cluster = box.own(new SecuredCluster());
    kafka = cluster.broker.kafka();
    kafka.createTopic(TOPIC, 1, Map.of());
    cluster.follow("production.md", "Create the topics beforehand");
    Worker.Builder builder = Worker.on(cluster.broker).version("4.4.0");
    cluster.settings("config.providers").forEach(builder::set);
    Worker worker = box.own(builder.start());
    witness = new WitnessSinkFixture(box);
    config = witness.config("10ms,10ms,10ms", TOPIC);
    config.putAll(cluster.settings("sidetrack.kafka."));
    config.put("sidetrack.hold.backoff.max", "1s");
    config.put("name", NAME);
    assertThat(worker.api().validate(config).get(CLUSTER_KEY))
        .contains(EVERY_TOPIC_IS_NAMED)
        .contains("Describe on group connect-orders-sink");
    cluster.follow("production.md", "For the connector");
    assertThat(worker.api().validate(config)).isEmpty();
    sink = deployWithNoAcls(worker);

    withNoAclsEveryTopicIsNamed();
    theHoldIsWrittenOnceTheJournalAndTheEventsTopicCanBe();
    theListedAclsTakeARecordThroughEveryTopic();
    assertThat(worker.api().validate(config)).as("with events that it may not read").isEmpty();
    aRevokedAclHoldsTheTask();
    theCliNeedsWhatIsListed();
    thePasswordShowsNowhere();
    sink.stop();
    noListedAclCanBeLeftOut();
    withCreateTheConnectorMakesItsTopics();
    forgetNeedsWhatIsListedAndLeavesAFleetThatPasses();
    aNewConnectorRefusesAnEventsTopicWhoseRecordsItMayNotRead();
    worker.connector("refunds-sink").delete();
    new SharedClientsSteps(cluster, worker, box.own(new WorkerJmx(worker)), witness).run();
  }

  /** The ACLs go after the connector has passed validation, and before it has ever had a task. */
  private DeployedConnector deployWithNoAcls(Worker worker) {
    worker
        .api()
        .call(
            "POST",
            "/connectors",
            Map.of("name", NAME, "config", config, "initial_state", "STOPPED"));
    connectorsAcls = cluster.acls();
    connectorsAcls.forEach(cluster::revoke);
    DeployedConnector created = worker.connector(NAME);
    created.resume();
    return created;
  }

  private void withNoAclsEveryTopicIsNamed() {
    witness.refusals.refuse("orphan", RowRefusalTrigger.RETRIABLE);
    kafka.send(WitnessSinkFixture.records(TOPIC, "good", "orphan"));

    awaitLog(EVERY_TOPIC_IS_NAMED);
    assertThat(witness.landed()).isEmpty();
  }

  private void theHoldIsWrittenOnceTheJournalAndTheEventsTopicCanBe() {
    connectorsAcls.stream()
        .filter(acl -> acl.pattern().name().matches(".*-(journal|events)"))
        .forEach(cluster::grant);

    assertThat(sink.awaitEvent(Event.Type.HOLD_BEGAN).detail()).contains("Grant the missing ACLs");
    sink.await()
        .untilAsserted(
            () ->
                assertThat(kafka.read(LAYOUT.journalTopic()))
                    .map(record -> KafkaTestClient.text(record.key()))
                    .contains("hold/orders/0"));
    assertThat(witness.landed()).isEmpty();
  }

  private void theListedAclsTakeARecordThroughEveryTopic() {
    connectorsAcls.forEach(cluster::grant);

    new CaseInspector(sink).await(DEAD);
    sink.awaitNoLag(TOPIC);
    assertThat(witness.landed()).containsExactly("good");
    assertThat(LAYOUT.retryTopicNames()).map(kafka::count).containsOnly(1L);
    assertThat(cluster.acls())
        .map(SecurityIT::describe)
        .as("what sidetrack wrap prints")
        .containsExactlyInAnyOrderElementsOf(
            RequiredAcl.ofConnector(LAYOUT, List.of(TOPIC), sink.group()).stream()
                .flatMap(
                    acl ->
                        acl.operations().stream()
                            .map(one -> new RequiredAcl(acl.type(), acl.name(), List.of(one))))
                .map(RequiredAcl::toString)
                .toList());
  }

  private void aRevokedAclHoldsTheTask() {
    String aclText = "Write on topic orders-sink-dlq";
    AclBinding acl =
        cluster.acls().stream()
            .filter(each -> describe(each).equals(aclText))
            .findFirst()
            .orElseThrow();
    cluster.revoke(acl);
    witness.refusals.refuse("bad", RowRefusalTrigger.PERMANENT);
    kafka.send(WitnessSinkFixture.records(TOPIC, "bad"));

    awaitLog("lacks " + aclText);
    assertThat(sink.lag(TOPIC)).isEqualTo(1);

    cluster.grant(acl);
    sink.awaitNoLag(TOPIC);
    new CaseInspector(sink).await(DEAD, DEAD);
  }

  private void theCliNeedsWhatIsListed() {
    cluster.follow("production.md", "To look at cases");
    assertThat(cli(0, "status")).contains("23514");
    assertThat(cli(0, "show", "orders-0@2")).contains("bad");
    assertThat(cli(3, "replay", "--all", "--yes"))
        .contains("lacks Write on topic orders-sink-retry-1");

    cluster.follow("production.md", "To replay, discard, release or skip");
    witness.refusals.acceptAll();
    cli(0, "replay", "orders-0@1", "--yes");
    cli(0, "discard", "orders-0@2", "--yes");
    assertThat(witness.landed()).containsExactly("good", "orphan");

    assertThatThrownBy(this::purgeInTwoDays)
        .hasMessageContaining("lacks Delete on topic orders-sink-");
    cluster.follow("production.md", "To purge");
    purgeInTwoDays();
    assertThat(sink.deadLetters()).isEmpty();
  }

  /** Runs a command as the person on call, and returns all that it prints. */
  private String cli(int exitCode, String command, String... options) {
    Path settings = Folders.write(Folders.scratch("cli").resolve("client.properties"), oncall());
    List<String> arguments =
        new ArrayList<>(List.of(command, NAME, "--command-config", settings.toString()));
    arguments.addAll(List.of(options));
    StringWriter printed = new StringWriter();
    PrintWriter out = new PrintWriter(printed, true);
    int exited = Main.run(out, out, arguments.toArray(String[]::new));
    assertThat(exited).as(printed.toString()).isEqualTo(exitCode);
    return printed.toString();
  }

  /**
   * Purges as if two days had passed, because the command keeps dead letters that are less than a
   * day old.
   */
  private void purgeInTwoDays() {
    try (ClusterClient tools = ClusterClient.connect(oncall(), "purge")) {
      Instant then = Instant.now().plus(Duration.ofDays(2));
      PurgePlanner.deleteRecords(
          tools, PurgePlanner.plan(tools, WrappedConnector.find(tools, NAME), then), true);
    }
  }

  private Map<String, String> oncall() {
    Map<String, String> client = cluster.settings("security.protocol");
    client.put("bootstrap.servers", cluster.address());
    return client;
  }

  private void thePasswordShowsNowhere() {
    StringBuilder seen = new StringBuilder(sink.worker().process().log());
    Stream.of("", "/config", "/tasks", "/status")
        .forEach(path -> seen.append(sink.call("GET", path, null)));
    for (String topic : Unchecked.get(kafka.admin().listTopics().names()::get)) {
      for (ConsumerRecord<byte[], byte[]> record : kafka.read(topic)) {
        seen.append(KafkaTestClient.text(record.value()));
        record.headers().forEach(header -> seen.append(KafkaTestClient.text(header.value())));
      }
    }
    assertThat(seen.indexOf(SecuredCluster.PASSWORD)).isNegative();
  }

  private void noListedAclCanBeLeftOut() {
    for (AclBinding acl : cluster.acls()) {
      if (acl.entry().principal().equals("User:sidetrack")
          && !acl.pattern().name().matches(".*retry-[23]")) {
        cluster.revoke(acl);
        assertThatThrownBy(this::startAStore)
            .hasMessageContainingAll(
                "lacks ", describe(acl).split(" ")[0], " " + acl.pattern().name() + ".");
        cluster.grant(acl);
      }
    }
  }

  private void withCreateTheConnectorMakesItsTopics() {
    Unchecked.get(kafka.admin().deleteTopics(List.of(LAYOUT.retryTopic(3))).all()::get);
    Wait.patiently().until(() -> !kafka.exists(LAYOUT.retryTopic(3)));
    assertThat(sink.worker().api().validate(config).get(CLUSTER_KEY))
        .contains("lacks Create on topic orders-sink-retry-3.", "sidetrack wrap --setup");
    sink.resume();
    awaitLog("lacks Create on topic orders-sink-retry-3", "Or make the topic yourself");

    cluster.follow("production.md", "To let the connector create its topics");

    witness.refusals.refuse("orphan", RowRefusalTrigger.RETRIABLE);
    kafka.send(WitnessSinkFixture.records(TOPIC, "orphan"));
    new CaseInspector(sink).await(DEAD);
    assertThat(kafka.count(LAYOUT.retryTopic(3))).isEqualTo(1);
  }

  private void forgetNeedsWhatIsListedAndLeavesAFleetThatPasses() {
    kafka.createTopic("refunds", 1, Map.of());
    Map<String, String> neighbour = witness.config("1s", "refunds");
    neighbour.put(CLUSTER_KEY, cluster.broker.bootstrapServers());
    Cli administrator = new Cli(cluster.broker.bootstrapServers());
    administrator.awaitCases(sink.worker().deploy("refunds-sink", neighbour), 0, 0);
    sink.delete();
    Wait.patiently().untilAsserted(() -> assertThat(cli(0, "status")).contains("not running"));
    assertThat(administrator.run("status", "--check").exit()).isEqualTo(1);
    assertThat(cli(3, "forget", "--yes", "--no-export"))
        .contains("lacks DescribeConfigs on topic orders-sink-retry-1");

    cluster.follow("production.md", "To forget a connector");
    AclBinding delete =
        cluster.acls().stream()
            .filter(acl -> describe(acl).equals("Delete on topic orders-sink-"))
            .findFirst()
            .orElseThrow();
    cluster.revoke(delete);
    assertThat(cli(3, "forget", "--yes", "--no-export"))
        .contains("lacks Delete on topic orders-sink-events; Delete on topic orders-sink-journal.");
    assertThat(kafka.exists(LAYOUT.dlqTopic())).isTrue();

    cluster.grant(delete);
    assertThat(cli(0, "forget", "--yes", "--no-export")).contains("deleted 6 topics");
    administrator.run("status", "--check").ok();
  }

  private void aNewConnectorRefusesAnEventsTopicWhoseRecordsItMayNotRead() {
    kafka.createTopic(LAYOUT.eventsTopic(), 1, Map.of());
    kafka.send(KafkaTestClient.record(LAYOUT.eventsTopic(), "invoice", "paid"));

    assertThat(sink.worker().api().validate(config))
        .containsOnlyKeys("sidetrack.events.topic")
        .extractingByKey("sidetrack.events.topic")
        .asString()
        .contains("holds records that the client may not read");
  }

  /** Does what a task does first, under the connector's principal. */
  private void startAStore() throws Exception {
    Map<String, String> client = oncall();
    client.put("sasl.jaas.config", cluster.settings("jaas").get("jaas"));
    try (KafkaStateStore store =
        new KafkaStateStore(
            new StoreSettings(
                NAME,
                0,
                sink.group(),
                List.of(TOPIC),
                null,
                "key",
                Map.of(),
                client,
                LAYOUT,
                FailedRecordSerde.DEFAULT_HEADER_BYTES))) {
      store.committedOffsets().get();
      store.provisionTopics(new TopicPartition(TOPIC, 0)).get();
    }
  }

  private void awaitLog(String... phrases) {
    sink.await().untilAsserted(() -> assertThat(sink.log()).contains(phrases));
  }

  private static String describe(AclBinding acl) {
    return new RequiredAcl(
            acl.pattern().resourceType(), acl.pattern().name(), List.of(acl.entry().operation()))
        .toString();
  }
}
