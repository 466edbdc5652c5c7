package io.sidetrack.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.metrics.NotifyMetrics;
import io.sidetrack.connect.notify.Notifier;
import io.sidetrack.connect.notify.NotifyConfig;
import io.sidetrack.connect.version.Version;
import io.sidetrack.connect.worker.WorkerQuirks;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes events to a {@link Notifier}, which sends them in the background. The task commits an
 * event's offset only when every channel has accepted the message about that event.
 */
public final class NotifySinkTask extends SinkTask {
  static final String TASK_ID = "task.id";

  private static final Logger log = LoggerFactory.getLogger(NotifySinkTask.class);
  private static final long POLL_TIMEOUT_MS = 1000;

  private @Nullable Notifier notifier;
  private @Nullable NotifyMetrics metrics;
  private long sentAtLastCommit;
  private long skippedRecords;

  @Override
  public void start(Map<String, String> settings) {
    notifier = new Notifier(new NotifyConfig(settings));
    metrics =
        new NotifyMetrics(
            settings.getOrDefault("name", ""),
            Integer.parseInt(settings.getOrDefault(TASK_ID, "0")),
            notifier::sentCount,
            notifier::failingChannelCount);
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    records.forEach(this::addEvent);
    notifier().closeQuietOutages();
    // Commit soon after a message is sent, so that a crash seldom makes us send it again.
    if (notifier().sentCount() != sentAtLastCommit) {
      context.requestCommit();
    }
    WorkerQuirks.setTimeoutOfNextPoll(context, POLL_TIMEOUT_MS);
  }

  private void addEvent(SinkRecord record) {
    RecordAddress address =
        new RecordAddress(
            record.originalTopic(), record.originalKafkaPartition(), record.originalKafkaOffset());
    try {
      notifier().add(address, parseEvent(record.value()));
    } catch (NewerFormatException e) {
      throw e;
    } catch (FormatException e) {
      // The exception is not logged, because the parser quotes its input, which may be user data.
      // Only the 1st, 2nd, 4th, 8th and so on are logged, so a wrong topic cannot flood the log.
      if (Long.bitCount(++skippedRecords) == 1) {
        log.warn(
            "Skipped {}, which is not a Sidetrack event ({} so far). Subscribe to events topics only.",
            address,
            skippedRecords);
      }
    }
  }

  private static Event parseEvent(@Nullable Object value) {
    if (value instanceof String text) {
      return Event.read(text.getBytes(UTF_8));
    }
    return Event.read(value instanceof byte[] bytes ? bytes : null);
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> currentOffsets) {
    sentAtLastCommit = notifier().sentCount();
    Map<TopicPartition, OffsetAndMetadata> offsetsToCommit = new HashMap<>();
    currentOffsets.forEach(
        (partition, position) ->
            offsetsToCommit.put(
                partition,
                new OffsetAndMetadata(
                    Math.min(position.offset(), notifier().firstUnsentOffset(partition)))));
    return offsetsToCommit;
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    if (notifier != null) {
      notifier.dropPartitions(partitions);
    }
  }

  @Override
  public void stop() {
    if (metrics != null) {
      metrics.close();
    }
    if (notifier != null) {
      notifier.close();
    }
  }

  @Override
  public String version() {
    return Version.CURRENT;
  }

  private Notifier notifier() {
    return requireNonNull(notifier, "The task has not started");
  }
}
