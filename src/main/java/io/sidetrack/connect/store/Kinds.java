package io.sidetrack.connect.store;

import io.sidetrack.connect.delivery.port.StateStore.ReceivedRequest;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.Journal;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.Letters;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The two topics that a task follows. */
final class Kinds {
  private static final Logger log = LoggerFactory.getLogger(Kinds.class);

  private Kinds() {}

  static Address addressOf(ConsumerRecord<?, ?> record) {
    return new Address(record.topic(), record.partition(), record.offset());
  }

  /** The journal. Passing over an entry could lose a case, so whatever is amiss stops the task. */
  static final class Entries implements Tail.Kind<JournalEntry> {
    @Override
    public @Nullable JournalEntry decode(
        ConsumerRecord<byte[], byte[]> record, Predicate<TopicPartition> wanted) {
      try {
        return Journal.read(Wire.of(record), wanted);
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
    public void onTruncated(TopicPartition shelf) {
      throw new JournalLostException(shelf.topic());
    }
  }

  /** The requests in {@code retry-1}, where operators write too. */
  static final class Requests implements Tail.Kind<ReceivedRequest> {
    @Override
    public @Nullable ReceivedRequest decode(
        ConsumerRecord<byte[], byte[]> record, Predicate<TopicPartition> wanted) {
      try {
        Request request = Letters.readRequest(Wire.of(record));
        boolean ours =
            request != null && wanted.test(request.failedRecord().origin().topicPartition());
        return request != null && ours ? new ReceivedRequest(addressOf(record), request) : null;
      } catch (NewerFormatException e) {
        throw e;
      } catch (FormatException e) {
        log.warn(
            "Passing over {}, which is no valid request. {}", addressOf(record), e.getMessage());
        return null;
      }
    }

    @Override
    public TopicPartition sourceOf(ReceivedRequest asked) {
      return asked.request().failedRecord().origin().topicPartition();
    }

    @Override
    public void onTruncated(TopicPartition shelf) {
      log.warn(
          "{} is shorter than it was, as if re-created. Reading its requests from the start.",
          shelf);
    }
  }
}
