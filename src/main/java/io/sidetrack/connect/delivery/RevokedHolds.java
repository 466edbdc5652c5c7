package io.sidetrack.connect.delivery;

import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.journal.Hold;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The holds of the partitions that were last revoked. If such a partition is assigned to this task
 * again at once, its hold keeps its start time. The journal is not enough for that, because a hold
 * cannot be written there while Kafka is down.
 */
final class RevokedHolds {
  /**
   * How long the holds are remembered. A partition that is assigned again later than this has had
   * another owner, who may have ended its hold.
   */
  private static final long MEMORY_MS = 60_000;

  private final DeliveryContext context;
  private final StatusPublisher status;
  private final Map<TopicPartition, Hold> holds = new HashMap<>();
  private long revokedAt;

  RevokedHolds(DeliveryContext context, StatusPublisher status) {
    this.context = context;
    this.status = status;
  }

  void remember(List<? extends PartitionState<?>> revoked) {
    revokedAt = context.now();
    holds.clear();
    for (PartitionState<?> partition : revoked) {
      holds.compute(partition.source(), (source, none) -> status.holdOf(partition));
    }
  }

  /** Gives newly assigned partitions their holds back, and forgets the others. */
  void restore(List<? extends PartitionState<?>> assigned) {
    if (context.now() - revokedAt <= MEMORY_MS) {
      for (PartitionState<?> partition : assigned) {
        partition.holdStatus().inheritFromFormerOwner(holds.get(partition.source()));
      }
    }
    holds.clear();
  }
}
