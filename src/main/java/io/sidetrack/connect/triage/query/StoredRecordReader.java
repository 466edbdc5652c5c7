package io.sidetrack.connect.triage.query;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.store.kafka.AddressReader;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.TriageException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads failed records from retry topics and DLQs, in batches of bounded size. Each call opens its
 * own consumer, so the class is thread-safe.
 */
public final class StoredRecordReader {
  private static final int FIRST_BATCH = 50;
  private static final int LARGEST_BATCH = 2000;
  private static final int BATCH_BYTES = 16 << 20;

  private final ClusterClient cluster;

  public StoredRecordReader(ClusterClient cluster) {
    this.cluster = cluster;
  }

  /**
   * Visits each case's record, in the order given. If a case's bytes are gone, the visitor gets a
   * placeholder with the status {@code GONE}.
   */
  public void read(List<CaseSummary> cases, Consumer<StoredRecord> visitor) {
    fetch(
        cases,
        CaseSummary::recordAddress,
        (c, record) -> Optional.of(recordOfCase(c, record)),
        visitor);
  }

  /** Reads the cases' records into memory, so it suits only a few cases, such as one page. */
  public List<StoredRecord> read(List<CaseSummary> cases) {
    List<StoredRecord> items = new ArrayList<>();
    read(cases, items::add);
    return items;
  }

  /**
   * Visits the records at these addresses, in the order given. Records that have been deleted are
   * left out.
   */
  public void readAt(
      List<RecordAddress> addresses, @Nullable String originTopic, Consumer<StoredRecord> visitor) {
    fetch(
        addresses,
        at -> at,
        (at, record) -> record.map(found -> StoredRecord.of(found, originTopic)),
        visitor);
  }

  /**
   * Visits every record that a topic holds now, whichever tool wrote it.
   *
   * @param originTopic the source topic to assume for records whose headers name none
   */
  public void scan(String topic, @Nullable String originTopic, Consumer<StoredRecord> visitor) {
    Map<TopicPartition, Long> ends = cluster.lastStableOffsets(requirePartitions(cluster, topic));
    try (RangeReader rangeReader = cluster.openRangeReader()) {
      rangeReader.scan(
          Map.of(), ends, record -> visitor.accept(StoredRecord.of(record, originTopic)));
    }
  }

  /**
   * The partitions of a topic.
   *
   * @throws TriageException if the topic does not exist
   */
  public static List<TopicPartition> requirePartitions(ClusterClient cluster, String topic) {
    List<TopicPartition> partitions = cluster.partitionsOf(topic);
    if (partitions.isEmpty()) {
      throw new TriageException("There is no topic " + topic + " on this cluster.");
    }
    return partitions;
  }

  private <T> void fetch(
      List<T> wanted,
      Function<T, RecordAddress> addressOf,
      BiFunction<T, Optional<ConsumerRecord<byte[], byte[]>>, Optional<StoredRecord>> parser,
      Consumer<StoredRecord> visitor) {
    if (wanted.isEmpty()) {
      return;
    }
    try (AddressReader addressReader = cluster.openAddressReader()) {
      int size = FIRST_BATCH;
      int from = 0;
      while (from < wanted.size()) {
        List<T> batch = wanted.subList(from, Math.min(wanted.size(), from + size));
        var records = addressReader.fetch(batch.stream().map(addressOf).toList());
        List<StoredRecord> parsed =
            batch.stream()
                .flatMap(
                    each ->
                        parser
                            .apply(each, requireNonNull(records.get(addressOf.apply(each))))
                            .stream())
                .toList();
        withOriginals(addressReader, parsed).forEach(visitor);
        int largest =
            records.values().stream()
                .flatMap(Optional::stream)
                .mapToInt(record -> record.serializedValueSize() + record.serializedKeySize())
                .reduce(1, Math::max);
        from += batch.size();
        size = Math.max(1, Math.min(LARGEST_BATCH, BATCH_BYTES / largest));
      }
    }
  }

  /** Adds its original bytes to each edited record, where Kafka still holds them. */
  private static List<StoredRecord> withOriginals(
      AddressReader reader, List<StoredRecord> records) {
    List<RecordAddress> addresses =
        records.stream()
            .flatMap(stored -> Stream.ofNullable(stored.failedRecord().correctedFrom()))
            .distinct()
            .toList();
    if (addresses.isEmpty()) {
      return records;
    }
    var originals = reader.fetch(addresses);
    return records.stream()
        .map(
            stored ->
                stored.withOriginal(
                    Optional.ofNullable(stored.failedRecord().correctedFrom())
                        .flatMap(at -> requireNonNull(originals.get(at)))
                        .map(found -> StoredRecord.of(found, stored.id().topic()))
                        .filter(found -> found.isCopyOf(stored.id()))
                        .map(found -> found.record().bytes())
                        .orElse(null)))
        .toList();
  }

  /**
   * Returns the fetched record with its case attached, or a {@code GONE} placeholder if the record
   * is missing, is damaged, or has another id than the case. The ids are compared because a topic
   * that was re-created may have another record at the case's address.
   */
  private static StoredRecord recordOfCase(
      CaseSummary c, Optional<ConsumerRecord<byte[], byte[]>> record) {
    return record
        .map(found -> StoredRecord.of(found, null))
        .filter(stored -> stored.parsed().originKnown() && stored.isCopyOf(c.id()))
        .map(stored -> stored.withCase(c, stored.copyStatus()))
        .orElseGet(() -> StoredRecord.placeholderForGoneBytes(c.recordAddress(), c.id(), c));
  }
}
