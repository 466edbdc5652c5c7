package io.sidetrack.connect.store.kafka;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import java.util.Map;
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
   * What a search found.
   *
   * @param description the newest description that can be read
   * @param overwritten whether an unreadable record with the same key follows that description, so
   *     that compaction would delete it
   * @param hasSidetrackRecords whether any record that was seen is Sidetrack's
   */
  public record Finding(
      @Nullable ConnectorDescription description,
      boolean overwritten,
      boolean hasSidetrackRecords) {}

  /**
   * Searches backwards from offset {@code end}, in ranges of growing size. The search gives up if
   * Sidetrack wrote none of the topic's last and first records, because it is then no journal.
   */
  public static Finding findNewestBefore(
      RangeReader rangeReader, TopicPartition journal, long end) {
    Search search = new Search();
    for (long to = end, size = FIRST_RANGE_SIZE;
        to > 0 && search.description == null;
        to -= size, size *= 4) {
      boolean overwrittenLater = search.overwritten;
      rangeReader.scan(Map.of(journal, Math.max(0, to - size)), Map.of(journal, to), search::add);
      search.overwritten |= overwrittenLater;
      if (search.hasRecords
          && !search.hasSidetrackRecords
          && !startsLikeAJournal(rangeReader, journal, to - size)) {
        log.debug(
            "{} is not a journal: Sidetrack wrote none of its first or last records",
            journal.topic());
        break;
      }
    }
    return new Finding(search.description, search.overwritten, search.hasSidetrackRecords);
  }

  private static boolean startsLikeAJournal(
      RangeReader rangeReader, TopicPartition journal, long end) {
    rangeReader.startScan(Map.of(), Map.of(journal, end));
    for (int seen = 0; seen < FIRST_RANGE_SIZE && !rangeReader.isDone(); ) {
      for (ConsumerRecord<byte[], byte[]> record : rangeReader.nextRecords()) {
        if (FailedRecordSerde.isWrittenBySidetrack(RecordBytes.of(record))) {
          return true;
        }
        seen++;
      }
    }
    return false;
  }

  /**
   * Returns the description in a record, or null if it holds something else or is damaged.
   *
   * @throws NewerFormatException if a later release wrote it
   */
  public static @Nullable ConnectorDescription descriptionIn(RecordBytes bytes) {
    try {
      return JournalSerde.isDescription(bytes) ? JournalSerde.readDescription(bytes) : null;
    } catch (NewerFormatException e) {
      throw e;
    } catch (FormatException e) {
      log.debug("Passing over a record that has the description's key. {}", e.getMessage());
      return null;
    }
  }

  /** What the ranges that were read so far hold. */
  private static final class Search {
    @Nullable ConnectorDescription description;
    boolean overwritten;
    boolean hasRecords;
    boolean hasSidetrackRecords;

    void add(ConsumerRecord<byte[], byte[]> record) {
      RecordBytes bytes = RecordBytes.of(record);
      hasRecords = true;
      hasSidetrackRecords |= FailedRecordSerde.isWrittenBySidetrack(bytes);
      if (JournalSerde.isDescription(bytes)) {
        ConnectorDescription read = descriptionIn(bytes);
        overwritten = read == null;
        description = overwritten ? description : read;
      }
    }
  }
}
