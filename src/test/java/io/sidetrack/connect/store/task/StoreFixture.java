package io.sidetrack.connect.store.task;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.StateStore.OutgoingRecord;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;

/** A source topic on the shared broker, with factories for its stores and for records to write. */
final class StoreFixture {
  final Sandbox box;
  final String prefix;
  final TopicPartition source;
  final TopicPartition sibling;
  final TopicLayout layout;

  StoreFixture(Sandbox box) {
    this.box = box;
    prefix = box.name("sink");
    source = new TopicPartition(box.topic("orders", 2), 0);
    sibling = new TopicPartition(source.topic(), 1);
    layout = TopicLayout.of(prefix, 2);
  }

  StoreSettings settings(String connector, TopicLayout chosen, Map<String, String> client) {
    return new StoreSettings(
        connector,
        0,
        "connect-" + connector,
        List.of(source.topic()),
        null,
        "key",
        Map.of(),
        client,
        chosen,
        FailedRecordSerde.DEFAULT_HEADER_BYTES);
  }

  KafkaStateStore store(TopicLayout chosen) {
    return box.own(new KafkaStateStore(settings(prefix, chosen, box.broker().clientSettings())));
  }

  KafkaStateStore prepared() {
    return prepared(layout);
  }

  KafkaStateStore prepared(TopicLayout chosen) {
    KafkaStateStore store = store(chosen);
    get(store.provisionTopics(source));
    return store;
  }

  /** A store of the connector with this prefix, with client settings besides the broker's. */
  KafkaStateStore prepared(String connector, Map<String, String> moreSettings) {
    Map<String, String> client = new HashMap<>(box.broker().clientSettings());
    client.putAll(moreSettings);
    KafkaStateStore store =
        box.own(new KafkaStateStore(settings(connector, TopicLayout.of(connector, 2), client)));
    get(store.provisionTopics(source));
    return store;
  }

  ClusterClient cluster() {
    return box.own(ClusterClient.connect(box.broker().clientSettings(), box.name("tool")));
  }

  static FailedRecord failedRecord(TopicPartition source, long offset, byte[] value) {
    RecordBytes recordBytes =
        new RecordBytes(KafkaTestClient.bytes("k" + offset), value, List.of());
    return FailedRecord.of(
        new RawRecord(
            new RecordAddress(source, offset), 1000, TimestampType.CREATE_TIME, recordBytes),
        "sink",
        0);
  }

  List<OutgoingRecord> outgoingRecords(int retryTopic, int count) {
    return IntStream.range(0, count)
        .mapToObj(
            i ->
                new OutgoingRecord(
                    retryTopic, failedRecord(source, i, KafkaTestClient.bytes("v" + i))))
        .toList();
  }

  static List<JournalEntry> closedCaseEntries(TopicPartition source, long from, long to) {
    return LongStream.range(from, to)
        .<JournalEntry>mapToObj(slot -> new JournalEntry.CaseEntry(source, 0, slot, null))
        .toList();
  }

  /** Fetches until each record has been read or reported missing. */
  static Map<RecordAddress, Optional<FailedRecord>> fetchAll(
      KafkaStateStore store, List<RecordAddress> addresses) {
    Map<RecordAddress, Optional<FailedRecord>> found = new HashMap<>();
    Wait.patiently()
        .until(
            () -> {
              found.putAll(
                  store.fetch(
                      addresses.stream().filter(a -> !found.containsKey(a)).toList(),
                      Long.MAX_VALUE));
              return found.keySet().containsAll(addresses);
            });
    return found;
  }

  /** Polls until at least {@code count} items have arrived. */
  static <T> List<T> collect(int count, Supplier<List<T>> poll) {
    List<T> all = new ArrayList<>();
    Wait.patiently()
        .until(
            () -> {
              all.addAll(poll.get());
              return all.size() >= count;
            });
    return all;
  }

  static <T> T get(Future<T> future) {
    return Unchecked.get(() -> future.get(2, TimeUnit.MINUTES));
  }

  static <T extends Throwable> T failure(Future<?> future, Class<T> type) {
    Throwable thrown =
        org.assertj.core.api.Assertions.catchThrowable(() -> future.get(2, TimeUnit.MINUTES));
    assertThat(thrown).isInstanceOf(ExecutionException.class).cause().isInstanceOf(type);
    return type.cast(thrown.getCause());
  }

  /** A failure's message and advice, as the log would have them. */
  static String failureText(Future<?> future) {
    StoreException trouble = failure(future, StoreException.class);
    return trouble.getMessage() + " " + trouble.advice();
  }
}
