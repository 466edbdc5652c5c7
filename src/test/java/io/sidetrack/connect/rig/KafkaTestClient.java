package io.sidetrack.connect.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * A test's clients for one cluster. They create topics, write records, and read back records and
 * offsets.
 */
public final class KafkaTestClient implements AutoCloseable {
  private final Map<String, Object> settings;
  private final Admin admin;
  private final KafkaProducer<byte[], byte[]> producer;

  public KafkaTestClient(Map<String, String> clientSettings) {
    settings = Map.copyOf(clientSettings);
    admin = Admin.create(settings);
    producer =
        new KafkaProducer<>(
            with(Map.of("linger.ms", 5, "batch.size", 128 << 10, "max.request.size", 16 << 20)),
            new ByteArraySerializer(),
            new ByteArraySerializer());
  }

  /** A record of UTF-8 text. Key and value may be null. */
  public static ProducerRecord<byte[], byte[]> record(String topic, String key, String value) {
    return new ProducerRecord<>(topic, bytes(key), bytes(value));
  }

  public static byte[] bytes(String text) {
    return text == null ? null : text.getBytes(UTF_8);
  }

  public static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, UTF_8);
  }

  /** The last header of that name as text, or null. */
  public static String header(ConsumerRecord<?, ?> record, String name) {
    Header header = record.headers().lastHeader(name);
    return header == null ? null : text(header.value());
  }

  public Admin admin() {
    return admin;
  }

  public void createTopic(String topic, int partitions, Map<String, String> config) {
    NewTopic request = new NewTopic(topic, partitions, (short) 1).configs(config);
    Unchecked.get(admin.createTopics(List.of(request)).all()::get);
    Wait.patiently().ignoreExceptions().until(() -> endOffsets(topic).size() == partitions);
  }

  public void alterTopic(String topic, String key, String value) {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    AlterConfigOp change = new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
    Unchecked.get(admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all()::get);
    Wait.patiently()
        .until(
            () -> admin.describeConfigs(List.of(resource)).all().get().get(resource),
            config -> config.get(key).value().equals(value));
  }

  public void deleteTopic(String topic) {
    Unchecked.get(admin.deleteTopics(List.of(topic)).all()::get);
    Wait.patiently().until(() -> !exists(topic));
  }

  /** Sends records through a producer of its own, with these settings, such as a codec. */
  public void send(
      List<ProducerRecord<byte[], byte[]>> records, Map<String, Object> producerSettings) {
    try (KafkaProducer<byte[], byte[]> own =
        new KafkaProducer<>(
            with(producerSettings), new ByteArraySerializer(), new ByteArraySerializer())) {
      List<Future<RecordMetadata>> sent = records.stream().map(own::send).toList();
      own.flush();
      sent.forEach(future -> Unchecked.get(future::get));
    }
  }

  /** Asks about this topic alone, because tests poll it, and the shared cluster has many topics. */
  public boolean exists(String topic) {
    try {
      admin
          .describeTopics(List.of(topic))
          .allTopicNames()
          .toCompletionStage()
          .toCompletableFuture()
          .join();
      return true;
    } catch (CompletionException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return false;
      }
      throw e;
    }
  }

  public RecordMetadata send(ProducerRecord<byte[], byte[]> record) {
    return send(List.of(record)).get(0);
  }

  /** Returns where each record went, once the broker has them all. */
  public List<RecordMetadata> send(List<ProducerRecord<byte[], byte[]>> records) {
    List<Future<RecordMetadata>> sent = records.stream().map(producer::send).toList();
    producer.flush();
    return sent.stream().map(future -> Unchecked.get(future::get)).toList();
  }

  /** Every committed record that the topic holds now, in order within each partition. */
  public List<ConsumerRecord<byte[], byte[]>> read(String topic) {
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    read(topic, records::add);
    return records;
  }

  /**
   * Passes the topic's committed records to the reader one at a time, for a topic that is too large
   * for memory.
   */
  public void read(String topic, Consumer<ConsumerRecord<byte[], byte[]>> reader) {
    List<TopicPartition> partitions = partitions(topic);
    try (KafkaConsumer<byte[], byte[]> consumer =
        consumer(Map.of("isolation.level", "read_committed", "fetch.max.wait.ms", 20))) {
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      Instant deadline = Instant.now().plus(Wait.DEFAULT_TIMEOUT);
      while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
        if (Instant.now().isAfter(deadline)) {
          throw new IllegalStateException("Could not read " + topic + " up to " + ends);
        }
        consumer.poll(Duration.ofMillis(100)).forEach(reader);
      }
    }
  }

  /**
   * Runs the action while a transaction is open in the topic's first partition, and then aborts the
   * transaction. Until then, no reader of committed records reaches that partition's end.
   */
  public void duringAbortedTransaction(String topic, Runnable action) {
    Map<String, Object> transactional =
        with(Map.of("transactional.id", topic, "transaction.timeout.ms", 300_000));
    try (var writer =
        new KafkaProducer<>(transactional, new ByteArraySerializer(), new ByteArraySerializer())) {
      writer.initTransactions();
      writer.beginTransaction();
      writer.send(new ProducerRecord<>(topic, 0, null, new byte[1]));
      writer.flush();
      action.run();
      writer.abortTransaction();
    }
  }

  public KafkaConsumer<byte[], byte[]> consumer(Map<String, Object> extra) {
    return new KafkaConsumer<>(
        with(extra), new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  /**
   * Returns how many records were ever written to the topic, or 0 if it does not exist. It is cheap
   * enough to poll.
   */
  public long count(String topic) {
    return exists(topic) ? endOffsets(topic).values().stream().mapToLong(end -> end).sum() : 0;
  }

  public Map<TopicPartition, Long> endOffsets(String topic) {
    Map<TopicPartition, OffsetSpec> request =
        partitions(topic).stream().collect(toMap(p -> p, p -> OffsetSpec.latest()));
    return Unchecked.get(admin.listOffsets(request).all()::get).entrySet().stream()
        .collect(toMap(Map.Entry::getKey, end -> end.getValue().offset()));
  }

  public Map<TopicPartition, Long> committed(String group) {
    return Unchecked.get(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()::get)
        .entrySet()
        .stream()
        .filter(commit -> commit.getValue() != null)
        .collect(toMap(Map.Entry::getKey, commit -> commit.getValue().offset()));
  }

  /** Returns the number of the topic's records that the group has not committed. */
  public long lag(String group, String topic) {
    Map<TopicPartition, Long> committed = committed(group);
    return endOffsets(topic).entrySet().stream()
        .mapToLong(end -> end.getValue() - committed.getOrDefault(end.getKey(), 0L))
        .sum();
  }

  private List<TopicPartition> partitions(String topic) {
    return Unchecked.get(admin.describeTopics(List.of(topic)).allTopicNames()::get)
        .get(topic)
        .partitions()
        .stream()
        .map(partition -> new TopicPartition(topic, partition.partition()))
        .toList();
  }

  private Map<String, Object> with(Map<String, Object> extra) {
    Map<String, Object> all = new HashMap<>(settings);
    all.putAll(extra);
    return all;
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
    admin.close(Duration.ZERO);
  }
}
