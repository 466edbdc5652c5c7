package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.worker.PluginMetricsTracker;
import io.sidetrack.connect.worker.WorkerQuirks;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@code SinkTaskContext} of one of the sink's tasks. It only records the pauses, rewinds,
 * timeouts and errant records that the task asks for or reports, and Sidetrack acts on them later,
 * on delivery's thread. The sink may call it from any thread.
 *
 * <p>These calls must not reach the worker's own context, which is not thread-safe, and through
 * which a rewind can lose records.
 */
final class DelegateTaskContext implements SinkTaskContext {
  private static final Logger log = LoggerFactory.getLogger(DelegateTaskContext.class);
  private static final long NO_TIMEOUT = Long.MAX_VALUE;

  /** The offsets that this thread has sought in {@link #refuseSeeksDuring}, or null outside it. */
  private static final ThreadLocal<@Nullable Map<TopicPartition, Long>> SEEKS = new ThreadLocal<>();

  final Set<TopicPartition> assigned = ConcurrentHashMap.newKeySet();
  final Set<TopicPartition> paused = ConcurrentHashMap.newKeySet();

  /** For each partition, the lowest offset that the task has asked for and nobody has taken. */
  final Map<TopicPartition, Long> rewinds = new ConcurrentHashMap<>();

  private final Consumer<SinkReports.Report> reports;
  private final Map<String, String> config;
  private final SinkTaskContext workerContext;
  private final AtomicLong timeoutMs = new AtomicLong(NO_TIMEOUT);
  private final PluginMetricsTracker pluginMetrics;
  private final AtomicBoolean commitRequested = new AtomicBoolean();
  private volatile boolean refusesAssignment;

  /** Thrown into a scout that asks for its partitions, which is its first step towards a commit. */
  static final class AssignmentRefusedException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  DelegateTaskContext(
      Map<String, String> config,
      SinkTaskContext workerContext,
      PluginMetricsTracker pluginMetrics,
      Consumer<SinkReports.Report> reports) {
    this.pluginMetrics = pluginMetrics;
    this.reports = reports;
    this.config = config;
    this.workerContext = workerContext;
  }

  /** This context as the sink's task sees it, with the methods that newer workers add. */
  SinkTaskContext proxy() {
    return WorkerQuirks.withPluginMetrics(this, workerContext, pluginMetrics);
  }

  /**
   * Returns the timeout that the task has set, or {@code Long.MAX_VALUE} if none is set. It also
   * clears the timeout, as the worker does, so that the timeout applies to one poll only.
   */
  long takeTimeoutMs() {
    return timeoutMs.getAndSet(NO_TIMEOUT);
  }

  /** Removes and returns the rewinds of the partitions that match. */
  Map<TopicPartition, Long> takeRewinds(Predicate<TopicPartition> matches) {
    Map<TopicPartition, Long> taken = new HashMap<>();
    for (TopicPartition partition : Set.copyOf(rewinds.keySet())) {
      Long offset = matches.test(partition) ? rewinds.remove(partition) : null;
      if (offset != null) {
        taken.put(partition, offset);
      }
    }
    return taken;
  }

  /**
   * Runs a call in which the task has no records to ask for again, so that any offset that it seeks
   * must be one that it has stored itself. A rewind from another thread does not count, since it
   * may be the late failure of an earlier batch.
   *
   * @throws OwnOffsetsException if the task calls {@code offset} meanwhile
   */
  void refuseSeeksDuring(String method, Runnable call) {
    Map<TopicPartition, Long> sought = new HashMap<>();
    SEEKS.set(sought);
    try {
      call.run();
    } finally {
      SEEKS.remove();
    }
    if (!sought.isEmpty()) {
      Map.Entry<TopicPartition, Long> seek = sought.entrySet().iterator().next();
      throw new OwnOffsetsException(seek.getKey(), seek.getValue(), "in " + method);
    }
  }

  void refuseAssignment() {
    refusesAssignment = true;
  }

  /** Whether the task has asked for a commit since the last call. */
  boolean takeCommitRequest() {
    return commitRequested.getAndSet(false);
  }

  void removeMetrics() {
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
    log.debug("The sink asks to rewind to {}@{}", partition, offset);
    requireNonNullElse(SEEKS.get(), rewinds).merge(partition, offset, Math::min);
  }

  @Override
  public void timeout(long timeoutMs) {
    this.timeoutMs.set(timeoutMs > 0 ? timeoutMs : NO_TIMEOUT);
  }

  @Override
  public Set<TopicPartition> assignment() {
    if (refusesAssignment) {
      throw new AssignmentRefusedException();
    }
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

  /** Only the buffered mode heeds this. Otherwise {@code preCommit} follows every batch anyway. */
  @Override
  public void requestCommit() {
    commitRequested.set(true);
  }

  @Override
  public ErrantRecordReporter errantRecordReporter() {
    return (record, error) -> {
      reports.accept(
          new SinkReports.Report(
              this,
              record,
              error == null ? new ConnectException("The sink gave no reason") : error));
      return CompletableFuture.completedFuture(null);
    };
  }
}
