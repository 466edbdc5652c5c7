package io.sidetrack.connect.triage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.rig.Configs;
import io.sidetrack.connect.rig.Kafka;
import io.sidetrack.connect.transforms.Repairs;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;

/** A selection or a correction sees a letter's source position, and never its place in the DLQ. */
class PositionTest {
  private static final Map<String, String> ORIGIN =
      Map.of("topic", "orders", "partition", "2", "offset", "5");

  private final Codecs codecs =
      new Codecs(
          Map.of(
              "key.converter", Configs.STRING_CONVERTER,
              "value.converter", "io.sidetrack.connect.FallbackConverter",
              "value.converter.formats", "json"),
          Map.of());

  private static Item letter(Map<String, String> origin) {
    ConsumerRecord<byte[], byte[]> stored =
        new ConsumerRecord<>("dlq", 0, 77, null, Kafka.bytes("{}"));
    origin.forEach(
        (name, text) -> stored.headers().add("__connect.errors." + name, Kafka.bytes(text)));
    return Item.of(stored, "orders");
  }

  private Sieve sieve(String where) {
    return new Sieve(Filter.ALL.withWhere(Filter.compileCondition(where)), codecs);
  }

  private Wire setOffset(Item stored) {
    Repairs repairs = Repairs.parseAssignments("--set", List.of("at=offset"));
    return codecs
        .correct(stored.record(), decoded -> repairs.apply(stored.forCorrection(decoded)), null)
        .orElseThrow();
  }

  @Test
  void aLetterThatNamesItsOriginHasAPosition() {
    assertThat(sieve("partition == 2 && offset == 5").test(letter(ORIGIN))).isTrue();
    assertThat(setOffset(letter(ORIGIN)).value()).isEqualTo(Kafka.bytes("{\"at\":5}"));
  }

  @Test
  void anyOtherHasNone() {
    Sieve evaluator = sieve("offset >= 0");

    assertThat(evaluator.test(letter(Map.of()))).isFalse();
    assertThat(evaluator.describeErrors()).contains("partition and offset are not known");
    assertThatThrownBy(() -> setOffset(letter(Map.of())))
        .hasMessageContaining("partition and offset are not known");
  }
}
