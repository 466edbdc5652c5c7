package io.sidetrack.connect.util;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.nio.ByteBuffer;
import java.util.Random;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;

/** Checks each helper against the internal Kafka class whose results Sidetrack has stored. */
class KafkaEquivalentsTest {
  @Test
  void murmur2GivesKafkasValues() {
    Random random = new Random(1);
    for (int i = 0; i < 10_000; i++) {
      int[] codePoints = random.ints(i % 40, 0, i % 2 == 0 ? 0x80 : 0x20000).toArray();
      String text = new String(codePoints, 0, codePoints.length);
      int kafkas = Utils.murmur2(text.getBytes(UTF_8));

      assertThat(Murmur2.hash(text)).isEqualTo(kafkas);
      assertThat(Murmur2.nonNegativeHash(text)).isEqualTo(Utils.toPositive(kafkas));
    }
  }

  @Test
  void aBufferIsCopiedFromItsPositionAndKeepsIt() {
    ByteBuffer buffer = ByteBuffer.wrap(new byte[] {1, 2, 3, 4, 5}).slice(1, 3).position(1);

    assertThat(ByteBuffers.toArray(buffer)).containsExactly(3, 4).isEqualTo(Utils.toArray(buffer));
    assertThat(buffer.position()).isEqualTo(1);
  }

  @Test
  void aCopyOfReadOnlyHeadersCanBeChanged() {
    RecordHeaders original = new RecordHeaders();
    original.add("a", null);
    original.setReadOnly();

    Headers copy = KafkaHeaders.copyOf(original).add(KafkaHeaders.header("b", new byte[] {1}));

    assertThat(copy)
        .containsExactly(new RecordHeader("a", null), new RecordHeader("b", new byte[] {1}));
    assertThat(original).hasSize(1);
  }

  @Test
  void anErrorFromCloseDoesNotEscape() {
    AutoCloseable broken =
        () -> {
          throw new NoClassDefFoundError("a driver");
        };

    assertThatCode(() -> Cleanup.closeQuietly(broken, "a plugin")).doesNotThrowAnyException();
  }
}
