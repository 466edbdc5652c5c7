package io.sidetrack.connect.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** Where Connect's own DLQ loses a record: Kafka refuses the letter. */
@OnRig
class DlqWritesIT {
  private static final int BROKER_LIMIT = 1_048_588;
  private static final Duration SEVERAL_COMMITS = Duration.ofSeconds(3);

  private final PickySink picky = new PickySink();

  @Test
  void theOffsetWaitsForADlqThatRefusesWrites(Sandbox box) {
    KafkaTestClient kafka = box.kafka();
    String topic = box.topic("orders", 1);
    kafka.send(KafkaTestClient.record(topic, "a", "before"));
    DeployedConnector sink = box.deploy(box.wrap(picky.config(topic)));
    sink.awaitNoLag(topic);

    kafka.alterTopic(sink.dlq(), "max.message.bytes", "100");
    kafka.send(
        List.of(
            PickySink.bad(KafkaTestClient.record(topic, "b", "bad")),
            KafkaTestClient.record(topic, "c", "after")));
    sink.awaitEvent(Event.Type.HOLD_BEGAN);

    sink.await().during(SEVERAL_COMMITS).until(() -> sink.lag(topic), lag -> lag == 2);
    assertThat(sink.log()).contains("Could not write to topic " + sink.dlq(), "max.message.bytes");
    assertThat(sink.deadLetters()).isEmpty();

    kafka.alterTopic(sink.dlq(), "max.message.bytes", Integer.toString(2 * BROKER_LIMIT));
    sink.awaitNoLag(topic);

    List<ConsumerRecord<byte[], byte[]>> sent = kafka.read(topic);
    DeadLetterChecks.assertAreCopies(sink.deadLetters(), PickySink.refused(sent));
    assertThat(picky.lines()).isEqualTo(PickySink.linesFor(sent));
  }

  @Test
  void aBadRecordJustUnderTheBrokersLimitGetsThere(Sandbox box) {
    String topic = box.topic("orders", 1);
    byte[] incompressible = new byte[BROKER_LIMIT - 100];
    new Random(1).nextBytes(incompressible);
    box.kafka().send(PickySink.bad(new ProducerRecord<>(topic, incompressible)));

    DeployedConnector sink = box.deploy(box.wrap(picky.config(topic)));
    sink.awaitNoLag(topic);

    DeadLetterChecks.assertAreCopies(sink.deadLetters(), box.kafka().read(topic));
  }
}
