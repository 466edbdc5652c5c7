package io.sidetrack.connect.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.testplugins.CountingSinkConnector;
import io.sidetrack.connect.testplugins.OneBadTaskSinkConnector;
import io.sidetrack.connect.testplugins.Tally;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A wrapped sink that only counts records, with one task for each partition of its topic. */
public final class CountedSink {
  final Tally tally = new Tally(Folders.scratch("counted").resolve("tally"));
  final Map<String, String> plain;
  final String topic;
  private final Sandbox box;
  private final Worker worker;
  private final String suffix;
  private final int partitions;
  private final KafkaTestClient kafka;
  private DeployedConnector sink;

  public CountedSink(Sandbox box, String suffix, int partitions) {
    this(box, SharedServers.worker(), suffix, partitions);
  }

  CountedSink(Sandbox box, Worker worker, String suffix, int partitions) {
    this.box = box;
    this.worker = worker;
    this.suffix = suffix;
    this.partitions = partitions;
    kafka = worker.broker().kafka();
    topic = box.name(suffix + "_source");
    kafka.createTopic(topic, partitions, Map.of("message.timestamp.after.max.ms", "86400000"));
    plain = ConnectorConfigs.sink(CountingSinkConnector.class.getName(), topic);
    plain.put("value.converter", ConnectorConfigs.STRING_CONVERTER);
    plain.put("tasks.max", Integer.toString(partitions));
    plain.put(Tally.FILE, tally.file());
  }

  CountedSink with(String key, String value) {
    plain.put(key, value);
    return this;
  }

  /** This task fails at its first record, with this message among the causes. */
  public CountedSink withFailingTask(int task, String message) {
    return with("connector.class", OneBadTaskSinkConnector.class.getName())
        .with(OneBadTaskSinkConnector.BAD_TASK, Integer.toString(task))
        .with(OneBadTaskSinkConnector.MESSAGE, message)
        .with("sidetrack.rules", "fatal")
        .with(
            "sidetrack.rules.fatal.when",
            "error.code == '" + OneBadTaskSinkConnector.SQL_STATE + "'")
        .with("sidetrack.rules.fatal.verdict", "fail");
  }

  Map<String, String> wrapped() {
    return ConnectorConfigs.wrap(plain, worker.broker());
  }

  public CountedSink deploy() {
    return deploy(wrapped());
  }

  CountedSink deploy(Map<String, String> config) {
    sink = box.deploy(worker, suffix, config);
    return this;
  }

  /** Creates the connector with no task, until it is resumed. */
  CountedSink deployStopped(Map<String, String> config) {
    sink = worker.connector(box.name(suffix));
    worker
        .api()
        .call(
            "POST",
            "/connectors",
            Map.of("name", name(), "config", config, "initial_state", "STOPPED"));
    return this;
  }

  public DeployedConnector sink() {
    return sink;
  }

  String name() {
    return sink.name();
  }

  /** Sends records until a task has failed, and waits until the others have delivered them all. */
  public void failTheTask() {
    Wait.patiently()
        .until(
            () -> {
              send(partitions);
              return sink.taskStates().contains("FAILED");
            });
    Wait.patiently().until(() -> sink.lag(topic) == 0);
  }

  /** Sends records, and waits until they are committed. */
  public CountedSink deliver(int count) {
    send(count);
    sink.awaitNoLag(topic);
    return this;
  }

  public void send(int count) {
    send(count, Duration.ZERO);
  }

  /** Sends records whose timestamps lie this far in the future, in turn to each partition. */
  void send(int count, Duration ahead) {
    kafka.send(records(count, ahead));
  }

  /** Writes the records and a marker to each partition. */
  void sendInTransaction(int count, boolean commit) {
    Map<String, Object> settings = new HashMap<>(worker.broker().clientSettings());
    settings.put("transactional.id", topic);
    try (KafkaProducer<byte[], byte[]> producer =
        new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      records(count, Duration.ZERO).forEach(producer::send);
      producer.flush();
      if (commit) {
        producer.commitTransaction();
      } else {
        producer.abortTransaction();
      }
    }
  }

  private List<ProducerRecord<byte[], byte[]>> records(int count, Duration ahead) {
    long time = System.currentTimeMillis() + ahead.toMillis();
    byte[] value = KafkaTestClient.bytes("v");
    return IntStream.range(0, count)
        .mapToObj(i -> new ProducerRecord<byte[], byte[]>(topic, i % partitions, time, null, value))
        .toList();
  }

  /** The options that make a command ask Connect too. */
  String connect() {
    return "--connect-url=" + worker.api().url();
  }

  Cli.Run status(String... options) {
    Object[] line = Stream.concat(Stream.of("status", name()), Stream.of(options)).toArray();
    return new Cli(worker.broker().bootstrapServers()).run(line);
  }

  JsonNode json(String... options) {
    return status(Stream.concat(Stream.of("--json"), Stream.of(options)).toArray(String[]::new))
        .ok()
        .json();
  }

  JsonNode awaitState(String exactState, String... options) {
    return await(status -> status.path("exactState").asText().equals(exactState), options);
  }

  JsonNode await(Predicate<JsonNode> wanted, String... options) {
    return Wait.patiently()
        .pollInterval(Duration.ofSeconds(2))
        .ignoreExceptionsInstanceOf(AssertionError.class)
        .until(() -> json(options), wanted);
  }
}
