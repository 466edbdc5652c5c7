package io.sidetrack.connect.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.console.ConsoleProcess;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.rig.ChildProcess;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Records in the journal that Sidetrack did not write, or cannot read. */
@OnRig
class StrayJournalRecordsIT {
  private Sandbox box;
  private PickyOrders orders;
  private String journal;

  @BeforeEach
  void setUp(Sandbox sandbox) {
    box = sandbox;
    orders = new PickyOrders(box);
    journal = orders.layout.journalTopic();
    orders.kafka.send(orders.bad("a"));
  }

  private DeployedConnector deployWithADeadCase() {
    DeployedConnector sink = orders.deploy();
    orders.cli.awaitCases(sink, 1, 0);
    sink.awaitNoLag(orders.topic);
    return sink;
  }

  private ProducerRecord<byte[], byte[]> stray(String key, String value) {
    return KafkaTestClient.record(journal, key, value);
  }

  private ProducerRecord<byte[], byte[]> withOurHeaders(String key, String value) {
    ProducerRecord<byte[], byte[]> record = stray(key, value);
    record.headers().add(HeaderNames.VERSION, KafkaTestClient.bytes("1"));
    record.headers().add(HeaderNames.STAMP, KafkaTestClient.bytes("999999"));
    return record;
  }

  private String key(String kind, String suffix) {
    return kind + "/" + orders.topic + "/0" + suffix;
  }

  private JsonNode status() {
    return JsonTrees.read(orders.cli.run("status", orders.name, "--json").ok().out());
  }

  private void assertDelivers(DeployedConnector sink, String key) {
    orders.kafka.send(orders.good(key));
    sink.awaitNoLag(orders.topic);
    assertThat(orders.hasDelivered(orders.good(key))).isTrue();
  }

  /** Whether compaction would keep a record of Sidetrack's own, with a value, for this key. */
  private boolean survivesCompaction(String key) {
    RecordBytes last =
        orders.kafka.read(journal).stream()
            .filter(record -> key.equals(KafkaTestClient.text(record.key())))
            .map(RecordBytes::of)
            .reduce((earlier, later) -> later)
            .orElseThrow();
    return last.value() != null
        && last.lastHeaderText(HeaderNames.VERSION) != null
        && !"999999".equals(last.lastHeaderText(HeaderNames.STAMP));
  }

  @Test
  void theTaskAndEveryToolSkipStrayRecordsAndSaySo() {
    DeployedConnector sink = deployWithADeadCase();
    long first = orders.kafka.send(stray("hello", "world")).offset();
    orders.kafka.send(
        List.of(
            stray("hello", null),
            new ProducerRecord<>(journal, PickyOrders.noise(40), PickyOrders.noise(400)),
            stray("{\"id\":1}", "{\"version\":7}"),
            withOurHeaders("novelty/a/0", "{}"),
            withOurHeaders(key("hold", ""), "{\"not\":\"ours\"}")));
    // Kafka takes a null key only while a topic is not compacted.
    orders.kafka.alterTopic(journal, "cleanup.policy", "delete");
    Wait.patiently()
        .ignoreExceptions()
        .until(() -> orders.kafka.send(stray(null, "no key")) != null);
    orders.kafka.alterTopic(journal, "cleanup.policy", "compact");
    String logged = "Skipping the journal record at " + journal + "-0@" + first;
    String warning = "The journal of " + orders.name + " has 7 unreadable records";

    assertDelivers(sink, "while running");
    sink.await().untilAsserted(() -> assertThat(sink.log()).contains(logged));
    orders.mend();
    assertDelivers(sink, "after a restart");

    assertThat(status().get("unreadableJournalRecords").asInt()).isEqualTo(7);
    assertThat(orders.cli.run("status", orders.name, "--check", "--max-dead=1").ok().err())
        .contains(warning, journal + "-0@" + first);
    assertThat(orders.cli.run("purge", orders.name, "--yes").ok().err()).contains(warning);
    assertThat(orders.cli.run("list", orders.name).ok().out()).contains(orders.id(0));
    try (ConsoleProcess console =
        new ConsoleProcess(
            box.broker(), "", String.join(" ", ChildProcess.LIGHTWEIGHT_JVM_FLAGS))) {
      assertThat(console.get("/connectors/" + orders.name + "/cases").ok().toString())
          .contains(orders.id(0));
      assertThat(console.get("/connectors/" + orders.name).ok().toString()).contains(warning);
    }
    DeployedConnector reprocessor = orders.reprocess();
    reprocessor.await().until(() -> orders.hasDelivered(orders.bad("a")));
    assertThat(reprocessor.log()).contains(logged);
  }

  @Test
  void whatAStrayRecordWouldReplaceIsWrittenAgain() {
    DeployedConnector sink = deployWithADeadCase();
    List<String> keys =
        List.of(key("case", "/0"), key("checkpoint", ""), key("fence", ""), "description");

    keys.forEach(key -> orders.kafka.send(stray(key, null)));
    sink.await().until(() -> keys.stream().allMatch(this::survivesCompaction));

    sink.stop();
    keys.forEach(
        key ->
            orders.kafka.send(
                key.startsWith("fence") || key.equals("description")
                    ? stray(key, "junk")
                    : withOurHeaders(key, "{}")));
    orders.kafka.send(IntStream.range(0, 3000).mapToObj(i -> stray("flood" + i, "x")).toList());
    assertThat(status().get("dead").asInt()).isEqualTo(1);
    sink.resume();
    sink.await().until(() -> keys.stream().allMatch(this::survivesCompaction));

    assertDelivers(sink, "b");
    assertThat(status().get("lostCases")).isEmpty();
    assertThat(status().at("/causes/0/dead").asInt()).isEqualTo(1);
    assertThat(status().at("/causes/0/overtaken").asInt()).isZero();
  }

  @Test
  void aCaseWhoseOnlyEntryIsDamagedIsReportedAndCanBeReplayed() {
    DeployedConnector sink = deployWithADeadCase();
    sink.stop();
    // This is what compaction leaves of a journal whose case and description were overwritten.
    List<ProducerRecord<byte[], byte[]>> compacted = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> record : orders.kafka.read(journal)) {
      boolean damaged =
          Set.of(key("case", "/0"), "description").contains(KafkaTestClient.text(record.key()));
      byte[] value = damaged ? KafkaTestClient.bytes("{\"offs") : record.value();
      compacted.add(new ProducerRecord<>(journal, 0, record.key(), value, record.headers()));
    }
    orders.kafka.deleteTopic(journal);
    orders.kafka.createTopic(journal, 1, orders.layout.newJournalTopic().configs());
    orders.kafka.send(compacted, Map.of());
    sink.resume();

    assertDelivers(sink, "b");
    assertThat(sink.log()).contains("which has the key of the case of " + orders.id(0));
    Cli.Run check = orders.cli.run("status", orders.name, "--check");
    assertThat(check.exit()).isEqualTo(1);
    assertThat(check.err()).contains("may have lost the case of " + orders.id(0));

    orders.mend();
    orders
        .cli
        .run("replay", orders.name, "--topic", sink.dlq(), orders.id(0), "--allow-stale", "--yes")
        .ok();
    assertThat(orders.hasDelivered(orders.bad("a"))).isTrue();
    orders.kafka.send(stray(key("case", "/0"), null));
    orders.cli.run("status", orders.name, "--check").ok();
  }

  @Test
  void aStrayRecordInAJournalThatWasCreatedBeforehandIsSkipped() {
    orders.kafka.createTopic(journal, 1, orders.layout.newJournalTopic().configs());
    orders.kafka.send(stray("hello", "world"));

    deployWithADeadCase();

    assertThat(status().get("unreadableJournalRecords").asInt()).isEqualTo(1);
  }
}
