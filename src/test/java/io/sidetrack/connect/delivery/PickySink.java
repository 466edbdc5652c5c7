package io.sidetrack.connect.delivery;

import static io.sidetrack.connect.testplugins.PickySinkConnector.hex;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.testplugins.PickySinkConnector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A test's side of a {@link PickySinkConnector}: its config, and what it has written. */
final class PickySink {
  private final Path file = Folders.scratch("picky").resolve("records");

  /** Marks a record so that the sink refuses it in the given way. */
  static ProducerRecord<byte[], byte[]> failing(String how, ProducerRecord<byte[], byte[]> record) {
    record.headers().add(PickySinkConnector.FAIL, KafkaTestClient.bytes(how));
    return record;
  }

  static ProducerRecord<byte[], byte[]> bad(ProducerRecord<byte[], byte[]> record) {
    return failing(PickySinkConnector.WITH_SQL_STATE, record);
  }

  static List<ConsumerRecord<byte[], byte[]>> refused(List<ConsumerRecord<byte[], byte[]>> all) {
    return all.stream().filter(PickySink::isRefused).toList();
  }

  /** What {@link #lines} should be, once the sink has had these records. */
  static List<String> linesFor(List<ConsumerRecord<byte[], byte[]>> all) {
    return all.stream().filter(record -> !isRefused(record)).map(PickySink::line).toList();
  }

  private static boolean isRefused(ConsumerRecord<byte[], byte[]> record) {
    return record.headers().lastHeader(PickySinkConnector.FAIL) != null;
  }

  private static String line(ConsumerRecord<byte[], byte[]> record) {
    StringBuilder line = new StringBuilder(hex(record.key()) + " " + hex(record.value()));
    record.headers().forEach(h -> line.append(" " + h.key() + "=" + hex(h.value())));
    return line.toString();
  }

  /** The plain config, which hands the sink raw bytes. */
  Map<String, String> config(String topic) {
    Map<String, String> config = ConnectorConfigs.sink(PickySinkConnector.class.getName(), topic);
    config.put("key.converter", ConnectorConfigs.BYTES_CONVERTER);
    config.put("value.converter", ConnectorConfigs.BYTES_CONVERTER);
    config.put("header.converter", ConnectorConfigs.BYTES_CONVERTER);
    config.put("file", file.toString());
    return config;
  }

  List<String> lines() {
    return Unchecked.get(() -> Files.readAllLines(file));
  }
}
