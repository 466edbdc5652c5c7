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
 * Sidetrack's topics, and the committed offsets of the connector's consumer group.
 *
 * <p>No method blocks for long. An error that may go away is a {@link StoreException}, either
 * thrown or as a future's failure, and delivery then holds and calls again. Any other exception
 * fails the task. A write that is reported as failed may still have reached the topic. If Kafka
 * acknowledged some of its records, the failure's cause is a {@link PartialWriteException}.
 */
public interface StateStore {
  /**
   * Creates or checks the topics that a source partition needs, and completes with the source
   * topic's id. It must complete before any other call for that partition, except a write of its
   * hold.
   */
  Future<String> provisionTopics(TopicPartition source);

  /**
   * Writes records of one source partition to a retry topic or the DLQ, and completes with their
   * addresses there, in order.
   */
  Future<List<RecordAddress>> writeFailedRecords(
      TopicPartition source, List<OutgoingRecord> records);

  Future<?> writeEvents(List<Event> events);

  /**
   * Appends to the journal, and completes with the offset of the last entry. The entries of one
   * source partition are written in order, and no entry is written after one that failed. A call
   * with no entries only makes the connector known to the tools.
   */
  Future<Long> writeJournal(List<JournalEntry> entries);

  /**
   * The offsets that the connector's group has committed, as the broker has them. If a transaction
   * is committing offsets, the answer comes only once that transaction has ended.
   */
  Future<Map<TopicPartition, Commit>> committedOffsets();

  /** The first offset that each of these partitions of our topics still holds. */
  Future<Map<TopicPartition, Long>> earliestOffsets(Set<TopicPartition> ourPartitions);

  /** The offset after the last record that the source partition holds now. */
  Future<Long> sourceEndOffset(TopicPartition source);

  /**
   * The end offset of each of these source partitions that exists. It serves only a metric, so a
   * slow answer delays no other call.
   */
  Future<Map<TopicPartition, Long>> sourceEndOffsets(Set<TopicPartition> sources);

  /**
   * The id of each of these topics that exists. A topic that is deleted and created again gets a
   * new id.
   */
  Future<Map<String, String>> topicIds(Set<String> topics);

  /**
   * Reads failed records back from the retry topics and the DLQ. It may stop early, at about {@code
   * maxBytes} or when the broker is slow.
   *
   * @return an entry for each address that was reached. Its value is empty if Kafka has certainly
   *     deleted the record.
   */
  Map<RecordAddress, Optional<FailedRecord>> fetch(List<RecordAddress> addresses, long maxBytes);

  /**
   * Makes {@link #pollJournal} return this source partition's entries, starting with the oldest.
   */
  void followJournal(TopicPartition source);

  /**
   * Makes {@link #pollRequests} return this source partition's requests, from that offset of {@code
   * retry-1}.
   */
  void followRequests(TopicPartition source, long from);

  /** Stops following the partition's journal and requests. */
  void stopFollowing(TopicPartition source);

  /**
   * The next journal entries of the followed partitions, each once and in order. This includes the
   * entries that a fenced former owner wrote, which the caller must ignore.
   *
   * @param wait how long to wait if there are none
   */
  List<JournalEntry> pollJournal(Duration wait);

  /** The next requests for the followed partitions, each once and in order. It does not wait. */
  List<ReceivedRequest> pollRequests();

  /**
   * How far the partition's requests have been read: {@link #pollRequests} has returned every
   * request before this offset of {@code retry-1}.
   */
  long nextUnreadRequestOffset(TopicPartition source);

  /**
   * The offset of {@code retry-1} below which every request lies that has so far been sent about
   * the partition. {@link #nextUnreadRequestOffset} reaches it once they have been read.
   */
  Future<Long> requestsEndOffset(TopicPartition source);

  /**
   * A failed record, and the topic to write it to.
   *
   * @param retryTopic 1 for {@code retry-1} and so on, {@link #DLQ} or {@link #REPLAY_TOPIC}
   */
  record OutgoingRecord(int retryTopic, FailedRecord failedRecord) {
    public static final int DLQ = 0;
    public static final int REPLAY_TOPIC = -1;
  }

  /** An operator's request, and its address in {@code retry-1}. */
  record ReceivedRequest(RecordAddress address, OperatorRequest request) {}

  /** A source offset with its commit metadata. */
  record Commit(long offset, String metadata) {}
}
