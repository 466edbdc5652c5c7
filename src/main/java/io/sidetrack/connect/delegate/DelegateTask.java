package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.profile.SinkProfile;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One instance of the sink's task, called as the worker would call it: from one thread, with its
 * own class loader as the context class loader, and with collections that it may modify.
 *
 * <p>The methods that call the sink may be used only in a job on {@link #thread}, and throw
 * whatever the sink throws.
 *
 * <p>{@code start}, {@code open} and {@code stop} have a deadline. {@code put}, {@code preCommit}
 * and {@code close} have none, because a sink writes in them. If such a call were given up, it
 * could later write an old record over a newer one from the task's successor.
 */
final class DelegateTask {
  private static final Logger log = LoggerFactory.getLogger(DelegateTask.class);
  private static final OffsetAndMetadata NOTHING_PUT = new OffsetAndMetadata(0);

  final DelegateTaskContext context;
  final DelegateTaskThread thread;
  private final Supplier<SinkTask> constructor;
  private final CallDeadline.OfLifecycle deadlines;

  /**
   * For each open partition, the offset that follows the last record put. The sink gets these as
   * the current offsets in {@code preCommit}.
   */
  private final Map<TopicPartition, OffsetAndMetadata> positions = new HashMap<>();

  /** For each partition, the offset that follows the highest record that was ever put. */
  private final Map<TopicPartition, Long> highestPositions = new ConcurrentHashMap<>();

  /** The task's last batch, unless the task has confirmed it. Only delivery's thread uses this. */
  @Nullable SinkBatch unconfirmedBatch;

  private @Nullable SinkTask task;
  private volatile @Nullable PendingJob<Boolean> stopped;
  private boolean mayHaveRecords;

  DelegateTask(
      Supplier<SinkTask> constructor,
      DelegateTaskContext context,
      DelegateTaskThread thread,
      CallDeadline.OfLifecycle deadlines) {
    this.constructor = constructor;
    this.context = context;
    this.thread = thread;
    this.deadlines = deadlines;
  }

  /** Does nothing if the task's stop was asked for while this job waited for its turn. */
  void start() {
    if (stopped != null) {
      return;
    }
    log.trace("Starting the sink's task");
    context.refuseSeeksDuring(
        "start",
        () ->
            thread.callWithDeadline(
                "start",
                deadlines.start(),
                () -> {
                  task = constructor.get();
                  withClassLoader(sink -> sink.initialize(context.proxy()));
                  withClassLoader(sink -> sink.start(context.configs()));
                }));
  }

  /** Closes and opens partitions until the task has exactly the given ones. */
  void updateAssignment(Set<TopicPartition> partitions) {
    if (!partitions.equals(positions.keySet())) {
      closeAllBut(partitions);
      open(partitions.stream().filter(wanted -> !positions.containsKey(wanted)).toList());
    }
  }

  void closeAllBut(Set<TopicPartition> kept) {
    close(positions.keySet().stream().filter(open -> !kept.contains(open)).toList());
  }

  /**
   * Closes and reopens each partition in which the batch goes back to an offset that was already
   * put. A sink that tracks its highest offset would otherwise drop the older record, or confirm it
   * without writing it.
   */
  void reopenPartitionsForOlderOffsets(SinkBatch batch) {
    List<TopicPartition> behind = new ArrayList<>(0);
    batch.offsetRanges.forEach(
        (partition, range) -> {
          if (range.first() < positions.getOrDefault(partition, NOTHING_PUT).offset()) {
            behind.add(partition);
          }
        });
    if (!behind.isEmpty()) {
      log.debug(
          "Reopening {} in the sink's task, because the batch goes back to an earlier offset",
          behind);
      reopen(behind);
    }
  }

  /** Closes and opens those of the partitions that are open. */
  void reopen(Collection<TopicPartition> partitions) {
    List<TopicPartition> open = partitions.stream().filter(positions::containsKey).toList();
    close(open);
    open(open);
  }

  private void open(Collection<TopicPartition> partitions) {
    if (!partitions.isEmpty()) {
      log.trace("Opening {} in the sink's task", partitions);
      partitions.forEach(partition -> positions.put(partition, NOTHING_PUT));
      context.assigned.addAll(partitions);
      context.refuseSeeksDuring(
          "open",
          () ->
              thread.callWithDeadline(
                  "open",
                  deadlines.open(),
                  () -> withClassLoader(sink -> sink.open(new ArrayList<>(partitions)))));
    }
  }

  private void close(Collection<TopicPartition> partitions) {
    if (!partitions.isEmpty()) {
      log.trace("Closing {} in the sink's task", partitions);
      partitions.forEach(positions::remove);
      call("close", sink -> sink.close(new ArrayList<>(partitions)));
      partitions.forEach(context.assigned::remove);
      partitions.forEach(context.paused::remove);
    }
  }

  /**
   * The offset after the highest record of the partition that this task was ever given, or 0. Any
   * thread may call this.
   */
  long highestPosition(TopicPartition partition) {
    return highestPositions.getOrDefault(partition, 0L);
  }

  /** Submits a job that may put records. Delivery's thread calls this. */
  <T> PendingJob<T> submitWithRecords(Supplier<T> job) {
    mayHaveRecords = true;
    return thread.submit(job);
  }

  /** Whether this task has been given a record, or a job that is under way may give it one. */
  boolean mayHaveRecords() {
    return mayHaveRecords;
  }

  void put(SinkBatch batch) {
    batch.offsetRanges.forEach(
        (partition, range) -> {
          positions.put(partition, new OffsetAndMetadata(range.last() + 1));
          highestPositions.merge(partition, range.last() + 1, Math::max);
        });
    call("put", sink -> sink.put(new ArrayList<>(batch.records)));
  }

  /**
   * Returns the offsets that the sink's {@code preCommit} reports as written. An empty {@code put}
   * follows, because a sink that defers its errors throws them only there, even when its {@code
   * preCommit} has just reported the failed records as written.
   */
  Map<TopicPartition, OffsetAndMetadata> preCommitAndPutEmpty() {
    Map<TopicPartition, OffsetAndMetadata> copy = new HashMap<>();
    call(
        "preCommit",
        sink ->
            copy.putAll(requireNonNullElse(sink.preCommit(new HashMap<>(positions)), Map.of())));
    putEmpty();
    return copy;
  }

  void clearStoredFailure(SinkProfile profile) {
    withClassLoader(profile::clearStoredFailure);
  }

  void putEmpty() {
    call("put", sink -> sink.put(new ArrayList<>(0)));
  }

  /**
   * Has the task close its partitions and stop, after any call that is under way. Any thread may
   * call this, and more than once.
   *
   * @return a job that ends when the task has stopped or has been abandoned
   */
  synchronized PendingJob<Boolean> stopInBackground() {
    PendingJob<Boolean> job = stopped;
    if (job == null) {
      job = thread.run(this::stop);
      thread.shutdown();
      stopped = job;
    }
    return job;
  }

  /** Never throws, because a broken task often fails here too, with an error already handled. */
  private void stop() {
    if (task != null) {
      log.trace("Stopping the sink's task");
      runIgnoringErrors(() -> closeAllBut(Set.of()));
      runIgnoringErrors(
          () ->
              thread.callWithDeadline(
                  "stop", deadlines.stop(), () -> withClassLoader(SinkTask::stop)));
      context.removeMetrics();
    }
  }

  private void call(String method, Consumer<SinkTask> call) {
    thread.call(method, () -> withClassLoader(call));
  }

  private void withClassLoader(Consumer<SinkTask> call) {
    SinkTask sink = requireNonNull(task, "the sink's task has not started");
    PluginLoader.runWithClassLoaderOf(sink, () -> call.accept(sink));
  }

  private static void runIgnoringErrors(Runnable step) {
    try {
      step.run();
    } catch (Throwable e) {
      log.debug("The sink's task threw {} as it stopped", e.getClass().getName());
    }
  }
}
