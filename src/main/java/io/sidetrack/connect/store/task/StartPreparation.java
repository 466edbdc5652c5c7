package io.sidetrack.connect.store.task;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.KafkaErrorTranslator;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a task in buffered mode does in Kafka before the worker's consumer first polls. Each step
 * blocks for a bounded time, and only warns if it fails, because the task can run without it.
 */
final class StartPreparation {
  private static final Logger log = LoggerFactory.getLogger(StartPreparation.class);

  /** With Kafka down, a step ends sooner: when its first request times out. */
  private static final Duration STEP_TIMEOUT = Duration.ofSeconds(20);

  private final ClusterAdmin cluster;
  private final StoreInitializer initializer;
  private final Executor topicCheckExecutor;

  StartPreparation(
      ClusterAdmin cluster, StoreInitializer initializer, Executor topicCheckExecutor) {
    this.cluster = cluster;
    this.initializer = initializer;
    this.topicCheckExecutor = topicCheckExecutor;
  }

  void provisionUnlessExists(String replayTopic) {
    runOrWarn(
        () -> {
          if (cluster.describeTopic(replayTopic).isPresent()) {
            log.debug("Topic {} exists, so it is checked when a partition is opened", replayTopic);
          } else {
            initializer.provisionTopicsForLargestSource();
          }
        },
        "Topic %s may not exist when the worker's consumer asks for it. The broker may then create it with its default settings, or the consumer may need minutes to notice it. The task tries again when it opens a partition."
            .formatted(replayTopic));
  }

  void giveGroupFirstOffsets(String group, String topic) {
    runOrWarn(
        () -> commitEndWhereNoOffset(group, topic),
        "The sink's group %s may have no committed offset in topic %s. If so, the sink can lose records if its task restarts before its first commit."
            .formatted(group, topic));
  }

  private void commitEndWhereNoOffset(String group, String topic) {
    List<TopicPartition> partitions = cluster.partitionsOf(topic);
    if (partitions.isEmpty()) {
      throw new ClusterException(
          "The topic does not exist.", "Create it before you start the connector.", null);
    }
    // The end is read first. So if another task's sink starts meanwhile, this task either sees that
    // task's commit or commits an offset that is below everything which that sink has written.
    Map<TopicPartition, Long> ends = cluster.lastStableOffsets(partitions);
    ends.keySet().removeAll(cluster.committedOffsets(group).keySet());
    if (ends.isEmpty()) {
      log.debug("Group {} has an offset for each partition of {}", group, topic);
    } else if (cluster.commitUnlessGroupHasMembers(group, ends)) {
      log.info("Gave the sink's group {} its first offsets: {}", group, ends);
    } else {
      log.info("The sink's group {} has members, so it was given no first offsets", group);
    }
  }

  private void runOrWarn(Runnable step, String consequence) {
    try {
      CompletableFuture.runAsync(step, topicCheckExecutor)
          .get(STEP_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException | RejectedExecutionException e) {
      Throwable cause = KafkaErrorTranslator.unwrap(e);
      log.warn(
          "{} {} {}",
          consequence,
          cause.getMessage(),
          cause instanceof ClusterException failure ? failure.advice() : "");
    } catch (TimeoutException e) {
      log.warn(
          "{} Kafka took more than {} s. Check sidetrack.kafka.bootstrap.servers and the brokers.",
          consequence,
          STEP_TIMEOUT.toSeconds());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
