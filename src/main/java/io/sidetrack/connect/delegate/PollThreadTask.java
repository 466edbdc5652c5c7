package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.worker.PluginMetricsTracker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One instance of a buffered sink's task, called on the caller's thread with its own class loader
 * as the context class loader. Every method but {@link #stop} throws whatever the sink throws.
 */
final class PollThreadTask {
  private static final Logger log = LoggerFactory.getLogger(PollThreadTask.class);

  /** How long a task whose {@code stop} keeps throwing is asked again. */
  private static final Duration STOP_RETRY_TIME = Duration.ofSeconds(30);

  private static final int MAX_STOP_CALLS = 1_000;

  /** What the task may do, which decides the context that it gets. */
  enum Role {
    /** It writes records, and gives its offsets in {@code preCommit}. */
    WRITER,
    /** It writes records and commits to the group, for which it needs the worker's own context. */
    GROUP_COMMITTER,
    /** It only shows which records fail. */
    SCOUT
  }

  final DelegateTaskContext context;

  private final Supplier<SinkTask> constructor;
  private final SinkTaskContext workerContext;
  private final Role role;
  private @Nullable SinkTask task;

  PollThreadTask(
      Supplier<SinkTask> constructor,
      Map<String, String> config,
      SinkTaskContext workerContext,
      Role role,
      Consumer<SinkReports.Report> reports) {
    this.constructor = constructor;
    this.workerContext = workerContext;
    this.role = role;
    context =
        new DelegateTaskContext(
            config,
            workerContext,
            new PluginMetricsTracker(null),
            role == Role.SCOUT ? report -> {} : reports);
    if (role == Role.SCOUT) {
      context.refuseAssignment();
    }
  }

  void start(List<TopicPartition> partitions) {
    task = constructor.get();
    call(sink -> sink.initialize(role == Role.GROUP_COMMITTER ? workerContext : context.proxy()));
    call(sink -> sink.start(context.configs()));
    open(partitions);
  }

  void openIfClosed(TopicPartition partition) {
    if (!context.assigned.contains(partition)) {
      open(List.of(partition));
    }
  }

  private void open(List<TopicPartition> partitions) {
    log.trace("Opening {} in the sink's task", partitions);
    context.assigned.addAll(partitions);
    call(sink -> sink.open(new ArrayList<>(partitions)));
  }

  void put(List<SinkRecord> records) {
    try {
      call(sink -> sink.put(new ArrayList<>(records)));
    } catch (DelegateTaskContext.AssignmentRefusedException e) {
      log.debug("The scout has taken its records, and was then kept from committing them");
    }
  }

  /** Returns the sink's answer about those of the partitions that this task has open. */
  Map<TopicPartition, Long> preCommit(Map<TopicPartition, Long> positions) {
    Map<TopicPartition, OffsetAndMetadata> current = new HashMap<>();
    positions.forEach(
        (partition, offset) -> {
          if (context.assigned.contains(partition)) {
            current.put(partition, new OffsetAndMetadata(offset));
          }
        });
    Map<TopicPartition, Long> answer = new HashMap<>();
    call(
        sink ->
            requireNonNullElse(sink.preCommit(current), Map.<TopicPartition, OffsetAndMetadata>of())
                .forEach((partition, offset) -> answer.put(partition, offset.offset())));
    return answer;
  }

  /**
   * Stops the task, and ignores its errors. A task that commits to the group is not closed first,
   * because its {@code close} would move the worker's consumer, and could swallow the wake-up by
   * which the worker pauses the connector.
   */
  void stop() {
    if (task == null) {
      return;
    }
    if (role == Role.WRITER) {
      returnsNormally(sink -> sink.close(new ArrayList<>(context.assigned)));
    }
    // Iceberg's stop closes its files before it stops its coordinator, and throws at each file that
    // it cannot write. Only a call that gets past them all ends the coordinator's thread.
    long deadline = System.nanoTime() + STOP_RETRY_TIME.toNanos();
    int calls = 1;
    while (!returnsNormally(SinkTask::stop)
        && role != Role.WRITER
        && calls < MAX_STOP_CALLS
        && System.nanoTime() < deadline) {
      calls++;
    }
    context.removeMetrics();
    task = null;
  }

  private boolean returnsNormally(Consumer<SinkTask> call) {
    try {
      call(call);
      return true;
    } catch (Throwable e) {
      PluginLoader.rethrowIfFatal(e);
      log.debug("The sink's task threw {} as it stopped", e.getClass().getName());
      return false;
    }
  }

  private void call(Consumer<SinkTask> call) {
    SinkTask sink = requireNonNull(task, "the sink's task has not started");
    PluginLoader.runWithClassLoaderOf(sink, () -> call.accept(sink));
  }
}
