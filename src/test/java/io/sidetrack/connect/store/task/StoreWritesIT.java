package io.sidetrack.connect.store.task;

import static io.sidetrack.connect.store.task.StoreFixture.closedCaseEntries;
import static io.sidetrack.connect.store.task.StoreFixture.failureText;
import static io.sidetrack.connect.store.task.StoreFixture.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.delivery.port.StateStore.OutgoingRecord;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.JournalLostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a store's writes do when a real broker refuses them. */
@OnRig
class StoreWritesIT {
  private Sandbox box;
  private StoreFixture f;

  @BeforeEach
  void setUp(Sandbox sandbox) {
    box = sandbox;
    f = new StoreFixture(sandbox);
  }

  @Test
  void takesARecordThatFitsItsSourceOnlyCompressed() {
    Random random = new Random(1);
    byte[] digits = new byte[2_300_000];
    for (int i = 0; i < digits.length; i++) {
      digits[i] = (byte) ('0' + random.nextInt(4));
    }
    KafkaStateStore store = f.prepared();
    long before = System.currentTimeMillis();

    List<RecordAddress> at =
        get(
            store.writeFailedRecords(
                f.source,
                List.of(
                    new OutgoingRecord(
                        OutgoingRecord.DLQ, StoreFixture.failedRecord(f.source, 7, digits)))));

    assertThat(
            StoreFixture.fetchAll(store, at).get(at.get(0)).orElseThrow().record().bytes().value())
        .isEqualTo(digits);
    assertThat(box.kafka().read(f.layout.dlqTopic()).get(0).timestamp())
        .isGreaterThanOrEqualTo(before);
  }

  /** The producer splits a refused batch of several records, and reports nothing meanwhile. */
  @ParameterizedTest
  @ValueSource(ints = {1, 50})
  void aLoweredLimitIsNamedAndWritesGoOnOnceItIsRaised(int recordCount) {
    KafkaStateStore store = f.prepared();
    String dlq = f.layout.dlqTopic();
    box.kafka().alterTopic(dlq, "max.message.bytes", "100");

    for (int attempt = 0; attempt < 2; attempt++) {
      assertThat(
              failureText(
                  store.writeFailedRecords(
                      f.source, f.outgoingRecords(OutgoingRecord.DLQ, recordCount))))
          .contains("--topic " + dlq + " --add-config max.message.bytes=");
    }
    assertThat(get(store.writeFailedRecords(f.source, f.outgoingRecords(1, 1)))).hasSize(1);

    box.kafka().alterTopic(dlq, "max.message.bytes", "2000000");
    assertThat(
            get(
                store.writeFailedRecords(
                    f.source, f.outgoingRecords(OutgoingRecord.DLQ, recordCount))))
        .hasSize(recordCount);
  }

  @Test
  void noEntryLandsAfterOneThatFailed() {
    KafkaStateStore store = f.prepared();
    byte[] noise = new byte[1_500_000];
    new Random(1).nextBytes(noise);
    List<JournalEntry> entries = new ArrayList<>(closedCaseEntries(f.source, 0, 10));
    entries.add(
        new JournalEntry.HoldEntry(
            f.source,
            new Hold(
                0,
                0,
                "",
                java.util.Base64.getEncoder().encodeToString(noise),
                "",
                null,
                null,
                null)));
    entries.addAll(closedCaseEntries(f.source, 10, 20_000));

    assertThat(failureText(store.writeJournal(entries))).contains("max.message.bytes");

    assertThat(get(store.writeJournal(List.of(new JournalEntry.Claim(f.source))))).isEqualTo(11);
  }

  @Test
  void aDeletedDlqIsMadeAgain() {
    KafkaStateStore store = f.prepared();
    get(store.writeFailedRecords(f.source, f.outgoingRecords(OutgoingRecord.DLQ, 1)));
    delete(f.layout.dlqTopic());

    Wait.patiently()
        .ignoreExceptions()
        .until(
            () ->
                get(store.writeFailedRecords(f.source, f.outgoingRecords(OutgoingRecord.DLQ, 1)))
                        .size()
                    == 1);

    assertThat(
            f.cluster().topicConfig(f.layout.dlqTopic()).orElseThrow().get("retention.ms").value())
        .isEqualTo("-1");
  }

  @Test
  void aDeletedJournalStopsTheTask() {
    KafkaStateStore store = f.prepared();
    delete(f.layout.journalTopic());

    Wait.patiently()
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> get(store.writeJournal(closedCaseEntries(f.source, 0, 1))))
                    .isInstanceOf(JournalLostException.class));
  }

  @Test
  void aBrokerThatIsDownCausesAStoreException() {
    Map<String, String> nobody =
        Map.of(
            "bootstrap.servers", Ports.HOST + ":" + Ports.free(), "default.api.timeout.ms", "1000");
    KafkaStateStore store = box.own(new KafkaStateStore(f.settings(f.prefix, f.layout, nobody)));

    assertThat(failureText(store.provisionTopics(f.source)))
        .contains(nobody.get("bootstrap.servers") + " did not answer");
    assertThat(failureText(store.committedOffsets())).contains("did not answer");
    assertThat(store.pollJournal(Duration.ZERO)).isEmpty();
  }

  @Test
  void closingLeavesNoThreadAndNoMBean() {
    KafkaStateStore store = f.prepared(f.prefix, Map.of("client.id", "sidetrack-" + f.prefix));
    StoreFixture.fetchAll(store, get(store.writeFailedRecords(f.source, f.outgoingRecords(1, 1))));
    get(store.writeJournal(closedCaseEntries(f.source, 0, 1)));
    get(store.committedOffsets());
    store.followRequests(f.source, 0);
    store.followJournal(f.source);
    StoreFixture.collect(1, () -> store.pollJournal(Duration.ZERO));
    assertThat(traces())
        .anyMatch(name -> name.startsWith("kafka.consumer:"))
        .anyMatch(name -> name.startsWith("kafka-producer-network-thread"));

    store.close();

    Wait.patiently().until(this::traces, List::isEmpty);
  }

  private List<String> traces() {
    return Stream.concat(
            Thread.getAllStackTraces().keySet().stream().map(Thread::getName),
            java.lang.management.ManagementFactory.getPlatformMBeanServer()
                .queryNames(null, null)
                .stream()
                .map(Object::toString))
        .filter(name -> name.contains("sidetrack-" + f.prefix))
        .toList();
  }

  private void delete(String topic) {
    get(box.kafka().admin().deleteTopics(List.of(topic)).all());
    Wait.patiently().until(() -> !box.kafka().exists(topic));
  }
}
