package io.sidetrack.connect.store.tools;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.kafka.DescriptionFinder;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the journals on a cluster, and reads the connector description that each one stores. */
public final class JournalLocator {
  private static final Logger log = LoggerFactory.getLogger(JournalLocator.class);

  private JournalLocator() {}

  /**
   * Returns the description of every connector on the cluster, by journal topic. It leaves out a
   * journal that the client may not read, one that is deleted meanwhile, and another application's
   * topic that is only named like a journal.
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

  /**
   * Reads from a journal that may be deleted at any moment, as by {@code sidetrack forget}. Kafka's
   * clients take a deleted topic for one that is not ready yet, so such a read ends in a timeout.
   * Only the topic's id tells that from an outage.
   *
   * @param read runs again if it fails and the journal has been created anew
   * @return empty if the journal does not exist, or no longer does
   */
  public static <T> Optional<T> readUnlessDeleted(
      ClusterClient cluster, String journal, Supplier<T> read) {
    Map<String, String> id = cluster.topicIds(List.of(journal));
    while (!id.isEmpty()) {
      try {
        return Optional.of(read.get());
      } catch (RuntimeException e) {
        Map<String, String> idNow = cluster.topicIds(List.of(journal));
        if (idNow.equals(id)) {
          throw e;
        }
        log.debug("Ignoring a failed read of {}, because it was deleted meanwhile", journal);
        id = idNow;
      }
    }
    return Optional.empty();
  }

  private static Optional<ConnectorDescription> readConnectorDescription(
      ClusterClient cluster, RangeReader rangeReader, String journal) {
    return readUnlessDeleted(cluster, journal, () -> findDescription(cluster, rangeReader, journal))
        .map(DescriptionFinder.Finding::description);
  }

  private static DescriptionFinder.Finding findDescription(
      ClusterClient cluster, RangeReader rangeReader, String journal) {
    TopicPartition descriptionPartition = new TopicPartition(journal, 0);
    return DescriptionFinder.findNewestBefore(
        rangeReader,
        descriptionPartition,
        cluster
            .lastStableOffsets(List.of(descriptionPartition))
            .getOrDefault(descriptionPartition, 0L));
  }
}
