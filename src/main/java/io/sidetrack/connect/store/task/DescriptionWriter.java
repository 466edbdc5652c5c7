package io.sidetrack.connect.store.task;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.store.check.JournalContents;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.DescriptionFinder;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.kafka.RangeReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the connector's description in the journal, which several tasks may write at once. */
final class DescriptionWriter {
  private static final Logger log = LoggerFactory.getLogger(DescriptionWriter.class);

  private final ClusterAdmin cluster;
  private final OrderedProducer producer;
  private final TopicPartition partition;

  /** Below this offset, no record needs the description to be written after it. */
  private final AtomicLong safeBelow = new AtomicLong();

  DescriptionWriter(ClusterAdmin cluster, OrderedProducer producer, String journal) {
    this.cluster = cluster;
    this.producer = producer;
    this.partition = new TopicPartition(journal, 0);
  }

  /**
   * Makes {@code desired} the journal's description, and blocks until it is. Returns false if
   * another task has written a different one since the journal was read.
   */
  boolean store(ConnectorDescription desired, JournalContents read) {
    boolean upToDate = desired.equals(read.description()) && !read.found().overwritten();
    if (!upToDate && !appendAndResolveRace(desired, read.end())) {
      return false;
    }
    log.debug(
        "{} the connector's description in {}. The partition count is {}, the retry topics are {}, and the pending topics are {}",
        upToDate ? "Kept" : "Wrote",
        partition.topic(),
        desired.partitions(),
        desired.retryTopics(),
        desired.pendingTopics());
    safeBelow.set(read.end());
    return true;
  }

  /**
   * Writes the description again after an unreadable record that has its key, because compaction
   * would keep only that record. It does not block.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The next task to start also repairs this.
  void restore(ConnectorDescription description, long unreadableOffset) {
    if (safeBelow.getAndAccumulate(unreadableOffset + 1, Math::max) <= unreadableOffset) {
      log.debug("Writing the connector's description again after offset {}", unreadableOffset);
      producer.send(toRecords(description));
    }
  }

  /**
   * One of the descriptions at or after offset {@code from} wins. Readers, however, take the newest
   * description. So if this task lost, it appends the winning description again.
   */
  private boolean appendAndResolveRace(ConnectorDescription desired, long from) {
    long offset = producer.sendAndWait(toRecords(desired)).get(0).offset();
    List<ConnectorDescription> rivals = new ArrayList<>();
    if (offset > from) {
      try (RangeReader reader = new RangeReader(cluster, cluster.clients())) {
        reader.scan(
            Map.of(partition, from),
            Map.of(partition, offset),
            record ->
                Optional.ofNullable(DescriptionFinder.descriptionIn(RecordBytes.of(record)))
                    .ifPresent(rivals::add));
      }
    }
    rivals.add(desired);
    ConnectorDescription winner = winnerAmong(rivals);
    if (!winner.equals(desired)) {
      log.debug(
          "Another task wrote a different description to {} first, so that description is restored",
          partition.topic());
      appendAndResolveRace(winner, from);
    }
    return winner.equals(desired);
  }

  /**
   * The first description fixes the connector and the partition count. Of those that agree with it,
   * the first with the fewest pending topics wins, so that a task that holds never undoes what a
   * task that runs has written.
   */
  private static ConnectorDescription winnerAmong(List<ConnectorDescription> rivals) {
    ConnectorDescription winner = rivals.get(0);
    for (ConnectorDescription rival : rivals) {
      if (rival.connector().equals(winner.connector())
          && rival.partitions() == winner.partitions()
          && countPending(rival) < countPending(winner)) {
        winner = rival;
      }
    }
    return winner;
  }

  private static int countPending(ConnectorDescription description) {
    List<String> pending = description.pendingTopics();
    return pending == null ? 0 : pending.size();
  }

  private List<OrderedProducer.TopicRecord> toRecords(ConnectorDescription description) {
    return List.of(new OrderedProducer.TopicRecord(partition, JournalSerde.write(description)));
  }
}
