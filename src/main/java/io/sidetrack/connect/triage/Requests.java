package io.sidetrack.connect.triage;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Asker;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.Letters;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.store.Appender;
import io.sidetrack.connect.store.Cluster;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Makes the records that ask a sink's tasks to act. It is not thread-safe. */
public final class Requests {
  private final Cluster cluster;
  private final WrappedSink connector;
  private final Map<String, Integer> partitionCounts = new HashMap<>();

  Requests(Cluster cluster, WrappedSink sink) {
    this.cluster = cluster;
    this.connector = sink;
  }

  /** Why the replay would be refused, or never be read; null if it can be sent. */
  public @Nullable String replayRefusalReason(Item stored, boolean allowStale) {
    if (stored.copyStatus() != Item.Copy.CURRENT) {
      return stored.replayRefusalReason(allowStale);
    }
    if (!stored.parsed().topicKnown()) {
      return "The letter does not name its topic: give --origin-topic";
    }
    Address id = stored.id();
    if (!connector.subscribesTo(id.topic())) {
      return "Connector " + connector.name() + " does not read topic " + id.topic();
    }
    if (originInSourceTopic(stored).partition() >= partitionCount(id.topic())) {
      return "There is no source partition " + id.topicPartition();
    }
    return stored.replayRefusalReason(allowStale);
  }

  /**
   * A replay of the letter's own bytes, or of a correction. Ask {@link #replayRefusalReason} first.
   *
   * @throws TriageException if the letter's bytes are gone
   */
  public Request replay(Item stored, Wire bytes, boolean allowStale, Asker requester) {
    if (stored.copyStatus() == Item.Copy.GONE) {
      throw new TriageException(
          stored.id() + " cannot be replayed. " + stored.replayRefusalReason(true) + ".");
    }
    Letter found = stored.failedRecord();
    RawRecord record = stored.record();
    Letter failedRecord =
        new Letter(
            new RawRecord(
                originInSourceTopic(stored), record.timestamp(), record.timestampType(), bytes),
            connector.name(),
            found.task(),
            found.attempts(),
            found.replays(),
            found.firstFailure(),
            0,
            null,
            null,
            false);
    long slot = stored.openCase() == null ? Request.NEW_CASE : stored.openCase().slot();
    return Request.replay(slot, stored.location(), failedRecord, bytes, allowStale, requester);
  }

  /** The request as a record, with the partition of {@code retry-1} that it has to go to. */
  public Appender.Item toRecord(Request request) {
    TopicPartition source = request.failedRecord().origin().topicPartition();
    return new Appender.Item(connector.requestPartitionOf(source), Letters.write(request));
  }

  /** A letter with no origin has its DLQ's partition, which the source topic may lack. */
  private Address originInSourceTopic(Item stored) {
    Address id = stored.id();
    return stored.parsed().originKnown()
        ? id
        : new Address(
            id.topic(), id.partition() % Math.max(1, partitionCount(id.topic())), id.offset());
  }

  private int partitionCount(String topic) {
    return partitionCounts.computeIfAbsent(topic, same -> cluster.partitionsOf(topic).size());
  }
}
