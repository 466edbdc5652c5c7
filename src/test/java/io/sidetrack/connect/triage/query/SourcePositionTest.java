package io.sidetrack.connect.triage.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.transforms.RepairRules;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;

/**
 * A filter or a correction sees a dead letter's source position, and never its position in the DLQ.
 */
class SourcePositionTest {
  private static final Map<String, String> ORIGIN =
      Map.of("topic", "orders", "partition", "2", "offset", "5");

  private final RecordCodecs codecs =
      new RecordCodecs(
          Map.of(
              "key.converter", ConnectorConfigs.STRING_CONVERTER,
              "value.converter", "io.sidetrack.connect.FallbackConverter",
              "value.converter.formats", "json"),
          Map.of());

  private static StoredRecord deadLetter(Map<String, String> origin) {
    ConsumerRecord<byte[], byte[]> stored =
        new ConsumerRecord<>("dlq", 0, 77, null, KafkaTestClient.bytes("{}"));
    origin.forEach(
        (name, text) ->
            stored.headers().add("__connect.errors." + name, KafkaTestClient.bytes(text)));
    return StoredRecord.of(stored, "orders");
  }

  private FilterEvaluator evaluatorOf(String where) {
    return new FilterEvaluator(
        RecordFilter.ALL.withWhere(RecordFilter.compileCondition(where)), codecs);
  }

  private RecordBytes setOffset(StoredRecord stored) {
    RepairRules repairs = RepairRules.parseAssignments("--set", List.of("at=offset"));
    return codecs
        .correct(
            stored.record(),
            decoded -> repairs.apply(stored.withoutPositionIfUnknown(decoded)),
            null)
        .orElseThrow();
  }

  @Test
  void aDeadLetterThatNamesItsOriginHasAPosition() {
    assertThat(evaluatorOf("partition == 2 && offset == 5").test(deadLetter(ORIGIN))).isTrue();
    assertThat(setOffset(deadLetter(ORIGIN)).value())
        .isEqualTo(KafkaTestClient.bytes("{\"at\":5}"));
  }

  @Test
  void anyOtherHasNone() {
    FilterEvaluator evaluator = evaluatorOf("offset >= 0");

    assertThat(evaluator.test(deadLetter(Map.of()))).isFalse();
    assertThat(evaluator.describeErrors()).contains("partition and offset are not known");
    assertThatThrownBy(() -> setOffset(deadLetter(Map.of())))
        .hasMessageContaining("partition and offset are not known");
  }
}
