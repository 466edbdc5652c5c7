package io.sidetrack.connect.conformance;

import static io.sidetrack.connect.rig.KafkaTestClient.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.conformance.SentRecords.Sent;
import io.sidetrack.connect.rig.KafkaTestClient;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** The faults that only a broken Sidetrack could have. FaultySinksIT shows the others. */
class JudgeTest {
  @Test
  void anExactDeadLetterOfABadRecordIsNoFault() {
    assertThat(faults(false, letter("key", "value", "header", "5"))).isEmpty();
  }

  @Test
  void aDeadLetterOfAGoodRecordIsAFault() {
    assertThat(faults(true, letter("key", "value", "header", "5")))
        .containsExactly("Good records in the DLQ: 1, such as orders-0@3 (id 1, version 1).");
  }

  @Test
  void aChangeToAnyPartOfADeadLetterIsAFault() {
    assertThat(
            List.of(
                letter("other", "value", "header", "5"),
                letter("key", "other", "header", "5"),
                letter("key", "value", "other", "5"),
                letter("key", "value", "header", "6")))
        .allSatisfy(
            letter ->
                assertThat(faults(false, letter))
                    .containsExactly(
                        "Dead letters that differ from their record: 1, such as orders-0@3."));
  }

  private static List<String> faults(boolean good, ConsumerRecord<byte[], byte[]> letter) {
    ProducerRecord<byte[], byte[]> record = KafkaTestClient.record("orders", "key", "value");
    record.headers().add("trace", bytes("header"));
    Sent sent = new Sent("orders-0@3", 1, 1, good, record, 5);
    return Judge.faults(Map.of(sent.address(), sent), Map.of(), Map.of(), List.of(letter));
  }

  private static ConsumerRecord<byte[], byte[]> letter(
      String key, String value, String header, String timestamp) {
    ConsumerRecord<byte[], byte[]> letter =
        new ConsumerRecord<>("dlq", 0, 0, bytes(key), bytes(value));
    letter
        .headers()
        .add("trace", bytes(header))
        .add("__connect.errors.topic", bytes("orders"))
        .add("__connect.errors.partition", bytes("0"))
        .add("__connect.errors.offset", bytes("3"))
        .add("__sidetrack.timestamp", bytes(timestamp));
    return letter;
  }
}
