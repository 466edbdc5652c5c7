package io.sidetrack.connect.store.tools;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.store.kafka.ClusterException;
import io.sidetrack.connect.store.kafka.DescriptionFinder;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthorizationException;

/** Finds journals, and what they say about their connectors. */
public final class JournalLocator {

  private JournalLocator() {}

  /**
   * The descriptions on a cluster, by journal topic. A journal that the client may not read is left
   * out, and so is a stranger's topic with a name like ours.
   */
  public static SortedMap<String, ConnectorDescription> listDescriptions(ClusterClient cluster) {
    SortedMap<String, ConnectorDescription> journals = new TreeMap<>();
    try (RangeReader rangeReader = cluster.openRangeReader()) {
      for (String topic : cluster.listTopics()) {
        try {
          if (topic.endsWith(TopicLayout.JOURNAL_SUFFIX)) {
            readDescription(cluster, rangeReader, topic)
                .ifPresent(found -> journals.put(topic, found));
          }
        } catch (ClusterException e) {
          if (!(e.getCause() instanceof AuthorizationException)) {
            throw e;
          }
        }
      }
    }
    return journals;
  }

  /**
   * The newest description in a topic; nothing if the topic is missing, empty or no journal.
   *
   * @throws io.sidetrack.connect.letter.FormatException if it is damaged, or of a newer version
   */
  public static Optional<ConnectorDescription> readDescription(
      ClusterClient cluster, String journal) {
    try (RangeReader rangeReader = cluster.openRangeReader()) {
      return readDescription(cluster, rangeReader, journal);
    }
  }

  private static Optional<ConnectorDescription> readDescription(
      ClusterClient cluster, RangeReader rangeReader, String journal) {
    TopicPartition descriptionPartition = new TopicPartition(journal, 0);
    return DescriptionFinder.findNewestBefore(
        rangeReader,
        descriptionPartition,
        cluster
            .latestOffsets(List.of(descriptionPartition))
            .getOrDefault(descriptionPartition, 0L));
  }
}
