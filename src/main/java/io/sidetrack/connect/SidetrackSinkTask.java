package io.sidetrack.connect;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.sidetrack.connect.delegate.DelegateSink;
import io.sidetrack.connect.delegate.TaskConfigs;
import io.sidetrack.connect.delivery.DeliveryEngine;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.metrics.TaskMetrics;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import io.sidetrack.connect.store.task.KafkaStateStore;
import io.sidetrack.connect.util.Cleanup;
import io.sidetrack.connect.util.KafkaHeaders;
import io.sidetrack.connect.version.Version;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/** Passes the worker's calls to {@link DeliveryEngine}, and its wishes back to the worker. */
public final class SidetrackSinkTask extends SinkTask {
  private static final TopicPartition NEVER_ASSIGNED = new TopicPartition("sidetrack probe", 0);
  private static final long RESUME_TIMEOUT_MS = 250;

  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private final Set<TopicPartition> paused = new HashSet<>();
  private @Nullable DelegateSink sink;
  private @Nullable DeliveryEngine<SinkRecord> delivery;
  private @Nullable RuntimeException commitFailure;

  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public void start(Map<String, String> settings) {
    SidetrackSinkConfig config = new SidetrackSinkConfig(settings);
    int id = TaskConfigs.taskId(settings);
    try {
      KafkaStateStore store = new KafkaStateStore(config.storeSettings(id));
      resources.push(store);
      sink = new DelegateSink(config.delegateSettings(), context);
      resources.push(sink::stop);
      DeliveryMetrics stats = new DeliveryMetrics();
      resources.push(new TaskMetrics(config.name(), id, stats, sink::restarts, sink::formatsRead));
      delivery =
          new DeliveryEngine<>(
              config.deliveryConfig(id),
              sink,
              store,
              stats,
              InstantSource.system(),
              new SplittableRandom());
      resources.push(delivery::stop);
    } catch (RuntimeException e) {
      stop();
      throw e;
    }
    setPollTimeout();
  }

  @Override
  public void open(Collection<TopicPartition> partitions) {
    sink().open(partitions);
    delivery().open(partitions);
    paused.addAll(partitions);
    context.pause(partitions.toArray(TopicPartition[]::new));
    setPollTimeout();
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    delivery().close(partitions);
    sink().close(partitions);
    partitions.forEach(paused::remove);
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    if (commitFailure != null) {
      throw commitFailure;
    }
    handOverByPartition(records);
    boolean running = !records.isEmpty() || connectorIsRunning();
    delivery().doWork(running);
    if (running && records.isEmpty()) {
      sink().idle();
    }
    applyPauses();
    if (delivery().takeCommitRequest()) {
      context.requestCommit();
    }
    setPollTimeout();
    if (!running) {
      armTimeoutForResume();
    }
  }

  /** Never throws, because the worker would rewind. The next {@code put} throws instead. */
  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> current) {
    Map<TopicPartition, Long> positions = new HashMap<>();
    current.forEach((partition, position) -> positions.put(partition, position.offset()));
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    try {
      delivery()
          .offsetsToCommit(positions)
          .forEach(
              (partition, commit) ->
                  offsets.put(
                      partition, new OffsetAndMetadata(commit.offset(), commit.metadata())));
    } catch (RuntimeException e) {
      commitFailure = e;
    }
    setPollTimeout();
    return offsets;
  }

  @Override
  public void stop() {
    while (!resources.isEmpty()) {
      Cleanup.closeQuietly(resources.pop(), "a part of Sidetrack's task");
    }
  }

  /** The worker hands over each partition's records in one run. */
  private void handOverByPartition(Collection<SinkRecord> records) {
    TopicPartition source = NEVER_ASSIGNED;
    List<RawRecord> run = new ArrayList<>();
    for (SinkRecord record : records) {
      if (record.kafkaPartition() != source.partition() || !record.topic().equals(source.topic())) {
        if (!run.isEmpty()) {
          delivery().accept(source, run);
          run = new ArrayList<>();
        }
        source = new TopicPartition(record.topic(), record.kafkaPartition());
      }
      run.add(toRawRecord(source, record));
    }
    if (!run.isEmpty()) {
      delivery().accept(source, run);
    }
  }

  private static RawRecord toRawRecord(TopicPartition source, SinkRecord record) {
    List<Header> headers = List.of();
    if (!record.headers().isEmpty()) {
      headers = new ArrayList<>(record.headers().size());
      for (var header : record.headers()) {
        headers.add(KafkaHeaders.header(header.key(), requireBytes(header.value())));
      }
    }
    return new RawRecord(
        new RecordAddress(source, record.kafkaOffset()),
        record.timestamp() == null ? RawRecord.NO_TIMESTAMP : record.timestamp(),
        record.timestampType(),
        new RecordBytes(requireBytes(record.key()), requireBytes(record.value()), headers));
  }

  private static byte @Nullable [] requireBytes(@Nullable Object data) {
    if (data != null && !(data instanceof byte[])) {
      throw new ConnectException(
          "The task got converted data. Set key.converter, value.converter and header.converter to"
              + " org.apache.kafka.connect.converters.ByteArrayConverter, and use no top-level"
              + " transforms.");
    }
    return (byte[]) data;
  }

  /**
   * The worker calls {@code put} while the connector is paused too, and no API tells. But only a
   * running task passes a resume on to its consumer, which refuses a partition that it lacks.
   */
  private boolean connectorIsRunning() {
    try {
      context.resume(NEVER_ASSIGNED);
      return false;
    } catch (RuntimeException refused) {
      return true;
    }
  }

  private void applyPauses() {
    Set<TopicPartition> wanted = new HashSet<>(delivery().partitionsToPause());
    wanted.addAll(sink().paused());
    if (!wanted.equals(paused)) {
      context.pause(difference(wanted, paused));
      context.resume(difference(paused, wanted));
      paused.clear();
      paused.addAll(wanted);
    }
  }

  private static TopicPartition[] difference(Set<TopicPartition> all, Set<TopicPartition> others) {
    return all.stream().filter(each -> !others.contains(each)).toArray(TopicPartition[]::new);
  }

  /** The worker forgets the timeout at each poll. */
  private void setPollTimeout() {
    context.timeout(Math.min(delivery().pollTimeoutMs(), sink().timeoutMs()));
  }

  /**
   * Resuming the connector breaks off the poll, and the worker polls again with no call to us. That
   * poll would last until the next commit, a minute by default. So the timeout, a plain field, is
   * set once more while the first poll runs.
   */
  private void armTimeoutForResume() {
    for (long delayMs = 1; delayMs <= 100; delayMs *= 10) {
      CompletableFuture.delayedExecutor(delayMs, MILLISECONDS, Runnable::run)
          .execute(() -> context.timeout(RESUME_TIMEOUT_MS));
    }
  }

  private DelegateSink sink() {
    return requireNonNull(sink, "the task has not started");
  }

  private DeliveryEngine<SinkRecord> delivery() {
    return requireNonNull(delivery, "the task has not started");
  }
}
