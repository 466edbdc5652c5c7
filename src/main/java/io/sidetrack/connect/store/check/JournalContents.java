package io.sidetrack.connect.store.check;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.DescriptionFinder;
import io.sidetrack.connect.store.kafka.RangeReader;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What the topic that has the name of a connector's journal holds.
 *
 * @param end the offset up to which the partition that stores the description was searched
 */
public record JournalContents(DescriptionFinder.Finding found, long end) {
  /** A topic that does not exist counts as empty. */
  static JournalContents read(ClusterAdmin cluster, String journal) {
    TopicPartition partition = new TopicPartition(journal, 0);
    long end = cluster.lastStableOffsets(List.of(partition)).getOrDefault(partition, 0L);
    if (end == 0) {
      return new JournalContents(new DescriptionFinder.Finding(null, false, false), 0);
    }
    try (RangeReader reader = new RangeReader(cluster, cluster.clients())) {
      return new JournalContents(DescriptionFinder.findNewestBefore(reader, partition, end), end);
    }
  }

  /** The newest description, which may be another connector's. */
  public @Nullable ConnectorDescription description() {
    return found.description();
  }
}
