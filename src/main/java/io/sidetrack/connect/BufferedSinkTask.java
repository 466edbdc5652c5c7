package io.sidetrack.connect;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delegate.BufferedDelegateSink;
import io.sidetrack.connect.delivery.BufferedEngine;
import io.sidetrack.connect.delivery.TaskEngine;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * The task that the worker runs under {@code sidetrack.mode=buffered}, in place of the task of a
 * sink that keeps its own offsets. It passes the worker's calls on to the {@link BufferedEngine}.
 */
public final class BufferedSinkTask extends WrapperSinkTask {
  private @Nullable BufferedDelegateSink sink;
  private @Nullable BufferedEngine<SinkRecord> engine;

  @Override
  TaskEngine<SinkRecord, ?> createEngine(SidetrackSinkConfig config, EngineParts parts) {
    BufferedDelegateSink created =
        new BufferedDelegateSink(
            config.delegateSettings(), config.topicLayout().replayTopic(), context);
    sink = created;
    parts.closeBeforeEngine(created::close);
    parts.store().provisionBeforeFirstPoll();
    created
        .profile()
        .controlGroup()
        .ifPresent(
            control -> parts.store().giveGroupFirstOffsets(control.group(), control.topic()));
    engine =
        new BufferedEngine<>(
            parts.newContext(created.settings(), created::restarts, created::formatsRead), created);
    return engine;
  }

  @Override
  void afterWork(boolean idle) {
    Map<TopicPartition, Long> seeks = requireNonNull(engine).takeSeeks();
    if (!seeks.isEmpty()) {
      context.offset(seeks);
    }
  }

  @Override
  long takeSinkTimeoutMs() {
    return requireNonNull(sink).takeRequestedTimeoutMs();
  }
}
