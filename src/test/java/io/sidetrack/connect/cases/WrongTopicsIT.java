package io.sidetrack.connect.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.RecordBytes;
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
    DeployedConnector owner = box.deploy(config);
    owner.awaitNoLag(topic);
    long entries = box.kafka().count(layout.journalTopic());
    config.put("sidetrack.topic.prefix", owner.name());

    DeployedConnector intruder = SharedServers.worker().deploy(box.name("copy"), config);
    box.<AutoCloseable>own(intruder::delete);

    assertThat(awaitFailure(intruder))
        .contains("belongs to connector " + owner.name(), "sidetrack.topic.prefix");
    assertThat(box.kafka().count(layout.journalTopic())).isEqualTo(entries);
    assertThat(witness.landed()).containsExactly("first");
  }

  @Test
  void misconfiguredTopicsAreNamedAndDeliveryGoesOnOnceTheyAreFixed() {
    box.kafka()
        .createTopic(
            layout.dlqTopic(),
            1,
            Map.of(
                "cleanup.policy", "compact", "retention.ms", "-1", "max.message.bytes", "2000000"));
    box.kafka().createTopic(layout.retryTopic(1), 1, Map.of("max.message.bytes", "2000000"));

    DeployedConnector sink = box.deploy(config);

    sink.await()
        .untilAsserted(
            () ->
                assertThat(sink.log())
                    .contains(
                        layout.dlqTopic() + " is compacted",
                        layout.retryTopic(1) + " has retention.ms=604800000",
                        "--alter --topic "
                            + layout.dlqTopic()
                            + " --add-config cleanup.policy=delete"));
    assertThat(witness.landed()).isEmpty();
    box.kafka().alterTopic(layout.dlqTopic(), "cleanup.policy", "delete");
    box.kafka().alterTopic(layout.retryTopic(1), "retention.ms", "-1");
    witness.awaitLanded(sink, "first");
  }

  private static String awaitFailure(DeployedConnector sink) {
    JsonNode status =
        Wait.patiently()
            .until(sink::status, seen -> seen.at("/tasks/0/state").asText().equals("FAILED"));
    return status.at("/tasks/0/trace").asText();
  }
}
