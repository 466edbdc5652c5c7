package io.sidetrack.connect.delivery.partition;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class SinkBufferTest {
  @Test
  void countsOnlyRecordsWhenATransactionMarkerFollowsEach() {
    TopicPartition orders = new TopicPartition("orders", 0);
    SinkBuffer buffer = new SinkBuffer();
    for (long offset = 0; offset < 60_000; offset += 2) {
      buffer.add(orders, offset, offset + 1);
    }

    assertThat(buffer.removeBelow(orders, 59_999)).isEqualTo(30_000);
    assertThat(buffer.isEmpty()).isTrue();
  }
}
