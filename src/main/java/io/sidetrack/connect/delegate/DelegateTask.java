package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One instance of the sink's task, called as the worker would call it: with its own class loader as
 * the context class loader, and with collections that it may modify.
 *
 * <p>Only one thread uses it at a time. Its methods throw whatever the sink throws, except for
 * {@link #stop}.
 */
final class DelegateTask {
  private static final Logger log = LoggerFactory.getLogger(DelegateTask.class);
  private static final OffsetAndMetadata NOTHING_PUT = new OffsetAndMetadata(0);

  final DelegateTaskContext context;
  private final SinkTask task;

  /**
   * For each open partition, the offset that follows the last record put. The sink gets these as
   * the current offsets in {@code preCommit}.
   */
  private final Map<TopicPartition, OffsetAndMetadata> positions = new HashMap<>();

  DelegateTask(SinkTask task, DelegateTaskContext context) {
    this.task = task;
    this.context = context;
  }

  void start() {
    log.trace("Starting the sink's task {}", task.getClass().getName());
    PluginLoader.runWithClassLoaderOf(
        task,
        () -> {
          task.initialize(context.proxy());
          task.start(context.configs());
        });
  }

  /** Closes and opens partitions until the task has exactly the given ones. */
  void updateAssignment(Set<TopicPartition> partitions) {
    if (!partitions.equals(positions.keySet())) {
      close(positions.keySet().stream().filter(open -> !partitions.contains(open)).toList());
      open(partitions.stream().filter(wanted -> !positions.containsKey(wanted)).toList());
    }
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
      close(behind);
      open(behind);
    }
  }

  private void open(Collection<TopicPartition> partitions) {
    if (!partitions.isEmpty()) {
      log.trace("Opening {} in the sink's task", partitions);
      partitions.forEach(partition -> positions.put(partition, NOTHING_PUT));
      context.assigned.addAll(partitions);
      PluginLoader.runWithClassLoaderOf(task, () -> task.open(new ArrayList<>(partitions)));
    }
  }

  private void close(Collection<TopicPartition> partitions) {
    if (!partitions.isEmpty()) {
      log.trace("Closing {} in the sink's task", partitions);
      partitions.forEach(positions::remove);
      PluginLoader.runWithClassLoaderOf(task, () -> task.close(new ArrayList<>(partitions)));
      partitions.forEach(context.assigned::remove);
      partitions.forEach(context.paused::remove);
    }
  }

  /**
   * Whether this task has already been given this record, or a later record of the same source
   * partition, since it last opened that partition.
   */
  boolean hasPutUpTo(SinkRecord record) {
    long offset = record.originalKafkaOffset();
    return offset >= 0
        && offset < positions.getOrDefault(SinkBatch.partitionOf(record), NOTHING_PUT).offset();
  }

  void put(SinkBatch batch) {
    context.rewinds.clear();
    batch.offsetRanges.forEach(
        (partition, range) -> positions.put(partition, new OffsetAndMetadata(range.last() + 1)));
    PluginLoader.runWithClassLoaderOf(task, () -> task.put(new ArrayList<>(batch.records)));
  }

  /**
   * Returns the offsets that the sink's {@code preCommit} reports as written. An empty {@code put}
   * follows, because a sink that defers its errors throws them only there, even when its {@code
   * preCommit} has just reported the failed records as written.
   */
  Map<TopicPartition, OffsetAndMetadata> preCommitAndPutEmpty() {
    Map<TopicPartition, OffsetAndMetadata> returned =
        PluginLoader.callWithClassLoaderOf(task, () -> task.preCommit(new HashMap<>(positions)));
    Map<TopicPartition, OffsetAndMetadata> copy =
        new HashMap<>(requireNonNullElse(returned, Map.of()));
    putEmpty();
    return copy;
  }

  void putEmpty() {
    PluginLoader.runWithClassLoaderOf(task, () -> task.put(new ArrayList<>(0)));
  }

  /**
   * Closes the partitions and stops the task. It never throws, because a broken task often fails
   * here too, with an error that has already been handled.
   */
  void stop() {
    log.trace("Stopping the sink's task {}", task.getClass().getName());
    runIgnoringErrors(() -> close(List.copyOf(positions.keySet())));
    runIgnoringErrors(() -> PluginLoader.runWithClassLoaderOf(task, task::stop));
    context.close();
  }

  private void runIgnoringErrors(Runnable step) {
    try {
      step.run();
    } catch (Throwable e) {
      log.debug("{} threw {} as it stopped", task.getClass().getName(), e.getClass().getName());
    }
  }
}
