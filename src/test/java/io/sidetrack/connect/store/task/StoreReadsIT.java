package io.sidetrack.connect.store.task;

import static io.sidetrack.connect.store.task.StoreFixture.closedCaseEntries;
import static io.sidetrack.connect.store.task.StoreFixture.collect;
import static io.sidetrack.connect.store.task.StoreFixture.fetchAll;
import static io.sidetrack.connect.store.task.StoreFixture.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StateStore.OutgoingRecord;
import io.sidetrack.connect.delivery.port.StateStore.ReceivedRequest;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Following, fetching and scanning, on a real broker. */
@OnRig
class StoreReadsIT {
  private Sandbox box;
  private StoreFixture f;
  private KafkaStateStore store;
  private TopicPartition retry;

  @BeforeEach
  void setUp(Sandbox sandbox) {
    box = sandbox;
    f = new StoreFixture(sandbox);
    store = f.prepared();
    retry = new TopicPartition(f.layout.retryTopic(1), 0);
  }

  @Test
  void eachFollowerGetsItsEntriesOnceHoweverLateItJoins() {
    get(store.writeJournal(closedCaseEntries(f.source, 0, 30_000)));
    get(store.writeJournal(closedCaseEntries(f.sibling, 0, 5)));
    store.followJournal(f.source);
    List<JournalEntry> seen = new ArrayList<>(collect(1, this::journal));

    store.followJournal(f.sibling);
    get(store.writeJournal(closedCaseEntries(f.source, 30_000, 30_001)));
    seen.addAll(collect(30_006 - seen.size(), this::journal));

    assertThat(seen.stream().filter(entry -> entry.source().equals(f.source)).toList())
        .isEqualTo(closedCaseEntries(f.source, 0, 30_001));
    assertThat(seen)
        .filteredOn(entry -> entry.source().equals(f.sibling))
        .isEqualTo(closedCaseEntries(f.sibling, 0, 5));

    store.stopFollowing(f.source);
    store.followJournal(f.sibling);
    assertThat(collect(5, this::journal)).isEqualTo(closedCaseEntries(f.sibling, 0, 5));
  }

  @Test
  void pollingRequestsSkipsFailedAndDamagedRecords() {
    get(store.writeFailedRecords(f.source, f.outgoingRecords(1, 3)));
    RecordBytes damaged =
        new RecordBytes(
            null,
            null,
            List.of(new RecordHeader(HeaderNames.REQUEST, KafkaTestClient.bytes("replay"))));
    List<RecordAddress> at =
        append(request(f.source, 1), damaged, request(f.sibling, 2), request(f.source, 3));

    store.followRequests(f.source, 4);

    assertThat(store.nextUnreadRequestOffset(f.source)).isEqualTo(4);
    assertThat(collect(1, store::pollRequests))
        .extracting(ReceivedRequest::address)
        .containsExactly(at.get(3));
    assertThat(store.nextUnreadRequestOffset(f.source)).isEqualTo(7);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1, 1000})
  void aPositionOutsideTheLogGoesOnFromItsStart(long from) {
    List<RecordAddress> at =
        append(request(f.source, 1), request(f.source, 2), request(f.source, 3));
    f.cluster().deleteRecordsBefore(Map.of(retry, 2L));

    store.followRequests(f.source, from);

    assertThat(collect(1, store::pollRequests))
        .extracting(ReceivedRequest::address)
        .containsExactly(at.get(2));
  }

  @Test
  void aRequestOfANewerVersionIsNotSkipped() {
    List<Header> headers = new ArrayList<>(request(f.source, 1).headers());
    headers.add(new RecordHeader(HeaderNames.VERSION, KafkaTestClient.bytes("2")));
    append(new RecordBytes(null, null, headers));

    store.followRequests(f.source, 0);

    assertThatThrownBy(() -> collect(1, store::pollRequests))
        .isInstanceOf(NewerFormatException.class);
    assertThat(store.nextUnreadRequestOffset(f.source)).isZero();
  }

  @Test
  void anOpenTransactionHidesItsRequestsAndDelaysNoRetry() {
    Map<String, Object> settings = new HashMap<>(box.broker().clientSettings());
    settings.put("transactional.id", box.name("reprocessor"));
    try (var producer =
        new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      get(
          producer.send(
              new ProducerRecord<byte[], byte[]>(
                  retry.topic(), 0, null, null, request(f.source, 1).headers())));
      store.followRequests(f.source, 0);
      List<RecordAddress> letter = get(store.writeFailedRecords(f.source, f.outgoingRecords(1, 1)));

      assertThat(fetchAll(store, letter).get(letter.get(0))).isPresent();
      producer.abortTransaction();
    }
    List<RecordAddress> at = append(request(f.source, 2));

    assertThat(collect(1, store::pollRequests)).extracting(ReceivedRequest::address).isEqualTo(at);
  }

  @Test
  void fetchesInAnyOrderAndStopsAtTheByteLimit() {
    List<RecordAddress> all =
        new ArrayList<>(get(store.writeFailedRecords(f.source, f.outgoingRecords(1, 6000))));
    all.addAll(get(store.writeFailedRecords(f.source, f.outgoingRecords(OutgoingRecord.DLQ, 50))));
    Random random = new Random(3);

    for (int round = 0; round < 12; round++) {
      List<RecordAddress> some =
          random.ints(1 + round * round, 0, all.size()).mapToObj(all::get).toList();
      fetchAll(store, some)
          .forEach(
              (at, letter) ->
                  assertThat(letter.orElseThrow().origin().offset()).isEqualTo(at.offset()));
    }
    assertThat(Wait.patiently().until(() -> store.fetch(all, 1), found -> !found.isEmpty()))
        .containsOnlyKeys(all.get(0));
  }

  @Test
  void deletedRecordsAreMissingAtOnceButAMissingTopicHasAGracePeriod() {
    List<RecordAddress> at =
        new ArrayList<>(get(store.writeFailedRecords(f.source, f.outgoingRecords(1, 3))));
    at.add(new RecordAddress(retry, 99));
    f.cluster().deleteRecordsBefore(Map.of(retry, 2L));
    RecordAddress missing = new RecordAddress(box.name("missing"), 0, 0);

    assertThat(at)
        .map(fetchAll(store, at)::get)
        .map(Optional::isPresent)
        .containsExactly(false, false, true, false);
    assertThat(store.fetch(List.of(missing), 1000)).isEmpty();
    assertThat(get(store.earliestOffsets(Set.of(retry, missing.topicPartition()))))
        .isEqualTo(Map.of(retry, 2L));
    assertThat(box.own(f.cluster().openAddressReader()).fetch(List.of(missing)))
        .isEqualTo(Map.of(missing, Optional.empty()));
  }

  @Test
  void recordsThatWereReadAheadAreForgottenWhenTheirTopicIsMadeAgain() {
    String dlq = f.layout.dlqTopic();
    List<RecordAddress> old =
        get(store.writeFailedRecords(f.source, f.outgoingRecords(OutgoingRecord.DLQ, 3)));
    fetchAll(store, old.subList(0, 1));
    box.kafka().deleteTopic(dlq);
    List<OutgoingRecord> later = f.outgoingRecords(OutgoingRecord.DLQ, 10).subList(7, 10);

    assertThat(get(f.prepared().writeFailedRecords(f.source, later))).isEqualTo(old);
    assertThat(fetchAll(store, old.subList(1, 2)).get(old.get(1)).orElseThrow().origin().offset())
        .isEqualTo(8);
  }

  @Test
  void toolsScanRangesAndSeeTheGroup() {
    ClusterClient cluster = f.cluster();
    RangeReader rangeReader = box.own(cluster.openRangeReader());
    get(store.writeFailedRecords(f.source, f.outgoingRecords(1, 10)));
    cluster.deleteRecordsBefore(Map.of(retry, 3L));
    String group = "connect-" + f.prefix;
    assertThat(cluster.groupHasMembers(group)).isFalse();
    get(
        box.kafka()
            .admin()
            .alterConsumerGroupOffsets(group, Map.of(f.source, new OffsetAndMetadata(5, "mark")))
            .all());
    List<Long> offsets = new ArrayList<>();

    rangeReader.scan(Map.of(retry, 8L), Map.of(retry, 9L), record -> offsets.add(record.offset()));
    rangeReader.scan(Map.of(), Map.of(retry, 2L), record -> offsets.add(record.offset()));
    rangeReader.scan(retry.topic(), record -> offsets.add(record.offset()));

    assertThat(offsets).containsExactly(8L, 3L, 4L, 5L, 6L, 7L, 8L, 9L);
    assertThat(cluster.offsetsForTime(List.of(retry), 1)).containsEntry(retry, 3L);
    assertThat(cluster.offsetsForTime(List.of(retry), Long.MAX_VALUE)).containsEntry(retry, 10L);
    assertThat(get(store.committedOffsets()))
        .isEqualTo(Map.of(f.source, new StateStore.Commit(5, "mark")));
  }

  private List<JournalEntry> journal() {
    return store.pollJournal(Duration.ofMillis(100));
  }

  private RecordBytes request(TopicPartition source, long slot) {
    return FailedRecordSerde.write(
        OperatorRequest.discardReleaseOrSkip(
            OperatorRequest.Action.DISCARD,
            slot,
            new RecordAddress(retry, 0),
            new RecordAddress(source, slot),
            new Requester("1", "ann", "")));
  }

  private List<RecordAddress> append(RecordBytes... wires) {
    return box.own(f.cluster().openProducer())
        .sendAndWait(
            Stream.of(wires)
                .map(recordBytes -> new OrderedProducer.TopicRecord(retry, recordBytes))
                .toList());
  }
}
