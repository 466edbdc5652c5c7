package io.sidetrack.connect.store.task;

import io.sidetrack.connect.delivery.port.StateStore.ReceivedRequest;
import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.store.JournalLostException;
import io.sidetrack.connect.text.Quoting;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The decoders for the two topics that a task tails: the journal and {@code retry-1}. */
final class TailDecoders {
  private static final Logger log = LoggerFactory.getLogger(TailDecoders.class);

  private TailDecoders() {}

  static RecordAddress addressOf(ConsumerRecord<?, ?> record) {
    return new RecordAddress(record.topic(), record.partition(), record.offset());
  }

  /**
   * Decodes the journal. Skipping an entry could lose a case, so an unreadable entry or a truncated
   * journal stops the task.
   */
  static final class JournalDecoder implements TopicTailer.Decoder<JournalEntry> {
    @Override
    public @Nullable JournalEntry decode(
        ConsumerRecord<byte[], byte[]> record, Predicate<TopicPartition> wanted) {
      try {
        return JournalSerde.read(RecordBytes.of(record), wanted);
      } catch (NewerFormatException e) {
        throw e;
      } catch (FormatException e) {
        throw new FormatException(
            "Cannot read "
                + addressOf(record)
                + ". "
                + e.getMessage()
                + ". Only Sidetrack may write to its journal.",
            e);
      }
    }

    @Override
    public TopicPartition sourceOf(JournalEntry entry) {
      return entry.source();
    }

    @Override
    public void onTruncated(TopicPartition partition) {
      throw new JournalLostException(partition.topic());
    }
  }

  /**
   * Decodes the requests in {@code retry-1}. Operators also write to this topic, so a damaged
   * record is logged and skipped.
   */
  static final class RequestDecoder implements TopicTailer.Decoder<ReceivedRequest> {
    @Override
    public @Nullable ReceivedRequest decode(
        ConsumerRecord<byte[], byte[]> record, Predicate<TopicPartition> wanted) {
      try {
        OperatorRequest request = FailedRecordSerde.readRequest(RecordBytes.of(record));
        return request != null && wanted.test(request.failedRecord().origin().topicPartition())
            ? new ReceivedRequest(addressOf(record), request)
            : null;
      } catch (NewerFormatException e) {
        throw e;
      } catch (FormatException e) {
        log.warn(
            "Ignoring the record at {}, because it is not a valid operator request. {}",
            addressOf(record),
            Quoting.forLog(e.getMessage()));
        return null;
      }
    }

    @Override
    public TopicPartition sourceOf(ReceivedRequest received) {
      return received.request().failedRecord().origin().topicPartition();
    }

    @Override
    public void onTruncated(TopicPartition partition) {
      log.warn(
          "{} ends below an offset that was already read, so the topic was probably re-created. Reading its requests from the beginning.",
          partition);
    }
  }
}
