package io.sidetrack.connect.store;

import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.testplugins.PickySinkConnector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A topic, and a wrapped sink that refuses the records marked as bad until it is mended. */
final class PickyOrders {
  final String topic;
  final String name;
  final TopicLayout layout;
  final Map<String, String> config;
  final KafkaTestClient kafka;
  final Cli cli;
  private final Sandbox box;
  private final Worker worker;
  private final Path file = Folders.scratch("picky").resolve("records");

  PickyOrders(Sandbox box) {
    this(box, SharedServers.worker(), 1, Map.of());
  }

  PickyOrders(Sandbox box, Worker worker, int partitions, Map<String, String> topicSettings) {
    this.box = box;
    this.worker = worker;
    kafka = worker.broker().kafka();
    cli = new Cli(worker.broker().bootstrapServers());
    topic = box.name("orders");
    name = box.name("sink");
    layout = TopicLayout.of(name, 2);
    kafka.createTopic(topic, partitions, topicSettings);
    Map<String, String> plain = ConnectorConfigs.sink(PickySinkConnector.class.getName(), topic);
    for (String part : List.of("key", "value", "header")) {
      plain.put(part + ".converter", ConnectorConfigs.BYTES_CONVERTER);
    }
    plain.put("file", file.toString());
    plain.put("sidetrack.retry.delays", "1s,1s");
    config = ConnectorConfigs.wrap(plain, worker.broker());
  }

  DeployedConnector deploy() {
    return box.deploy(worker, "sink", config);
  }

  /** Sends bad records through the retry topics, and not straight to the DLQ. */
  void retryBadRecords() {
    config.put("sidetrack.rules", "again");
    config.put("sidetrack.rules.again.when", "error.code == '23514'");
    config.put("sidetrack.rules.again.verdict", "retry");
  }

  /** Restarts the sink so that it takes the bad records too. */
  void mend() {
    config.put("delegate.transforms", "mend");
    config.put("delegate.transforms.mend.type", "org.apache.kafka.connect.transforms.DropHeaders");
    config.put("delegate.transforms.mend.headers", PickySinkConnector.FAIL);
    awaitNewOwnerAfter(this::deploy);
  }

  void awaitNewOwnerAfter(Runnable restart) {
    long before = claims();
    restart.run();
    worker.connector(name).await().until(() -> claims() > before);
  }

  private long claims() {
    return journalKeys().stream().filter(("claim/" + topic + "/0")::equals).count();
  }

  List<String> journalKeys() {
    return kafka.read(layout.journalTopic()).stream()
        .map(record -> KafkaTestClient.text(record.key()))
        .toList();
  }

  ProducerRecord<byte[], byte[]> good(String key) {
    return KafkaTestClient.record(topic, key, "good");
  }

  ProducerRecord<byte[], byte[]> bad(String key) {
    return bad(key, KafkaTestClient.bytes("bad"));
  }

  ProducerRecord<byte[], byte[]> bad(String key, byte[] value) {
    var record = new ProducerRecord<>(topic, KafkaTestClient.bytes(key), value);
    record
        .headers()
        .add(PickySinkConnector.FAIL, KafkaTestClient.bytes(PickySinkConnector.WITH_SQL_STATE));
    return record;
  }

  String id(long offset) {
    return topic + "-0@" + offset;
  }

  /** Whether the sink has written a record with exactly this key and value. */
  boolean hasDelivered(ProducerRecord<byte[], byte[]> record) {
    String line =
        PickySinkConnector.hex(record.key()) + " " + PickySinkConnector.hex(record.value());
    return Files.exists(file) && Unchecked.get(() -> Files.readAllLines(file)).contains(line);
  }

  /** Starts a reprocessor that replays every dead letter, with no other setting. */
  DeployedConnector reprocess() {
    Map<String, String> settings = new HashMap<>();
    settings.put("connector.class", "io.sidetrack.connect.ReprocessorSourceConnector");
    for (String part : List.of("key", "value", "header")) {
      settings.put(part + ".converter", ConnectorConfigs.BYTES_CONVERTER);
    }
    settings.put("sidetrack.kafka.bootstrap.servers", worker.broker().bootstrapServers());
    settings.put("reprocess.connector", name);
    return box.deploy(worker, "reprocessor", settings);
  }

  static byte[] noise(int bytes) {
    byte[] noise = new byte[bytes];
    new Random(bytes).nextBytes(noise);
    return noise;
  }

  /** Repeats a block of noise at a distance that only zstd's window spans. */
  static byte[] repeatedNoise(int blockBytes, int distance, int times) {
    byte[] value = new byte[distance * (times - 1) + blockBytes];
    for (int i = 0; i < times; i++) {
      System.arraycopy(noise(blockBytes), 0, value, i * distance, blockBytes);
    }
    return value;
  }

  void sendWithZstd(ProducerRecord<byte[], byte[]> record, int level) {
    kafka.send(
        List.of(record),
        Map.of(
            "compression.type",
            "zstd",
            "compression.zstd.level",
            level,
            "max.request.size",
            16 << 20));
  }
}
