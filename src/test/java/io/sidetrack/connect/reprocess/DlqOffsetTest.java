package io.sidetrack.connect.reprocess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Collections;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class DlqOffsetTest {
  private static final Map<String, ?> KEY =
      DlqOffset.sourcePartitionOf(new TopicPartition("dlq", 2));

  @Test
  void theKeysFieldsAreInTheOrderThatStoredOffsetsHave() {
    assertThat(KEY).hasToString("{kafka_partition=2, kafka_topic=dlq}");
  }

  @Test
  void readsASingleRunAsItIsStored() {
    Map<String, Long> stored = Map.of("kafka_offset", 3L, "run_end", 9L, "run_started", 100L);
    assertThat(DlqOffset.fromSourceOffset(stored))
        .isEqualTo(new DlqOffset(3, new DlqOffset.Run(9, 100)));
    assertThat(DlqOffset.fromSourceOffset(stored).toSourceOffset()).isEqualTo(stored);
  }

  @Test
  void refusesWhatTheTaskWouldNotFindButLetsItBeDeleted() {
    Map<String, ?> quoted = Map.of("kafka_topic", "dlq", "kafka_partition", "2");
    assertThatThrownBy(() -> DlqOffset.validate(Map.of(quoted, Map.of("kafka_offset", 1))))
        .hasMessageContaining("kafka_partition must be a whole number");
    assertThatThrownBy(() -> DlqOffset.validate(Map.of(KEY, Map.of("offset", 1))))
        .hasMessageContaining("An offset is {\"kafka_offset\": NUMBER}");
    DlqOffset.validate(Collections.singletonMap(quoted, null));
  }
}
