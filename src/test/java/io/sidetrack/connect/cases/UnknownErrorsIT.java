package io.sidetrack.connect.cases;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * An error that no rule knows may be the record's fault or an outage. Whether the sink accepts
 * other records tells which.
 */
@OnRig
class UnknownErrorsIT {
  private WitnessSinkFixture witness;
  private String topic;
  private DeployedConnector sink;

  @BeforeEach
  void deploy(Sandbox box) {
    topic = box.topic("orders", 1);
    witness = new WitnessSinkFixture(box);
    Map<String, String> config = witness.config("100ms,200ms", topic);
    config.put("sidetrack.hold.backoff", "50ms");
    config.put("sidetrack.hold.backoff.max", "200ms");
    sink = box.deploy(config);
  }

  @Test
  void twentyBadRecordsInARowEndInTheDlqAndTheGoodOnesLand() {
    witness.refusals.refuse("bad%", RowRefusalTrigger.UNKNOWN);

    witness.send(topic, values("bad", 20));
    witness.send(topic, values("good", 30));

    assertThat(sink.awaitDeadLetters(20))
        .map(failedRecord -> KafkaTestClient.text(failedRecord.value()))
        .containsExactlyInAnyOrder(values("bad", 20));
    sink.awaitNoLag(topic);
    assertThat(witness.landed()).containsExactlyInAnyOrder(values("good", 30));
  }

  @Test
  void theRecordsBehindFiveThousandDoNotWaitForThem() {
    witness.refusals.refuse("bad%", RowRefusalTrigger.UNKNOWN);
    sink.pause();
    witness.send(topic, values("bad", 5_000));
    witness.send(topic, values("good", 10));
    sink.resume();

    witness.awaitLanded(sink, values("good", 10));
    sink.awaitNoLag(topic);
    assertThat(new CaseInspector(sink).retries(1))
        .as("the parked records")
        .filteredOn(
            failedRecord ->
                KafkaTestClient.header(failedRecord, "__sidetrack.attempts").equals("0"))
        .hasSize(5_000 - 10);
  }

  @Test
  void anOutageThatOutlastsTheChainDeadLettersNothing() {
    witness.send(topic, "before");
    witness.awaitLanded(sink, "before");
    witness.refusals.refuse("%", RowRefusalTrigger.UNKNOWN);

    witness.send(topic, values("good", 12));
    sink.await()
        .alias("the records before the hold have outlived the chain")
        .until(
            () ->
                new CaseInspector(sink)
                        .retries(2).stream()
                            .filter(
                                failedRecord ->
                                    KafkaTestClient.header(failedRecord, "__sidetrack.attempts")
                                        .equals("4"))
                            .count()
                    == 9);
    assertThat(sink.awaitEvent(Event.Type.HOLD_BEGAN).cause().code())
        .isEqualTo(RowRefusalTrigger.UNKNOWN);
    witness.refusals.acceptAll();

    witness.awaitLanded(sink, values("good", 12));
    new CaseInspector(sink).awaitNone();
    assertThat(sink.deadLetters()).isEmpty();
  }

  private static String[] values(String kind, int count) {
    return IntStream.range(0, count).mapToObj(i -> kind + i).toArray(String[]::new);
  }
}
