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
 * One instance of the sink's task, called as the worker would call it. One thread uses it at a
 * time, and its methods throw whatever the sink throws.
 */
final class DelegateTask {
  private static final Logger log = LoggerFactory.getLogger(DelegateTask.class);
  private static final OffsetAndMetadata NOTHING_PUT = new OffsetAndMetadata(0);

  final DelegateTaskContext context;
  private final SinkTask task;

  /** For each open partition, the offset after the last one that was put. */
  private final Map<TopicPartition, OffsetAndMetadata> positions = new HashMap<>();

  DelegateTask(SinkTask task, DelegateTaskContext context) {
    this.task = task;
    this.context = context;
  }

  void start() {
    PluginLoader.runWithClassLoaderOf(
        task,
        () -> {
          task.initialize(context.proxy());
          task.start(context.configs());
        });
  }

  /** Closes and opens partitions until the task has just these. */
  void updateAssignment(Set<TopicPartition> partitions) {
    if (!partitions.equals(positions.keySet())) {
      close(positions.keySet().stream().filter(open -> !partitions.contains(open)).toList());
      open(partitions.stream().filter(wanted -> !positions.containsKey(wanted)).toList());
    }
  }

  /** A sink that tracks its highest offset would drop, or confirm unwritten, an older record. */
  void reopenPartitionsForOlderOffsets(SinkBatch batch) {
    List<TopicPartition> behind = new ArrayList<>(0);
    batch.offsetRanges.forEach(
        (partition, span) -> {
          if (span.first() < positions.getOrDefault(partition, NOTHING_PUT).offset()) {
            behind.add(partition);
          }
        });
    close(behind);
    open(behind);
  }

  private void open(Collection<TopicPartition> partitions) {
    if (!partitions.isEmpty()) {
      partitions.forEach(partition -> positions.put(partition, NOTHING_PUT));
      context.assigned.addAll(partitions);
      PluginLoader.runWithClassLoaderOf(task, () -> task.open(new ArrayList<>(partitions)));
    }
  }

  private void close(Collection<TopicPartition> partitions) {
    if (!partitions.isEmpty()) {
      partitions.forEach(positions::remove);
      PluginLoader.runWithClassLoaderOf(task, () -> task.close(new ArrayList<>(partitions)));
      partitions.forEach(context.assigned::remove);
      partitions.forEach(context.paused::remove);
    }
  }

  /** Whether the record bears coordinates that this task has been given. */
  boolean wasPut(SinkRecord record) {
    long offset = record.originalKafkaOffset();
    return offset >= 0
        && offset < positions.getOrDefault(SinkBatch.partitionOf(record), NOTHING_PUT).offset();
  }

  void put(SinkBatch batch) {
    context.rewinds.clear();
    batch.offsetRanges.forEach(
        (partition, span) -> positions.put(partition, new OffsetAndMetadata(span.last() + 1)));
    PluginLoader.runWithClassLoaderOf(task, () -> task.put(new ArrayList<>(batch.records)));
  }

  /**
   * Asks what has been written. A sink that defers its errors throws them from the empty put that
   * follows, although its {@code preCommit} has just confirmed the records.
   */
  Map<TopicPartition, OffsetAndMetadata> preCommitAndPutEmpty() {
    Map<TopicPartition, OffsetAndMetadata> answer =
        PluginLoader.callWithClassLoaderOf(task, () -> task.preCommit(new HashMap<>(positions)));
    Map<TopicPartition, OffsetAndMetadata> copy =
        new HashMap<>(requireNonNullElse(answer, Map.of()));
    putEmpty();
    return copy;
  }

  void putEmpty() {
    PluginLoader.runWithClassLoaderOf(task, () -> task.put(new ArrayList<>(0)));
  }

  /** Never throws. A broken task often fails here too, with the error that is already known. */
  void stop() {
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
