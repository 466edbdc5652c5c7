package io.sidetrack.connect.store.task;

import io.sidetrack.connect.delivery.port.StateStore.Commit;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads the offsets of the connector's group. In buffered mode the sink may commit them in a
 * transaction, so the reader waits for any such transaction to end. It is thread-safe.
 */
final class GroupOffsetReader {
  private final ClusterAdmin cluster;
  private final StoreSettings settings;

  /** Kafka reveals a partition's first, undecided commit only if it is asked for by name. */
  private final Set<TopicPartition> partitionsInUse = ConcurrentHashMap.newKeySet();

  GroupOffsetReader(ClusterAdmin cluster, StoreSettings settings) {
    this.cluster = cluster;
    this.settings = settings;
  }

  void add(TopicPartition source) {
    partitionsInUse.add(source);
  }

  void remove(TopicPartition source) {
    partitionsInUse.remove(source);
  }

  Map<TopicPartition, Commit> read() {
    Map<TopicPartition, OffsetAndMetadata> offsets = cluster.committedOffsets(settings.group());
    Set<TopicPartition> partitions = new HashSet<>(partitionsInUse);
    partitions.addAll(offsets.keySet());
    if (settings.layout().hasReplayTopic() && !partitions.isEmpty()) {
      offsets = cluster.stableCommittedOffsets(settings.group(), partitions);
    }
    Map<TopicPartition, Commit> commits = new HashMap<>();
    offsets.forEach(
        (source, commit) -> commits.put(source, new Commit(commit.offset(), commit.metadata())));
    return commits;
  }
}
