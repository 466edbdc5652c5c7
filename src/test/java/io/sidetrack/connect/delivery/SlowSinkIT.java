package io.sidetrack.connect.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.testplugins.PickySinkConnector;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

@OnRig
class SlowSinkIT {
  private static final int POLL_INTERVAL_MS = 10_000;
  private static final int PUT_MS = 1000;

  @Test
  void isolationThatOutlastsThePollIntervalCausesNoRebalance(Sandbox box) {
    String topic = box.topic("orders", 1);
    List<ProducerRecord<byte[], byte[]>> records =
        IntStream.range(0, 64).mapToObj(i -> KafkaTestClient.record(topic, "k" + i, "v")).toList();
    PickySink.bad(records.get(21));
    PickySink.bad(records.get(42));
    box.kafka().send(records);
    PickySink picky = new PickySink();
    Map<String, String> plain = picky.config(topic);
    plain.put("delay.ms", Integer.toString(PUT_MS));
    plain.put("consumer.override.max.poll.interval.ms", Integer.toString(POLL_INTERVAL_MS));

    DeployedConnector sink = box.deploy(box.wrap(plain));
    sink.awaitNoLag(topic);

    List<ConsumerRecord<byte[], byte[]>> sent = box.kafka().read(topic);
    DeadLetterChecks.assertAreCopies(sink.deadLetters(), PickySink.refused(sent));
    assertThat(picky.lines()).isEqualTo(PickySink.linesFor(sent));
    String log = sink.log();
    assertThat(log.lines().filter(line -> line.contains(PickySinkConnector.BATCH_LOGGED)))
        .hasSizeGreaterThan(POLL_INTERVAL_MS / PUT_MS);
    assertThat(log)
        .containsOnlyOnce("Successfully synced group")
        .doesNotContain("poll timeout has expired");
  }
}
