package io.sidetrack.connect.triage.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A search finds text however a page or a terminal has laid it out. */
class TextSearchTest {
  private final RecordCodecs codecs =
      new RecordCodecs(
          Map.of(
              "key.converter", ConnectorConfigs.STRING_CONVERTER,
              "value.converter", "io.sidetrack.connect.FallbackConverter",
              "value.converter.formats", "json"),
          Map.of());

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\"customer\": \"cust-17\"",
        "\"customer\":\"CUST-17\"",
        "\"tags\" : [\r\n  1,\n  2 ]",
        "two\u00a0words",
        "two wo…",
        "two wo ...",
        "hop=first",
        "hop=second",
        "key\\u202e",
        "orders-0@20",
        "@2"
      })
  void finds(String text) {
    assertThat(matches(text)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"orders-0@2", "twowords", "\"customer\": \"cust-1\"", "…", "..."})
  void doesNotFind(String text) {
    assertThat(matches(text)).isFalse();
  }

  private boolean matches(String text) {
    String value = "{\"customer\":\"cust-17\",\"tags\":[1,2],\"note\":\"two  words\"}";
    ConsumerRecord<byte[], byte[]> letter =
        new ConsumerRecord<>(
            "dlq", 0, 7, KafkaTestClient.bytes("key\u202e"), KafkaTestClient.bytes(value));
    letter
        .headers()
        .add("hop", KafkaTestClient.bytes("first"))
        .add("hop", KafkaTestClient.bytes("second"))
        .add("__connect.errors.topic", KafkaTestClient.bytes("orders"))
        .add("__connect.errors.partition", KafkaTestClient.bytes("0"))
        .add("__connect.errors.offset", KafkaTestClient.bytes("20"));
    return new FilterEvaluator(RecordFilter.ALL.withText(text), codecs)
        .test(StoredRecord.of(letter, null));
  }
}
