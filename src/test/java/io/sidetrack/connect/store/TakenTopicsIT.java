package io.sidetrack.connect.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.store.tools.TopicNames;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Topics that exist under the names that a connector would use, and may be someone else's. */
@OnRig
class TakenTopicsIT {
  private static final String PREFIX_KEY = "sidetrack.topic.prefix";
  private static final String DLQ_KEY = "sidetrack.dlq.topic";
  private static final String EVENTS_KEY = "sidetrack.events.topic";

  private Sandbox box;
  private PickyOrders orders;
  private KafkaTestClient kafka;
  private TopicLayout layout;
  private String dlq;
  private String events;

  @BeforeEach
  void setUp(Sandbox sandbox) {
    box = sandbox;
    orders = new PickyOrders(box);
    kafka = orders.kafka;
    layout = orders.layout;
    dlq = layout.dlqTopic();
    events = layout.eventsTopic();
  }

  @Test
  void connectsOwnDlqIsRefusedAndKeepsItsLettersAndSettings() {
    kafka.createTopic(dlq, 1, Map.of("retention.ms", "604800000"));
    assertRefused(
        DLQ_KEY,
        dlq,
        "is empty, but was not set up for Sidetrack, to judge by its max.message.bytes and retention.ms");

    fill(dlq, 3);
    assertRefused(DLQ_KEY, dlq, "holds records that Sidetrack did not write");
    orders.config.put(DLQ_KEY, dlq);
    assertThat(errors().get(DLQ_KEY)).contains("retention.ms=604800000").doesNotContain("--alter");
    assertThat(kafka.exists(layout.journalTopic())).isFalse();

    orders.config.put(DLQ_KEY, box.name("letters"));
    kafka.send(List.of(orders.bad("a"), orders.good("b")));
    orders.deploy().awaitNoLag(orders.topic);
    assertThat(kafka.count(box.name("letters"))).isEqualTo(1);
    assertThat(kafka.count(dlq)).isEqualTo(3);
    assertThat(cluster().topicConfig(dlq).orElseThrow().get("retention.ms").value())
        .isEqualTo("604800000");
  }

  @Test
  void aBusinessTopicIsRefusedAsTheEventsTopicOrTheJournal() {
    kafka.createTopic(events, 1, Map.of());
    assertRefused(EVENTS_KEY, events, "is empty, but was not set up for Sidetrack");

    fill(events, 100);
    assertRefused(EVENTS_KEY, events, "holds records that Sidetrack did not write");
    orders.config.put(EVENTS_KEY, events);
    assertThat(errors()).containsOnlyKeys(EVENTS_KEY);

    orders.config.remove(EVENTS_KEY);
    kafka.deleteTopic(events);
    kafka.createTopic(layout.journalTopic(), 1, Map.of("cleanup.policy", "compact"));
    assertRefused(PREFIX_KEY, layout.journalTopic(), "is empty, but was not set up for Sidetrack");
    fill(layout.journalTopic(), 1);
    assertRefused(PREFIX_KEY, layout.journalTopic(), "holds records, but is no Sidetrack journal");
  }

  @Test
  void aNameThatKafkaWouldConfuseWithAnothersIsRefused() {
    kafka.createTopic(dlq.replace('_', '.'), 1, Map.of());

    assertThat(errors()).containsOnlyKeys(DLQ_KEY);
    assertThat(errors().get(DLQ_KEY)).contains("collides", "Choose another name");
    assertThat(taken()).containsOnlyKeys(dlq);
  }

  @Test
  void topicsThatAppearAfterValidationAreNeverWrittenToAndTheHoldShows() {
    DeployedConnector sink = stopAndDeleteTopics();
    kafka.createTopic(dlq, 1, Map.of());
    kafka.createTopic(events, 1, Map.of());
    fill(dlq, 1);
    kafka.send(List.of(orders.bad("a"), orders.good("b")));

    sink.resume();
    awaitStatus(sink, dlq + " holds records that Sidetrack did not write", events + " is empty");
    assertThat(kafka.exists(layout.retryTopic(1))).isFalse();
    assertThat(errors()).as("though the journal names them").containsOnlyKeys(DLQ_KEY, EVENTS_KEY);
    assertThat(taken()).containsOnlyKeys(dlq, events);
    assertThat(kafka.count(events)).isZero();

    kafka.deleteTopic(events);
    assertThat(sink.awaitEvent(Event.Type.HOLD_BEGAN).detail()).contains(DLQ_KEY);

    orders.config.put(DLQ_KEY, box.name("letters"));
    orders.deploy().awaitNoLag(orders.topic);
    assertThat(orders.hasDelivered(orders.good("b"))).isTrue();
    assertThat(kafka.count(dlq)).isEqualTo(1);
    sink.await().until(() -> !status().contains("did not write"));
  }

  @Test
  void purgeLeavesARetryTopicThatTheConnectorHasRefused() {
    DeployedConnector sink = stopAndDeleteTopics();
    String retry = layout.retryTopic(2);
    kafka.createTopic(retry, 1, Map.of());
    fill(retry, 1);
    sink.resume();
    awaitStatus(sink, retry + " holds records that Sidetrack did not write");

    assertThat(orders.cli.run("purge", orders.name, "--archived", "--dry-run", "--json").ok().out())
        .doesNotContain(retry);
  }

  @Test
  void topicsThatWereCreatedBeforehandOrNamedAreAccepted() {
    createOwnTopics();
    assertThat(errors()).isEmpty();
    assertThat(taken()).isEmpty();

    kafka.deleteTopic(events);
    kafka.createTopic(events, 1, Map.of());
    assertThat(errors()).as("an events topic with the broker's defaults").isEmpty();
    sendEvent("another");
    assertThat(taken()).as("an events topic that is shared").isEmpty();

    fill(dlq, 2);
    fill(events, 1);
    assertThat(errors()).containsOnlyKeys(DLQ_KEY, EVENTS_KEY);
    orders.config.putAll(Map.of(DLQ_KEY, dlq, EVENTS_KEY, events));
    kafka.send(orders.bad("a"));
    orders.deploy().awaitDeadLetters(3);
  }

  @Test
  void aConnectorThatHasRunKeepsItsSharedTopics() {
    createOwnTopics();
    describeAsTheFirstReleaseDid();
    fill(dlq, 50);
    fill(layout.retryTopic(1), 1);
    fill(events, 2);
    kafka.send(orders.bad("a"));

    assertThat(taken()).isEmpty();
    DeployedConnector sink = orders.deploy();

    sink.awaitDeadLetters(51);
    sink.await().until(() -> kafka.count(events) == 3);
  }

  @Test
  void aConnectorThatHasWrittenEventsToABusinessTopicGoesOnWithAnother() {
    writeEventsToABusinessTopicAsTheFirstReleaseDid();
    kafka.send(List.of(orders.bad("a"), orders.good("b")));

    DeployedConnector sink = orders.deploy();
    orders.cli.awaitCases(sink, 1, 0);
    orders.mend();
    orders.cli.run("replay", orders.name, "--all", "--yes").ok();

    assertThat(kafka.count(events)).isEqualTo(6);
    assertThat(kafka.read(layout.spareEventsTopic()))
        .map(record -> Event.read(record.value()).type())
        .contains(Event.Type.DEAD_LETTER, Event.Type.CLOSED);
    assertThat(sink.log())
        .containsPattern("ERROR .* Topic " + events + " holds records that Sidetrack did not write")
        .contains(EVENTS_KEY + "=" + layout.spareEventsTopic());
  }

  @Test
  void itAlsoGoesOnIfTheOtherTopicIsTakenToo() {
    writeEventsToABusinessTopicAsTheFirstReleaseDid();
    kafka.createTopic(layout.spareEventsTopic(), 1, Map.of());
    fill(layout.spareEventsTopic(), 1);
    kafka.send(List.of(orders.bad("a"), orders.good("b")));

    DeployedConnector sink = orders.deploy();
    sink.awaitNoLag(orders.topic);

    assertThat(List.of(events, layout.spareEventsTopic(), dlq))
        .map(kafka::count)
        .containsExactly(6L, 1L, 1L);
    assertThat(sink.log()).contains("They go only to this log", "type=dead-letter");
  }

  @Test
  void validationPassesWithAWarningIfKafkaDoesNotAnswer() throws Exception {
    box.mostlyWaitFromHere();
    try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getByName(Ports.HOST))) {
      orders.config.put(
          "sidetrack.kafka.bootstrap.servers", Ports.HOST + ":" + silent.getLocalPort());

      assertThat(errors()).isEmpty();
    }
    assertThat(SharedServers.worker().connector(orders.name).log())
        .contains("The topics and ACLs of connector " + orders.name + " were not all checked");
  }

  private void assertRefused(String key, String topic, String cause) {
    Map<String, String> errors = errors();
    assertThat(errors).containsOnlyKeys(key);
    assertThat(errors.get(key)).contains(topic + " " + cause, key).doesNotContain("--alter");
    assertThat(taken()).containsOnlyKeys(topic);
  }

  private Map<String, String> errors() {
    Map<String, String> named = new HashMap<>(orders.config);
    named.put("name", orders.name);
    return SharedServers.worker().api().validate(named);
  }

  private Map<String, String> taken() {
    return TopicNames.findTaken(cluster(), orders.name, layout, List.of(orders.topic));
  }

  private ClusterClient cluster() {
    return box.own(ClusterClient.connect(box.broker().clientSettings(), box.name("tool")));
  }

  /** Leaves a connector that has passed validation, and has none of its topics. */
  private DeployedConnector stopAndDeleteTopics() {
    DeployedConnector sink = orders.deploy();
    orders.cli.awaitCases(sink, 0, 0);
    sink.stop();
    layout.newTopics(List.of(), 0, 0).forEach(topic -> kafka.deleteTopic(topic.name()));
    return sink;
  }

  private void createOwnTopics() {
    layout
        .newTopics(List.of(), TopicLayout.DEFAULT_MAX_MESSAGE_BYTES, 2048)
        .forEach(topic -> kafka.createTopic(topic.name(), 1, topic.configs()));
  }

  private void writeEventsToABusinessTopicAsTheFirstReleaseDid() {
    createOwnTopics();
    describeAsTheFirstReleaseDid();
    kafka.deleteTopic(events);
    kafka.createTopic(events, 1, Map.of());
    fill(events, 5);
    sendEvent(orders.name);
  }

  private void describeAsTheFirstReleaseDid() {
    send(
        layout.journalTopic(),
        JournalSerde.write(
            new ConnectorDescription(
                orders.name,
                "connect-" + orders.name,
                List.of(orders.topic),
                null,
                1,
                layout.retryTopicNames(),
                dlq,
                events,
                "key",
                Map.of())));
  }

  private void sendEvent(String connector) {
    send(events, Event.builder(Event.Type.FLOOD, 1, connector, 0).build().toRecordBytes());
  }

  private void send(String topic, RecordBytes bytes) {
    kafka.send(new ProducerRecord<>(topic, 0, bytes.key(), bytes.value(), bytes.headers()));
  }

  private void fill(String topic, int count) {
    kafka.send(
        IntStream.range(0, count)
            .mapToObj(
                i -> KafkaTestClient.record(topic, "k" + i, "{\"version\":2,\"paid\":" + i + "}"))
            .toList());
  }

  private String status() {
    return orders.cli.run("status", orders.name, "--json").out();
  }

  private void awaitStatus(DeployedConnector sink, String... phrases) {
    sink.await().untilAsserted(() -> assertThat(status()).contains(phrases));
  }
}
