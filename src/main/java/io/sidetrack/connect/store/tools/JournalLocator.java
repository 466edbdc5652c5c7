package io.sidetrack.connect.store.tools;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.store.kafka.ClusterException;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthorizationException;
import org.jspecify.annotations.Nullable;

/** Finds journals, and what they say about their connectors. */
public final class JournalLocator {
  private static final int FIRST_STRETCH = 2000;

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
    TopicPartition first = new TopicPartition(journal, 0);
    return findNewestBefore(
        rangeReader, first, cluster.latestOffsets(List.of(first)).getOrDefault(first, 0L));
  }

  /** Looks back from the end in growing stretches, and gives up in one that has nothing of ours. */
  public static Optional<ConnectorDescription> findNewestBefore(
      RangeReader rangeReader, TopicPartition journal, long end) {
    for (long to = end, stretch = FIRST_STRETCH; to > 0; to -= stretch, stretch *= 4) {
      Stretch seen = new Stretch();
      rangeReader.scan(Map.of(journal, Math.max(0, to - stretch)), Map.of(journal, to), seen::add);
      if (seen.description != null) {
        return Optional.of(JournalSerde.readDescription(seen.description));
      }
      if (seen.any && !seen.ours) {
        break;
      }
    }
    return Optional.empty();
  }

  private static final class Stretch {
    @Nullable RecordBytes description;
    boolean any;
    boolean ours;

    void add(ConsumerRecord<byte[], byte[]> record) {
      RecordBytes recordBytes = RecordBytes.of(record);
      any = true;
      ours = ours || FailedRecordSerde.isWrittenBySidetrack(recordBytes);
      if (JournalSerde.isDescription(recordBytes)
          && FailedRecordSerde.isWrittenBySidetrack(recordBytes)) {
        description = recordBytes;
      }
    }
  }
}
