package io.sidetrack.connect.delivery.port;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.OperatorRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.kafka.common.TopicPartition;

/**
 * Sidetrack's topics, and the broker's view of the connector's group.
 *
 * <p>No method blocks for long. Trouble that may pass is a {@link StoreException}, thrown or as a
 * future's failure, and delivery holds and asks again. Any other exception stops the task. A write
 * that failed may have landed all the same.
 */
public interface StateStore {
  /**
   * Creates or checks the topics that a source partition needs, and completes with the source
   * topic's id. It precedes every other call for that partition.
   */
  Future<String> prepare(TopicPartition source);

  /** Writes the letters of one source partition, and completes with their addresses, in order. */
  Future<List<RecordAddress>> writeFailedRecords(
      TopicPartition source, List<OutgoingRecord> records);

  Future<?> writeEvents(List<Event> events);

  /**
   * Appends to the journal, and completes with the offset of the last entry. The entries of one
   * source partition land in order, and none lands after one that did not.
   */
  Future<Long> writeJournal(List<JournalEntry> entries);

  /** The offsets that the connector's group has committed, as the broker has them. */
  Future<Map<TopicPartition, Commit>> committedOffsets();

  /** The first offset that each of these partitions of our topics still holds. */
  Future<Map<TopicPartition, Long>> earliestOffsets(Set<TopicPartition> ourPartitions);

  /**
   * Reads letters back. It may stop early, at about {@code maxBytes} or when the broker is slow.
   *
   * @return the letters that were read, with an empty value where the bytes are certainly gone
   */
  Map<RecordAddress, Optional<FailedRecord>> fetch(List<RecordAddress> addresses, long maxBytes);

  /** From now on {@link #pollJournal} gives this partition's entries, from the first. */
  void followJournal(TopicPartition source);

  /** From now on {@link #pollRequests} gives this partition's requests, from that offset. */
  void followRequests(TopicPartition source, long from);

  /** Stops following the partition's journal and requests. */
  void stopFollowing(TopicPartition source);

  /**
   * The next entries of the followed partitions, each once and in order, void ones included.
   *
   * @param wait how long to wait if there are none
   */
  List<JournalEntry> pollJournal(Duration wait);

  /** The next requests for the followed partitions, each once and in order. It does not wait. */
  List<ReceivedRequest> pollRequests();

  /** The offset in {@code retry-1} below which all of the partition's requests have been given. */
  long requestPosition(TopicPartition source);

  /**
   * A letter and its destination.
   *
   * @param retryTopic 1 for {@code retry-1} and so on, or {@link #DLQ}
   */
  record OutgoingRecord(int retryTopic, FailedRecord failedRecord) {
    public static final int DLQ = 0;
  }

  /** A request, and where it lies. */
  record ReceivedRequest(RecordAddress address, OperatorRequest request) {}

  /** A source offset with its commit metadata. */
  record Commit(long offset, String metadata) {}
}
