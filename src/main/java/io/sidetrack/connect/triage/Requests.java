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
  private final WrappedSink sink;
  private final Map<String, Integer> partitionCounts = new HashMap<>();

  Requests(Cluster cluster, WrappedSink sink) {
    this.cluster = cluster;
    this.sink = sink;
  }

  /** Why the replay would be refused, or never be read; null if it can be sent. */
  public @Nullable String objection(Item item, boolean allowStale) {
    if (item.copy() != Item.Copy.CURRENT) {
      return item.objection(allowStale);
    }
    if (!item.found().topicKnown()) {
      return "The letter does not name its topic: give --origin-topic";
    }
    Address id = item.id();
    if (!sink.reads(id.topic())) {
      return "Connector " + sink.name() + " does not read topic " + id.topic();
    }
    if (placed(item).partition() >= partitionCount(id.topic())) {
      return "There is no source partition " + id.topicPartition();
    }
    return item.objection(allowStale);
  }

  /**
   * A replay of the letter's own bytes, or of a correction. Ask {@link #objection} first.
   *
   * @throws TriageException if the letter's bytes are gone
   */
  public Request replay(Item item, Wire bytes, boolean allowStale, Asker asker) {
    if (item.copy() == Item.Copy.GONE) {
      throw new TriageException(item.id() + " cannot be replayed. " + item.objection(true) + ".");
    }
    Letter found = item.letter();
    RawRecord record = item.record();
    Letter letter =
        new Letter(
            new RawRecord(placed(item), record.timestamp(), record.timestampType(), bytes),
            sink.name(),
            found.task(),
            found.attempts(),
            found.replays(),
            found.firstFailure(),
            0,
            null,
            null,
            false);
    long slot = item.openCase() == null ? Request.NEW_CASE : item.openCase().slot();
    return Request.replay(slot, item.at(), letter, bytes, allowStale, asker);
  }

  /** The request as a record, with the partition of {@code retry-1} that it has to go to. */
  public Appender.Item record(Request request) {
    TopicPartition source = request.letter().origin().topicPartition();
    return new Appender.Item(sink.requestsOf(source), Letters.write(request));
  }

  /** A letter with no origin has its DLQ's partition, which the source topic may lack. */
  private Address placed(Item item) {
    Address id = item.id();
    return item.found().originKnown()
        ? id
        : new Address(
            id.topic(), id.partition() % Math.max(1, partitionCount(id.topic())), id.offset());
  }

  private int partitionCount(String topic) {
    return partitionCounts.computeIfAbsent(topic, same -> cluster.partitions(topic).size());
  }
}
