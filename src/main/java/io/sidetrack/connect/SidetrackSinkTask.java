package io.sidetrack.connect;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delegate.DelegateSink;
import io.sidetrack.connect.delivery.DeliveryEngine;
import io.sidetrack.connect.delivery.TaskEngine;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import java.util.Collection;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * The task that the worker runs under {@code sidetrack.mode=confirmed}, in place of the sink's
 * task. It passes the worker's calls on to the {@link DeliveryEngine} and the {@link DelegateSink}.
 */
public final class SidetrackSinkTask extends WrapperSinkTask {
  private @Nullable DelegateSink sink;

  @Override
  TaskEngine<SinkRecord, ?> createEngine(SidetrackSinkConfig config, EngineParts parts) {
    DelegateSink created = new DelegateSink(config.delegateSettings(), context);
    sink = created;
    parts.closeBeforeEngine(created::stop);
    return new DeliveryEngine<>(
        parts.newContext(null, created::restarts, created::formatsRead), created);
  }

  @Override
  void openInSink(Collection<TopicPartition> partitions) {
    sink().open(partitions);
  }

  @Override
  void closeInSink(Collection<TopicPartition> partitions) {
    sink().close(partitions);
  }

  @Override
  void afterWork(boolean idle) {
    if (idle) {
      sink().putEmptyIfIdle();
    }
    sink().throwIfSinkKeepsOwnOffsets();
  }

  @Override
  Set<TopicPartition> pausedBySink() {
    return sink().pausedPartitions();
  }

  @Override
  long takeSinkTimeoutMs() {
    return sink().takeRequestedTimeoutMs();
  }

  private DelegateSink sink() {
    return requireNonNull(sink, "the task has not started");
  }
}
