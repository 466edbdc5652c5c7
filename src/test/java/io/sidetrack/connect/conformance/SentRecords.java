package io.sidetrack.connect.conformance;

import io.sidetrack.connect.rig.KafkaTestClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/**
 * Writes records to the source topic and remembers them, with what the target must hold as a
 * result. A record is a version of an id, and each id has one key.
 */
final class SentRecords {
  private final SinkDescription sink;
  private final KafkaTestClient kafka;
  private final String topic;
  private final List<Draft> unsent = new ArrayList<>();
  private final Map<String, Sent> byAddress = new LinkedHashMap<>();
  private final Map<Long, Long> newestVersions = new HashMap<>();
  private final Map<Long, Long> expectedVersions = new TreeMap<>();

  private record Draft(long id, long version, String template, boolean good) {}

  /**
   * A record in the source topic.
   *
   * @param address its {@code topic-partition@offset}, by which the CLI knows it
   */
  record Sent(
      String address,
      long id,
      long version,
      boolean good,
      ProducerRecord<byte[], byte[]> bytes,
      long timestamp) {
    @Override
    public String toString() {
      return "%s (id %d, version %d)".formatted(address, id, version);
    }
  }

  SentRecords(SinkDescription sink, KafkaTestClient kafka, String topic) {
    this.sink = sink;
    this.kafka = kafka;
    this.topic = topic;
  }

  /** Returns ids that no record has had. */
  List<Long> newIds(int count) {
    List<Long> ids = new ArrayList<>();
    while (ids.size() < count) {
      long id = newestVersions.size() + 1L;
      newestVersions.put(id, 0L);
      ids.add(id);
    }
    return ids;
  }

  /** Adds a good record for each id to those that {@link #send} will write. */
  SentRecords addGood(List<Long> ids) {
    ids.forEach(id -> add(id, sink.records().good(), true));
    return this;
  }

  /** Adds good records of new ids. */
  SentRecords addGood(int count) {
    return addGood(newIds(count));
  }

  /** Adds a record that the sink must refuse. */
  SentRecords addBad(long id, String template) {
    add(id, template, false);
    return this;
  }

  private void add(long id, String template, boolean good) {
    unsent.add(new Draft(id, newestVersions.merge(id, 1L, Long::sum), template, good));
  }

  /** Writes the added records together, and returns the bad ones among them. */
  List<Sent> send() {
    List<ProducerRecord<byte[], byte[]>> records = unsent.stream().map(this::encode).toList();
    List<RecordMetadata> positions = kafka.send(records);
    List<Sent> bad = new ArrayList<>();
    for (int i = 0; i < records.size(); i++) {
      Draft draft = unsent.get(i);
      RecordMetadata at = positions.get(i);
      String address = topic + "-" + at.partition() + "@" + at.offset();
      Sent sent =
          new Sent(address, draft.id, draft.version, draft.good, records.get(i), at.timestamp());
      byAddress.put(address, sent);
      if (draft.good) {
        expectedVersions.put(draft.id, draft.version);
      } else {
        bad.add(sent);
      }
    }
    unsent.clear();
    return bad;
  }

  private ProducerRecord<byte[], byte[]> encode(Draft draft) {
    ProducerRecord<byte[], byte[]> record =
        KafkaTestClient.record(
            topic,
            fill(sink.records().key(), draft.id, draft.version),
            fill(draft.template, draft.id, draft.version));
    record.headers().add("trace", KafkaTestClient.bytes(draft.id + "/" + draft.version));
    return record;
  }

  /** The value that a bad record would have had if it were good. */
  String correctedValue(Sent bad) {
    return fill(sink.records().good(), bad.id, bad.version);
  }

  /** Notes that a bad record was delivered with its corrected value. */
  void expectCorrected(Sent bad) {
    expectedVersions.merge(bad.id, bad.version, Math::max);
  }

  private String fill(String template, long id, long version) {
    return Placeholders.fill(
        template,
        Map.of(
            Placeholders.ID, Long.toString(id),
            Placeholders.VERSION, Long.toString(version),
            Placeholders.TOPIC, topic),
        sink.variables());
  }

  /** Compares the target and the DLQ with every record sent so far. */
  List<String> faults(Map<Long, Long> target, List<ConsumerRecord<byte[], byte[]>> deadLetters) {
    return Judge.faults(byAddress, expectedVersions, target, deadLetters);
  }
}
