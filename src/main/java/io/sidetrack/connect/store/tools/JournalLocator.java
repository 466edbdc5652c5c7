package io.sidetrack.connect.store.tools;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.kafka.DescriptionFinder;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the journals on a cluster, and reads the connector description that each one stores. */
public final class JournalLocator {
  private static final Logger log = LoggerFactory.getLogger(JournalLocator.class);

  private JournalLocator() {}

  /**
   * Returns the description of every connector on the cluster, by journal topic. It leaves out a
   * journal that the client may not read, and another application's topic that is only named like a
   * journal.
   */
  public static SortedMap<String, ConnectorDescription> listConnectorDescriptions(
      ClusterClient cluster) {
    SortedMap<String, ConnectorDescription> journals = new TreeMap<>();
    try (RangeReader rangeReader = cluster.openRangeReader()) {
      for (String topic : cluster.listTopics()) {
        try {
          if (topic.endsWith(TopicLayout.JOURNAL_SUFFIX)) {
            readConnectorDescription(cluster, rangeReader, topic)
                .ifPresent(found -> journals.put(topic, found));
          }
        } catch (ClusterException e) {
          if (!e.isForbidden()) {
            throw e;
          }
          log.debug("Leaving out journal {}, because the client may not read it", topic);
        }
      }
    }
    return journals;
  }

  /**
   * Returns the newest description in a topic, or empty if the topic is missing, empty or not a
   * journal.
   *
   * @throws io.sidetrack.connect.letter.NewerFormatException if the description has a newer format
   *     version
   */
  public static Optional<ConnectorDescription> readConnectorDescription(
      ClusterClient cluster, String journal) {
    try (RangeReader rangeReader = cluster.openRangeReader()) {
      return readConnectorDescription(cluster, rangeReader, journal);
    }
  }

  private static Optional<ConnectorDescription> readConnectorDescription(
      ClusterClient cluster, RangeReader rangeReader, String journal) {
    TopicPartition descriptionPartition = new TopicPartition(journal, 0);
    return Optional.ofNullable(
        DescriptionFinder.findNewestBefore(
                rangeReader,
                descriptionPartition,
                cluster
                    .lastStableOffsets(List.of(descriptionPartition))
                    .getOrDefault(descriptionPartition, 0L))
            .description());
  }
}
