package io.sidetrack.connect.cases;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.EpochFilter;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Reads a connector's cases from its topics and writes requests to them, as any tool could. */
final class CaseInspector {
  private final DeployedConnector sink;
  private final KafkaTestClient kafka;
  private final TopicLayout layout;

  CaseInspector(DeployedConnector sink) {
    this.sink = sink;
    this.kafka = sink.worker().broker().kafka();
    this.layout = TopicLayout.of(sink.name(), 1);
  }

  /** The open cases, by origin. */
  SortedMap<String, OpenCase> open() {
    SortedMap<String, OpenCase> open = new TreeMap<>();
    for (JournalEntry entry : entries()) {
      if (entry instanceof JournalEntry.CaseEntry c) {
        open.compute(
            new RecordAddress(c.source(), c.slot()).toString(), (id, before) -> c.openCase());
      }
    }
    return open;
  }

  /** What the newest hold in the journal says was probed, or an empty text. */
  String probes() {
    String probes = "";
    for (JournalEntry entry : entries()) {
      if (entry instanceof JournalEntry.HoldEntry holding && holding.hold() != null) {
        probes = Objects.toString(holding.hold().probes(), "");
      }
    }
    return probes;
  }

  private List<JournalEntry> entries() {
    if (kafka.count(layout.journalTopic()) == 0) {
      return List.of();
    }
    return kafka.read(layout.journalTopic()).stream()
        .map(record -> JournalSerde.read(RecordBytes.of(record), source -> true))
        .filter(Objects::nonNull)
        .filter(new EpochFilter()::accept)
        .toList();
  }

  /** Waits until exactly these cases are open, in order of origin, and returns them. */
  List<OpenCase> await(OpenCase.State... states) {
    return sink.await()
        .alias("the cases of " + sink.name() + " are " + List.of(states))
        .until(
            () -> List.copyOf(open().values()),
            cases -> cases.stream().map(OpenCase::state).toList().equals(List.of(states)));
  }

  void awaitNone() {
    await();
  }

  /** Returns the records in a retry topic. */
  List<ConsumerRecord<byte[], byte[]>> retries(int number) {
    return kafka.read(layout.retryTopic(number));
  }

  /** Requests a replay of a dead case, with no correction. */
  void replay(OpenCase dead, boolean allowStale) {
    FailedRecord failedRecord =
        sink.deadLetters().stream()
            .filter(record -> record.offset() == dead.at().offset())
            .map(record -> FailedRecordSerde.read(RecordBytes.of(record)))
            .findFirst()
            .orElseThrow();
    Requester requester = new Requester("1", "test", "");
    write(
        layout.retryTopic(1),
        FailedRecordSerde.write(
            OperatorRequest.replay(
                dead.offset(),
                dead.at(),
                failedRecord,
                failedRecord.record().bytes(),
                allowStale,
                requester)));
  }

  void write(String topic, RecordBytes recordBytes) {
    kafka.send(
        new ProducerRecord<>(
            topic, 0, recordBytes.key(), recordBytes.value(), recordBytes.headers()));
  }
}
