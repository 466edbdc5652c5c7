package io.sidetrack.connect.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.NeedsFewConnectors;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.testplugins.PickySinkConnector;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code sidetrack forget}, on connectors that have run on a real worker. */
@OnRig
@NeedsFewConnectors
class ForgetIT {
  private final Path export = Folders.scratch("forget").resolve("cases.jsonl");
  private Sandbox box;
  private PickyOrders orders;
  private KafkaTestClient kafka;
  private TopicLayout layout;
  private String connectUrl;

  @BeforeEach
  void setUp(Sandbox sandbox) {
    box = sandbox;
    orders = new PickyOrders(box);
    kafka = orders.kafka;
    layout = orders.layout;
    connectUrl = "--connect-url=" + SharedServers.worker().api().url();
  }

  @Test
  void aConnectorIsForgottenOnlyOnceItIsDeleted() throws IOException {
    DeployedConnector sink = deployWithADeadCase();
    Cli.Run fromKafkaAlone = forget("--yes");
    assertRefused(fromKafkaAlone, "still wrapped");
    assertThat(fromKafkaAlone.err()).contains("add --connect-url");
    sink.stop();
    Cli.Run withConnect = forget("--yes", connectUrl);
    assertRefused(withConnect, "is stopped, and is still wrapped");
    assertThat(withConnect.err()).doesNotContain("--connect-url");
    delete(sink);
    assertThat(orders.cli.run("status", orders.name, "--check").exit()).isEqualTo(1);

    Cli.Run preview = forget("--dry-run").ok();
    assertThat(preview.out()).contains(orders.id(0) + " (dead)", "Would delete 5 topics.");
    assertThat(preview.err()).contains("cannot tell a deleted connector from one that is stopped");
    assertThat(forget().err()).contains("Export 1 record to", "Add --yes");
    assertThat(remainingTopics()).hasSize(5);

    Cli.Run run = forget("--yes", "--export=" + export, connectUrl).ok();

    assertThat(run.out()).contains(orders.id(0), "Forgot " + orders.name);
    assertThat(Files.readAllLines(export)).singleElement().asString().contains(orders.id(0), "bad");
    assertThat(remainingTopics()).isEmpty();
    assertThat(kafka.count(orders.topic)).isEqualTo(2);
    assertThat(kafka.committed(sink.group())).containsValue(2L);
  }

  @Test
  void anUnwrappedConnectorKeepsRunningAndKeepsTheDlqThatItUses() throws IOException {
    DeployedConnector sink = deployWithADeadCase();
    Map<String, String> plain =
        ConnectorConfigs.sink(PickySinkConnector.class.getName(), orders.topic);
    plain.put("file", orders.config.get("delegate.file"));
    for (String part : List.of("key", "value", "header")) {
      plain.put(part + ".converter", ConnectorConfigs.BYTES_CONVERTER);
    }
    plain.put("errors.deadletterqueue.topic.name", sink.dlq());
    sink.stop();
    sink.configure(plain);
    sink.resume();
    Path exported = Path.of(layout.journalTopic() + ".jsonl");
    box.<AutoCloseable>own(() -> Files.deleteIfExists(exported));

    JsonNode result = JsonTrees.read(forget("--yes", "--json", connectUrl).ok().out());

    assertThat(result.at("/openCases/0/id").asText()).isEqualTo(orders.id(0));
    assertThat(result.get("export").asText()).isEqualTo(exported.toString());
    assertThat(Files.readString(exported)).contains(orders.id(0));
    assertThat(keptFor(result))
        .containsOnly(Map.entry(sink.dlq(), "is used by connector " + orders.name));
    assertThat(remainingTopics()).containsExactly(sink.dlq());
    kafka.send(orders.good("c"));
    sink.awaitNoLag(orders.topic);
  }

  @Test
  void topicsThatOthersUseOrHaveWrittenToAreKept() {
    DeployedConnector sink = deployWithADeadCase();
    Map<String, String> neighbour = new HashMap<>(orders.config);
    neighbour.put("topics", box.topic("refunds", 1));
    neighbour.put("sidetrack.events.topic", layout.eventsTopic());
    orders.cli.awaitCases(box.deploy("neighbour", neighbour), 0, 0);
    // One foreign letter lies where no sample of the first and last records would find it.
    kafka.send(IntStream.range(0, 30).mapToObj(i -> orders.bad("before" + i)).toList());
    sink.awaitDeadLetters(31);
    kafka.send(KafkaTestClient.record(sink.dlq(), "foreign", "letter"));
    kafka.send(IntStream.range(0, 30).mapToObj(i -> orders.bad("after" + i)).toList());
    sink.awaitNoLag(orders.topic);
    delete(sink);
    kafka.deleteTopic(layout.retryTopic(2));
    kafka.createTopic(layout.retryTopic(2), 1, Map.of());
    kafka.send(KafkaTestClient.record(layout.journalTopic(), "stray", "record"));

    JsonNode result = JsonTrees.read(forget("--yes", "--no-export", "--json").ok().out());

    assertThat(keptFor(result))
        .containsOnly(
            Map.entry(sink.dlq(), "holds records that Sidetrack did not write"),
            Map.entry(layout.eventsTopic(), "is used by connector " + box.name("neighbour")),
            Map.entry(layout.retryTopic(2), "is empty, but was not set up for Sidetrack"));
    assertThat(remainingTopics()).containsExactlyInAnyOrderElementsOf(keptFor(result).keySet());
    assertThat(result.get("openCases")).hasSize(61);
    assertThat(result.get("export").isNull()).isTrue();
  }

  @Test
  void archivedLettersAreExportedAndAnInterruptedRunCanBeRepeated() throws IOException {
    orders.config.put("sidetrack.cases.limit", "2");
    orders.config.put("sidetrack.topic.retention", "30d");
    kafka.send(IntStream.range(0, 4).mapToObj(i -> orders.bad("k" + i)).toList());
    DeployedConnector sink = orders.deploy();
    sink.awaitNoLag(orders.topic);
    delete(sink);
    Files.writeString(export, "earlier");
    assertThat(forget("--yes", "--export=" + export).exit()).isEqualTo(ExitCode.BAD_INPUT);
    Files.delete(export);
    // With no terminal, the command ends at its last question, after the export.
    Cli.Run unconfirmed = forget("--export=" + export);
    assertThat(unconfirmed.err()).contains("Add --yes");
    assertThat(unconfirmed.out()).contains("archived dead letter");
    List<String> lines = Files.readAllLines(export);
    assertThat(lines).hasSize(4);

    kafka.deleteTopic(sink.dlq());
    forget("--yes", "--export=" + export).ok();

    assertThat(remainingTopics()).isEmpty();
    assertThat(Files.readAllLines(export)).isEqualTo(lines);
  }

  private DeployedConnector deployWithADeadCase() {
    kafka.send(List.of(orders.bad("a"), orders.good("b")));
    DeployedConnector sink = orders.deploy();
    sink.awaitNoLag(orders.topic);
    box.mostlyWaitFromHere();
    return sink;
  }

  private void delete(DeployedConnector sink) {
    sink.delete();
    try (ClusterClient cluster = ClusterClient.connect(box.broker().clientSettings(), "test")) {
      Wait.patiently().until(() -> !cluster.groupHasMembers(sink.group()));
    }
  }

  private Cli.Run forget(String... options) {
    List<String> line = new ArrayList<>(List.of("forget", orders.name));
    line.addAll(List.of(options));
    return orders.cli.run(line.toArray());
  }

  private void assertRefused(Cli.Run run, String why) {
    assertThat(run.exit()).isEqualTo(ExitCode.ERROR);
    assertThat(run.err()).contains(why);
    assertThat(remainingTopics()).hasSize(5);
  }

  private List<String> remainingTopics() {
    return layout.newTopics(List.of(), 0, 0).stream()
        .map(NewTopic::name)
        .filter(kafka::exists)
        .toList();
  }

  private static Map<String, String> keptFor(JsonNode result) {
    Map<String, String> reasons = new HashMap<>();
    for (JsonNode topic : result.get("topics")) {
      if (topic.get("action").asText().equals("keep")) {
        reasons.put(topic.get("topic").asText(), topic.get("keptFor").asText());
      }
    }
    return reasons;
  }
}
