package io.sidetrack.connect.store.kafka;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the newest {@link ConnectorDescription} in a journal, without reading the whole journal.
 * The description is the record that lists the connector's topics and their partition count.
 */
public final class DescriptionFinder {
  private static final Logger log = LoggerFactory.getLogger(DescriptionFinder.class);
  private static final int FIRST_RANGE_SIZE = 2000;

  private DescriptionFinder() {}

  /**
   * Searches backwards from offset {@code end}, in ranges of growing size. The search stops at a
   * range that has records but none written by Sidetrack, because that topic is not a journal.
   */
  public static Optional<ConnectorDescription> findNewestBefore(
      RangeReader rangeReader, TopicPartition journal, long end) {
    for (long to = end, size = FIRST_RANGE_SIZE; to > 0; to -= size, size *= 4) {
      ScannedRange range = new ScannedRange();
      rangeReader.scan(Map.of(journal, Math.max(0, to - size)), Map.of(journal, to), range::add);
      if (range.newestDescription != null) {
        return Optional.of(JournalSerde.readDescription(range.newestDescription));
      }
      if (range.hasRecords && !range.hasSidetrackRecords) {
        log.debug(
            "{} is not a journal: Sidetrack wrote none of the records just below offset {}",
            journal.topic(),
            to);
        break;
      }
    }
    return Optional.empty();
  }

  /** What one range of offsets was found to hold. */
  private static final class ScannedRange {
    @Nullable RecordBytes newestDescription;
    boolean hasRecords;
    boolean hasSidetrackRecords;

    void add(ConsumerRecord<byte[], byte[]> record) {
      RecordBytes bytes = RecordBytes.of(record);
      hasRecords = true;
      if (FailedRecordSerde.isWrittenBySidetrack(bytes)) {
        hasSidetrackRecords = true;
        if (JournalSerde.isDescription(bytes)) {
          newestDescription = bytes;
        }
      }
    }
  }
}
