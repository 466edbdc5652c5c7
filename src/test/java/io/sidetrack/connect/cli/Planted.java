package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Description;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.Journal;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.Letters;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.rig.Configs;
import io.sidetrack.connect.rig.Kafka;
import io.sidetrack.connect.rig.Order;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.record.TimestampType;

/** A stopped connector's topics, written directly: at any size, and of any age. */
public final class Planted {
  private static final int BATCH = 10_000;

  private final Kafka kafka;
  private final String name;
  private final Description description;
  private long nextOffset;

  public Planted(Kafka kafka, String name) {
    this(kafka, name, name + "-dlq");
  }

  public Planted(Kafka kafka, String name, String dlq) {
    this.kafka = kafka;
    this.name = name;
    this.description =
        new Description(
            name,
            "connect-" + name,
            List.of(source()),
            null,
            1,
            List.of(name + "-retry-1"),
            dlq,
            name + "-events",
            "key",
            Map.of(
                "key.converter", Configs.STRING_CONVERTER,
                "value.converter", Configs.JSON_CONVERTER));
    Stream.of(source(), name + "-retry-1", dlq, name + "-events", name + "-journal")
        .filter(topic -> !kafka.exists(topic))
        .forEach(topic -> kafka.createTopic(topic, 1, Map.of("retention.ms", "-1")));
    write(name + "-journal", Instant.now(), List.of(Journal.write(description)));
  }

  public String name() {
    return name;
  }

  public String source() {
    return name + "-source";
  }

  public String dlq() {
    return description.dlqTopic();
  }

  public Address id(long offset) {
    return new Address(source(), 0, offset);
  }

  /** Dead cases of bad orders, among ten causes. */
  public void badOrders(int count, Instant when) {
    for (int from = 0; from < count; from += BATCH) {
      dead(
          when,
          IntStream.range(from, Math.min(count, from + BATCH))
              .mapToObj(
                  i -> new Wire(Kafka.bytes("" + i), Kafka.bytes(Order.bad(i).json()), List.of()))
              .toList(),
          offset -> Failure.of("2350" + offset % 10, "The row breaks a constraint"));
    }
  }

  public void dead(Instant when, List<Wire> records, LongFunction<Failure> failureAt) {
    long time = when.toEpochMilli();
    List<Letter> letters = new ArrayList<>();
    for (Wire recordBytes : records) {
      long offset = nextOffset++;
      RawRecord record = new RawRecord(id(offset), time, TimestampType.CREATE_TIME, recordBytes);
      letters.add(new Letter(record, name, 0, 1, 0, time, 0, failureAt.apply(offset), null, false));
    }
    List<Wire> wires =
        letters.stream().map(each -> Letters.write(each, Letters.DEFAULT_HEADER_BYTES)).toList();
    long at = write(dlq(), when, wires).get(0).offset();
    List<Wire> entries = new ArrayList<>();
    for (Letter failedRecord : letters) {
      long offset = failedRecord.origin().offset();
      OpenCase open =
          new OpenCase(
              offset,
              OpenCase.State.DEAD,
              Long.MAX_VALUE - offset,
              new Address(dlq(), 0, at++),
              time,
              0,
              failedRecord.failure().fingerprint(),
              false,
              false,
              false,
              null,
              null);
      entries.add(entry(offset, open));
    }
    write(name + "-journal", when, entries);
  }

  /** Opens a case that is not dead. Its bytes lie in the DLQ, which is all the same to a tool. */
  void open(long offset, OpenCase.State state, String fingerprint, OpenCase.Probed probed) {
    Instant now = Instant.now();
    long time = now.toEpochMilli();
    Wire recordBytes = new Wire(Kafka.bytes("key"), Kafka.bytes(Order.good(1).json()), List.of());
    Letter failedRecord =
        Letter.of(new RawRecord(id(offset), time, TimestampType.CREATE_TIME, recordBytes), name, 0);
    List<Wire> bytes = List.of(Letters.write(failedRecord, Letters.DEFAULT_HEADER_BYTES));
    Address at = new Address(dlq(), 0, write(dlq(), now, bytes).get(0).offset());
    OpenCase open =
        new OpenCase(offset, state, 1, at, time, 0, fingerprint, false, false, false, null, probed);
    write(name + "-journal", now, List.of(entry(offset, open)));
  }

  void journal(JournalEntry entry) {
    write(name + "-journal", Instant.now(), List.of(Journal.write(entry)));
  }

  public void close(long offset, Event.Outcome outcome, Address letter) {
    Event event =
        Event.builder(Event.Type.CLOSED, System.currentTimeMillis(), name, 0)
            .about(id(offset))
            .outcome(outcome)
            .letter(letter)
            .build();
    write(name + "-events", Instant.now(), List.of(event.write()));
    write(name + "-journal", Instant.now(), List.of(entry(offset, null)));
  }

  private Wire entry(long offset, OpenCase open) {
    return Journal.write(new JournalEntry.Case(id(offset).topicPartition(), 0, offset, open));
  }

  public List<RecordMetadata> write(String topic, Instant when, List<Wire> wires) {
    return kafka.send(
        wires.stream()
            .map(
                recordBytes ->
                    new ProducerRecord<>(
                        topic,
                        0,
                        when.toEpochMilli(),
                        recordBytes.key(),
                        recordBytes.value(),
                        recordBytes.headers()))
            .toList());
  }
}
