package io.sidetrack.connect.store.kafka;

import static java.util.stream.Collectors.toSet;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.layout.RequiredAcl;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads single records by topic, partition and offset, with a consumer that it borrows for each
 * call. It is not thread-safe.
 *
 * <p>A record is reported as missing only when Kafka shows that it is gone: its offset is outside
 * the partition's range, a later offset was read in its place, or its topic was deleted. A broker
 * that does not answer proves nothing. This matters because the case of a missing record is closed.
 */
public final class AddressReader implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(AddressReader.class);

  private final ClusterAdmin cluster;
  private final KafkaClientFactory clients;
  private final Duration missingTopicGrace;
  private final ClientPool<CursorConsumer>.Borrower borrower;
  private final Map<TopicPartition, Instant> missingSince = new HashMap<>();

  /**
   * Creates a reader.
   *
   * @param missingTopicGrace how long a topic must have been missing before its records are
   *     reported as missing
   */
  public AddressReader(ClusterAdmin cluster, Duration missingTopicGrace) {
    this.cluster = cluster;
    this.clients = cluster.clients();
    this.missingTopicGrace = missingTopicGrace;
    this.borrower = clients.pools().fetchers().newBorrower();
  }

  /**
   * Reads all of these records, and blocks until each is read or known to be missing. A missing
   * record maps to an empty value.
   *
   * @throws ClusterException if Kafka refuses, or gives no record for the whole API timeout
   */
  public Map<RecordAddress, Optional<ConsumerRecord<byte[], byte[]>>> fetch(
      Collection<RecordAddress> addresses) {
    Map<RecordAddress, Optional<ConsumerRecord<byte[], byte[]>>> found = new HashMap<>();
    List<RecordAddress> remaining = new ArrayList<>(addresses);
    Instant lastProgress = Instant.now();
    while (!remaining.isEmpty()) {
      var fetched = fetch(remaining, Long.MAX_VALUE, clients.apiTimeout());
      if (!fetched.isEmpty()) {
        lastProgress = Instant.now();
      } else if (Instant.now().isAfter(lastProgress.plus(clients.apiTimeout()))) {
        throw translateReadError(remaining.get(0).topicPartition(), new TimeoutException());
      }
      found.putAll(fetched);
      remaining.removeIf(fetched::containsKey);
    }
    return found;
  }

  /**
   * Reads records until about {@code maxBytes} are read or the time is up. Partitions are read in
   * the order in which they first appear in the list.
   *
   * @return the records that were read, and an empty value for each missing record. An address that
   *     was not reached is left out.
   */
  public Map<RecordAddress, Optional<ConsumerRecord<byte[], byte[]>>> fetch(
      List<RecordAddress> addresses, long maxBytes, Duration timeout) {
    Map<TopicPartition, NavigableSet<Long>> wanted = new LinkedHashMap<>();
    for (RecordAddress address : addresses) {
      wanted
          .computeIfAbsent(address.topicPartition(), partition -> new TreeSet<>())
          .add(address.offset());
    }
    var loan = borrowConsumerFor(wanted.keySet());
    try {
      FetchResult result = new FetchResult(maxBytes, System.nanoTime() + timeout.toNanos());
      wanted.forEach(
          (partition, offsets) -> {
            try {
              readPartition(loan.client(), partition, offsets, result);
            } catch (KafkaException e) {
              throw translateReadError(partition, e);
            }
          });
      loan.giveBack();
      return result.found;
    } catch (RuntimeException | Error e) {
      loan.discard();
      throw e;
    }
  }

  private ClientPool<CursorConsumer>.Loan borrowConsumerFor(Set<TopicPartition> partitions) {
    Set<String> topics = partitions.stream().map(TopicPartition::topic).collect(toSet());
    Map<String, String> topicIds = new HashMap<>(cluster.topicIds(topics));
    topics.forEach(topic -> topicIds.putIfAbsent(topic, ""));
    var loan = borrower.borrow();
    while (!loan.client().acceptTopicIds(topicIds)) {
      log.debug("One of {} was deleted or re-created, so its records are read afresh", topics);
      loan.discard();
      loan = borrower.borrow();
    }
    return loan;
  }

  /**
   * Reads the records at these offsets into {@code result}, and removes each offset from the set
   * once its record is read or known to be missing. It returns early if the partition gives no
   * records, so that the other partitions get their turn.
   */
  private void readPartition(
      CursorConsumer consumer,
      TopicPartition partition,
      NavigableSet<Long> offsets,
      FetchResult result) {
    while (!offsets.isEmpty() && result.hasBytesAndTimeLeft()) {
      long offset = offsets.first();
      ConsumerRecord<byte[], byte[]> record = consumer.read(partition, offset, result.deadline);
      if (record != null) {
        missingSince.remove(partition);
        offsets.remove(offset);
        RecordAddress address = new RecordAddress(partition, offset);
        if (record.offset() == offset) {
          result.add(address, record);
        } else {
          log.debug(
              "The record at {} is missing: the next record there has offset {}",
              address,
              record.offset());
          result.add(address, null);
        }
      } else if (!reportMissingRecords(partition, offsets, result)) {
        return;
      }
    }
  }

  /**
   * Reports as missing each offset that is outside the partition's range or in a deleted topic.
   * Returns whether there was such an offset.
   */
  private boolean reportMissingRecords(
      TopicPartition partition, NavigableSet<Long> offsets, FetchResult result) {
    Long startOffset = cluster.earliestOffsets(List.of(partition)).get(partition);
    Long endOffset = cluster.highWatermarks(List.of(partition)).get(partition);
    boolean partitionExists = startOffset != null && endOffset != null;
    if (partitionExists) {
      missingSince.remove(partition);
    } else if (isWithinGrace(missingSince.computeIfAbsent(partition, missing -> Instant.now()))) {
      log.debug(
          "Kafka does not list {}. Its records count as missing once that has lasted {} s",
          partition,
          missingTopicGrace.toSeconds());
      return false;
    }
    int wantedBefore = offsets.size();
    for (long offset : List.copyOf(offsets)) {
      if (startOffset == null || endOffset == null || offset < startOffset || offset >= endOffset) {
        offsets.remove(offset);
        RecordAddress address = new RecordAddress(partition, offset);
        log.debug(
            "The record at {} is missing: {}",
            address,
            partitionExists
                ? "the partition starts at offset " + startOffset + " and ends at " + endOffset
                : "the partition does not exist");
        result.add(address, null);
      }
    }
    return offsets.size() < wantedBefore;
  }

  private boolean isWithinGrace(Instant firstMissed) {
    return Instant.now().isBefore(firstMissed.plus(missingTopicGrace));
  }

  private ClusterException translateReadError(TopicPartition partition, KafkaException e) {
    return clients
        .errorTranslator()
        .translate(
            "read topic " + partition.topic(),
            RequiredAcl.onTopic(partition.topic(), AclOperation.READ),
            e);
  }

  @Override
  public void close() {
    borrower.close();
  }

  /** The records that one call has found so far, and the bytes and time that it has left. */
  private static final class FetchResult {
    final Map<RecordAddress, Optional<ConsumerRecord<byte[], byte[]>>> found = new HashMap<>();
    final long deadline;
    private long bytesLeft;

    FetchResult(long maxBytes, long deadline) {
      this.bytesLeft = maxBytes;
      this.deadline = deadline;
    }

    void add(RecordAddress address, @Nullable ConsumerRecord<byte[], byte[]> record) {
      found.put(address, Optional.ofNullable(record));
      bytesLeft -= record == null ? 0 : RecordBytes.of(record).size();
    }

    boolean hasBytesAndTimeLeft() {
      return (bytesLeft > 0 || found.isEmpty()) && System.nanoTime() - deadline < 0;
    }
  }
}
