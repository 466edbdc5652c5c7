package io.sidetrack.connect.delegate;

import io.sidetrack.connect.worker.WorkerQuirks;
import io.sidetrack.connect.worker.WorkerQuirks.PluginMetricsTracker;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;

/**
 * The context of one of the sink's tasks. It only notes what the task asks for: the worker's own
 * context is not thread-safe, and a rewind through it can lose records.
 *
 * <p>The task sees a proxy, which also has the methods that newer workers add.
 */
final class DelegateTaskContext implements SinkTaskContext {
  /** A record that the sink handed to its errant-record reporter. */
  record ErrantRecordReport(SinkRecord record, Throwable error) {}

  final Set<TopicPartition> assigned = ConcurrentHashMap.newKeySet();
  final Set<TopicPartition> paused = ConcurrentHashMap.newKeySet();
  final Map<TopicPartition, Long> rewinds = new ConcurrentHashMap<>();
  final Queue<ErrantRecordReport> reports = new ConcurrentLinkedQueue<>();

  private final Map<String, String> config;
  private final SinkTaskContext workerContext;
  private final AtomicLong timeoutMs = new AtomicLong(Long.MAX_VALUE);
  private final PluginMetricsTracker pluginMetrics = new PluginMetricsTracker();

  DelegateTaskContext(Map<String, String> config, SinkTaskContext worker) {
    this.config = config;
    this.workerContext = worker;
  }

  /** This context as the sink's task sees it, with the methods that newer workers add. */
  SinkTaskContext proxy() {
    return WorkerQuirks.withPluginMetrics(this, workerContext, pluginMetrics);
  }

  /** The timeout that the task has set since the last call, as the worker's lasts one poll. */
  long takeTimeoutMs() {
    return timeoutMs.getAndSet(Long.MAX_VALUE);
  }

  void close() {
    pluginMetrics.removeAll();
  }

  @Override
  public Map<String, String> configs() {
    return new HashMap<>(config);
  }

  @Override
  public void offset(Map<TopicPartition, Long> offsets) {
    offsets.forEach(
        (partition, offset) -> {
          if (offset != null) {
            offset(partition, offset);
          }
        });
  }

  @Override
  public void offset(TopicPartition partition, long offset) {
    rewinds.merge(partition, offset, Math::min);
  }

  @Override
  public void timeout(long timeoutMs) {
    this.timeoutMs.set(timeoutMs > 0 ? timeoutMs : Long.MAX_VALUE);
  }

  @Override
  public Set<TopicPartition> assignment() {
    return new HashSet<>(assigned);
  }

  @Override
  public void pause(TopicPartition... partitions) {
    paused.addAll(Arrays.asList(partitions));
  }

  @Override
  public void resume(TopicPartition... partitions) {
    Arrays.stream(partitions).forEach(paused::remove);
  }

  /** There is nothing to ask for: every window ends in {@code preCommit}. */
  @Override
  public void requestCommit() {}

  @Override
  public ErrantRecordReporter errantRecordReporter() {
    return (record, error) -> {
      reports.add(
          new ErrantRecordReport(
              record, error == null ? new ConnectException("The sink gave no reason") : error));
      return CompletableFuture.completedFuture(null);
    };
  }
}
