package io.sidetrack.connect.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the person on call sees when Sidetrack's topics are not as it needs them. */
@OnRig
class WrongTopicsIT {
  private Sandbox box;
  private WitnessSinkFixture witness;
  private String topic;
  private Map<String, String> config;
  private TopicLayout layout;

  @BeforeEach
  void setUp(Sandbox sandbox) {
    box = sandbox;
    topic = box.topic("orders", 1);
    witness = new WitnessSinkFixture(box);
    config = witness.config("1s", topic);
    layout = TopicLayout.of(box.name("sink"), 1);
    witness.send(topic, "first");
  }

  @Test
  void aJournalEntryOfANewerVersionStopsTheTask() {
    DeployedConnector sink = box.deploy(config);
    sink.awaitNoLag(topic);

    new CaseInspector(sink)
        .write(
            layout.journalTopic(),
            new RecordBytes(
                KafkaTestClient.bytes("novelty/" + topic + "/0"),
                KafkaTestClient.bytes("{}"),
                List.of(new RecordHeader(HeaderNames.VERSION, KafkaTestClient.bytes("2")))));

    assertThat(awaitFailure(sink))
        .contains("journal entry of format version 2", "Upgrade Sidetrack");
    witness.send(topic, "second");
    sink.restartTask(0);
    assertThat(awaitFailure(sink)).contains("format version 2");
    assertThat(witness.landed()).containsExactly("first");
    assertThat(sink.lag(topic)).isEqualTo(1);
  }

  @Test
  void anotherConnectorsJournalIsRefused() {
    String idle = box.topic("idle", 1);
    Map<String, String> copy = witness.config("1s", idle);
    copy.put("sidetrack.topic.prefix", layout.prefix());
    DeployedConnector intruder = box.deploy("copy", copy);
    intruder.await().until(() -> box.kafka().count(layout.journalTopic()) > 0);
    intruder.stop();
    box.kafka().deleteTopic(layout.journalTopic());
    DeployedConnector owner = box.deploy(config);
    owner.awaitNoLag(topic);
    owner.stop();
    long entries = box.kafka().count(layout.journalTopic());

    copy.put("name", intruder.name());
    assertThat(SharedServers.worker().api().validate(copy).get("sidetrack.topic.prefix"))
        .contains("is the journal of connector " + owner.name(), "another sidetrack.topic.prefix");

    witness.send(idle, "second");
    intruder.call("PUT", "/resume", null);
    assertThat(awaitFailure(intruder))
        .contains("belongs to connector " + owner.name(), "sidetrack.topic.prefix");
    assertThat(box.kafka().count(layout.journalTopic())).isEqualTo(entries);
    assertThat(witness.landed()).containsExactly("first");
  }

  @Test
  void misconfiguredTopicsAreNamedAndDeliveryGoesOnOnceTheyAreFixed() {
    DeployedConnector sink = box.deploy(config);
    sink.awaitNoLag(topic);
    sink.stop();
    box.kafka().alterTopic(layout.dlqTopic(), "cleanup.policy", "compact");
    box.kafka().alterTopic(layout.retryTopic(1), "retention.ms", "604800000");
    witness.send(topic, "second");
    String[] faults = {
      layout.dlqTopic() + " is compacted",
      layout.retryTopic(1) + " has retention.ms=604800000",
      "--alter --topic " + layout.dlqTopic() + " --add-config cleanup.policy=delete"
    };

    config.put("name", sink.name());
    Map<String, String> errors = SharedServers.worker().api().validate(config);
    assertThat(errors).containsOnlyKeys("sidetrack.kafka.bootstrap.servers");
    assertThat(errors.get("sidetrack.kafka.bootstrap.servers")).contains(faults);

    sink.resume();
    sink.await().untilAsserted(() -> assertThat(sink.log()).contains(faults));
    assertThat(sink.awaitEvent(Event.Type.HOLD_BEGAN).detail()).contains(faults[2]);
    sink.await().until(() -> status(sink).contains(faults[0]));
    assertThat(witness.landed()).containsExactly("first");
    box.kafka().alterTopic(layout.dlqTopic(), "cleanup.policy", "delete");
    box.kafka().alterTopic(layout.retryTopic(1), "retention.ms", "-1");
    witness.awaitLanded(sink, "second");
  }

  private String status(DeployedConnector sink) {
    return new Cli(box.broker().bootstrapServers()).run("status", sink.name(), "--json").out();
  }

  private static String awaitFailure(DeployedConnector sink) {
    JsonNode status =
        Wait.patiently()
            .until(sink::status, seen -> seen.at("/tasks/0/state").asText().equals("FAILED"));
    return status.at("/tasks/0/trace").asText();
  }
}
