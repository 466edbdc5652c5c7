package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.record.TimestampType;

/**
 * Writes a stopped connector's topics directly, so that a test can have any number of cases of any
 * age.
 */
public final class StoppedConnectorFixture {
  private static final int BATCH = 10_000;

  private final KafkaTestClient kafka;
  private final String name;
  private final ConnectorDescription description;
  private long nextOffset;

  public StoppedConnectorFixture(KafkaTestClient kafka, String name) {
    this(kafka, name, name + "-dlq");
  }

  public StoppedConnectorFixture(KafkaTestClient kafka, String name, String dlq) {
    this(kafka, name, dlq, null);
  }

  /**
   * A connector in buffered mode, whose replay topic has the settings that a task would give it.
   */
  static StoppedConnectorFixture buffered(KafkaTestClient kafka, String name) {
    TopicLayout layout = TopicLayout.of(name, 1);
    NewTopic replay = layout.newRetryOrDlqTopic(layout.replayTopic(), 0, 0);
    kafka.createTopic(replay.name(), 1, replay.configs());
    return new StoppedConnectorFixture(kafka, name, layout.dlqTopic(), replay.name());
  }

  private StoppedConnectorFixture(
      KafkaTestClient kafka, String name, String dlq, String replayTopic) {
    this.kafka = kafka;
    this.name = name;
    this.description =
        new ConnectorDescription(
            name,
            "connect-" + name,
            List.of(source()),
            null,
            1,
            List.of(name + "-retry-1"),
            dlq,
            name + "-events",
            replayTopic == null ? "key" : "none",
            Map.of(
                "key.converter", ConnectorConfigs.STRING_CONVERTER,
                "value.converter", ConnectorConfigs.JSON_CONVERTER),
            null,
            replayTopic);
    Stream.of(source(), name + "-retry-1", dlq, name + "-events", name + "-journal")
        .filter(topic -> !kafka.exists(topic))
        .forEach(topic -> kafka.createTopic(topic, 1, Map.of("retention.ms", "-1")));
    write(name + "-journal", Instant.now(), List.of(JournalSerde.write(description)));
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

  public RecordAddress id(long offset) {
    return new RecordAddress(source(), 0, offset);
  }

  /** Writes dead cases of bad orders, spread over ten causes. */
  public void badOrders(int count, Instant when) {
    for (int from = 0; from < count; from += BATCH) {
      dead(
          when,
          IntStream.range(from, Math.min(count, from + BATCH))
              .mapToObj(
                  i ->
                      new RecordBytes(
                          KafkaTestClient.bytes("" + i),
                          KafkaTestClient.bytes(Order.bad(i).json()),
                          List.of()))
              .toList(),
          offset -> Failure.of("2350" + offset % 10, "The row breaks a constraint"));
    }
  }

  public void dead(Instant when, List<RecordBytes> records, LongFunction<Failure> failureAt) {
    long time = when.toEpochMilli();
    List<FailedRecord> letters = new ArrayList<>();
    for (RecordBytes recordBytes : records) {
      long offset = nextOffset++;
      RawRecord record = new RawRecord(id(offset), time, TimestampType.CREATE_TIME, recordBytes);
      letters.add(
          new FailedRecord(record, name, 0, 1, 0, time, 0, failureAt.apply(offset), null, false));
    }
    List<RecordBytes> wires =
        letters.stream()
            .map(each -> FailedRecordSerde.write(each, FailedRecordSerde.DEFAULT_HEADER_BYTES))
            .toList();
    long at = write(dlq(), when, wires).get(0).offset();
    List<RecordBytes> entries = new ArrayList<>();
    for (FailedRecord failedRecord : letters) {
      long offset = failedRecord.origin().offset();
      OpenCase open =
          new OpenCase(
              offset,
              OpenCase.State.DEAD,
              Long.MAX_VALUE - offset,
              new RecordAddress(dlq(), 0, at++),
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

  /**
   * Opens a case that is not dead. Its record is stored in the DLQ, since the CLI does not care
   * which topic holds it.
   */
  void open(long offset, OpenCase.State state, String fingerprint, OpenCase.Probed probed) {
    Instant now = Instant.now();
    long time = now.toEpochMilli();
    RecordBytes recordBytes =
        new RecordBytes(
            KafkaTestClient.bytes("key"), KafkaTestClient.bytes(Order.good(1).json()), List.of());
    FailedRecord failedRecord =
        FailedRecord.of(
            new RawRecord(id(offset), time, TimestampType.CREATE_TIME, recordBytes), name, 0);
    List<RecordBytes> bytes =
        List.of(FailedRecordSerde.write(failedRecord, FailedRecordSerde.DEFAULT_HEADER_BYTES));
    RecordAddress at = new RecordAddress(dlq(), 0, write(dlq(), now, bytes).get(0).offset());
    OpenCase open =
        new OpenCase(offset, state, 1, at, time, 0, fingerprint, false, false, false, null, probed);
    write(name + "-journal", now, List.of(entry(offset, open)));
  }

  /**
   * Gives a dead case a second dead letter, as a correction that has failed again leaves it.
   *
   * @param marked false to leave it as release 0.1.0 did
   */
  void failAnEdit(long offset, Instant when, boolean marked) {
    long time = when.toEpochMilli();
    RecordAddress first = new RecordAddress(dlq(), 0, offset);
    Event firstFailure =
        Event.builder(Event.Type.DEAD_LETTER, time, name, 0)
            .about(id(offset))
            .letter(first)
            .build();
    write(name + "-events", when, List.of(firstFailure.toRecordBytes()));
    RecordAddress original = marked ? first : null;
    Requester asker =
        Requester.typed("on-call", "").withChanged(marked ? List.of("value.amount") : List.of());
    RecordBytes edit =
        new RecordBytes(
            null, KafkaTestClient.bytes(Order.bad(offset).withAmount(-7).json()), List.of());
    Failure failure = Failure.of("23514", "The row breaks a constraint");
    FailedRecord failed =
        new FailedRecord(
            new RawRecord(id(offset), time, TimestampType.CREATE_TIME, edit),
            name,
            0,
            1,
            1,
            time,
            0,
            failure,
            asker,
            false,
            false,
            original);
    List<RecordBytes> letter =
        List.of(FailedRecordSerde.write(failed, FailedRecordSerde.DEFAULT_HEADER_BYTES));
    RecordAddress at = new RecordAddress(dlq(), 0, write(dlq(), when, letter).get(0).offset());
    Event.Builder event = Event.builder(Event.Type.DEAD_LETTER, time, name, 0).about(id(offset));
    write(
        name + "-events",
        when,
        List.of(event.letter(at).asker(asker).original(original).build().toRecordBytes()));
    OpenCase open =
        new OpenCase(
            offset,
            OpenCase.State.DEAD,
            1,
            at,
            time,
            0,
            failure.fingerprint(),
            false,
            false,
            false,
            null,
            null);
    write(name + "-journal", when, List.of(entry(offset, open)));
  }

  /** Writes the checkpoint with which a task of release 0.1.0 leaves the partition. */
  void checkpointAsFirstRelease() {
    journal(
        new JournalEntry.Checkpoint(
            id(0).topicPartition(),
            0,
            new JournalEntry.Progress("topic-id", nextOffset, 0, true, 0, null)));
  }

  void journal(JournalEntry entry) {
    write(name + "-journal", Instant.now(), List.of(JournalSerde.write(entry)));
  }

  public void close(long offset, Event.Outcome outcome, RecordAddress letter) {
    Event event =
        Event.builder(Event.Type.CLOSED, System.currentTimeMillis(), name, 0)
            .about(id(offset))
            .outcome(outcome)
            .letter(letter)
            .build();
    write(name + "-events", Instant.now(), List.of(event.toRecordBytes()));
    write(name + "-journal", Instant.now(), List.of(entry(offset, null)));
  }

  private RecordBytes entry(long offset, OpenCase open) {
    return JournalSerde.write(
        new JournalEntry.CaseEntry(id(offset).topicPartition(), 0, offset, open));
  }

  public List<RecordMetadata> write(String topic, Instant when, List<RecordBytes> wires) {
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
