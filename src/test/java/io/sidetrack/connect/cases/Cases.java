package io.sidetrack.connect.cases;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Asker;
import io.sidetrack.connect.letter.Journal;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.Letters;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Stamps;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.rig.Connector;
import io.sidetrack.connect.rig.Kafka;
import io.sidetrack.connect.store.Layout;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Reads and answers a connector's cases in its topics, as any tool could. */
final class Cases {
  private final Connector sink;
  private final Kafka kafka;
  private final Layout layout;

  Cases(Connector sink) {
    this.sink = sink;
    this.kafka = sink.worker().broker().kafka();
    this.layout = Layout.of(sink.name(), 1);
  }

  /** The open cases, by origin. */
  SortedMap<String, OpenCase> open() {
    SortedMap<String, OpenCase> open = new TreeMap<>();
    for (JournalEntry entry : entries()) {
      if (entry instanceof JournalEntry.Case c) {
        open.compute(new Address(c.source(), c.slot()).toString(), (id, before) -> c.openCase());
      }
    }
    return open;
  }

  /** What the newest hold in the journal says was probed, or an empty text. */
  String probes() {
    String probes = "";
    for (JournalEntry entry : entries()) {
      if (entry instanceof JournalEntry.Holding holding && holding.hold() != null) {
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
        .map(record -> Journal.read(Wire.of(record), source -> true))
        .filter(Objects::nonNull)
        .filter(new Stamps()::accept)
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

  /** The letters in a retry topic. */
  List<ConsumerRecord<byte[], byte[]>> retries(int number) {
    return kafka.read(layout.retryTopic(number));
  }

  /** Asks for a dead case's own bytes to be delivered. */
  void replay(OpenCase dead, boolean allowStale) {
    Letter failedRecord =
        sink.deadLetters().stream()
            .filter(record -> record.offset() == dead.at().offset())
            .map(record -> Letters.read(Wire.of(record)))
            .findFirst()
            .orElseThrow();
    Asker requester = new Asker("1", "test", "");
    write(
        layout.retryTopic(1),
        Letters.write(
            Request.replay(
                dead.offset(),
                dead.at(),
                failedRecord,
                failedRecord.record().bytes(),
                allowStale,
                requester)));
  }

  void write(String topic, Wire recordBytes) {
    kafka.send(
        new ProducerRecord<>(
            topic, 0, recordBytes.key(), recordBytes.value(), recordBytes.headers()));
  }
}
