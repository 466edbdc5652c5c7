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
import io.sidetrack.connect.store.kafka.UnreadableRecordLog;
import io.sidetrack.connect.text.Quoting;
import java.util.function.LongConsumer;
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
   * Decodes the journal. A record that cannot be read is logged and skipped, and whatever it would
   * replace in a compaction is written again. An entry of a newer version, or a truncated journal,
   * stops the task.
   */
  static final class JournalDecoder implements TopicTailer.Decoder<JournalEntry> {
    private final UnreadableRecordLog unreadable = new UnreadableRecordLog();
    private final LongConsumer onUnreadableDescription;

    /** The callback gets the offset of each unreadable record that has the description's key. */
    JournalDecoder(LongConsumer onUnreadableDescription) {
      this.onUnreadableDescription = onUnreadableDescription;
    }

    @Override
    public @Nullable JournalEntry decode(
        ConsumerRecord<byte[], byte[]> record, Predicate<TopicPartition> wanted) {
      RecordBytes bytes = RecordBytes.of(record);
      try {
        if (JournalSerde.isDescription(bytes)) {
          JournalSerde.readDescription(bytes);
        }
        return JournalSerde.read(bytes, wanted);
      } catch (NewerFormatException e) {
        throw e;
      } catch (FormatException e) {
        unreadable.add(record, e);
        if (JournalSerde.isDescription(bytes) && record.partition() == 0) {
          onUnreadableDescription.accept(record.offset());
        }
        JournalEntry standIn = JournalSerde.voidEntryFor(bytes);
        return standIn != null && wanted.test(standIn.source()) ? standIn : null;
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
