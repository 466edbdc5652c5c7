package io.sidetrack.connect.store.task;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.kafka.OrderedProducer.TopicRecord;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes failed records and events, and finds the reason when a write is slow or fails.
 *
 * <p>A Kafka producer reports little when its topic was deleted or the topic's {@code
 * max.message.bytes} was lowered. So a slow write triggers a check of its topics, and is aborted
 * with the check's explanation if the check fails. After a failed write, nothing more is sent to
 * its topics until they pass the check.
 */
final class FailedRecordProducer implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(FailedRecordProducer.class);
  private static final long SLOW_WRITE_MS = 2000;

  private final TopicProvisioner provisioner;
  private final Executor topicCheckExecutor;
  private final OrderedProducer defaultProducer;
  private final OrderedProducer largeRecordProducer;
  private final Set<String> topicsToRecheck = ConcurrentHashMap.newKeySet();

  FailedRecordProducer(
      KafkaClientFactory clients, TopicProvisioner provisioner, Executor topicCheckExecutor) {
    this.provisioner = provisioner;
    this.topicCheckExecutor = topicCheckExecutor;
    this.defaultProducer = new OrderedProducer(clients, "letters");
    this.largeRecordProducer = new OrderedProducer(clients, "large-letters");
  }

  CompletableFuture<List<RecordAddress>> write(List<TopicRecord> records) {
    Set<String> topics = records.stream().map(TopicRecord::topic).collect(Collectors.toSet());
    CompletableFuture<List<RecordAddress>> written;
    if (Collections.disjoint(topics, topicsToRecheck)) {
      written = sendWithWatchdog(records, topics);
    } else {
      log.debug("Checking topics {} before this write, because an earlier write failed", topics);
      written =
          CompletableFuture.runAsync(() -> recheckTopics(topics), topicCheckExecutor)
              .thenCompose(passed -> sendWithWatchdog(records, topics));
    }
    return written.whenComplete(
        (addresses, failure) -> {
          if (failure != null) {
            topicsToRecheck.addAll(topics);
          }
        });
  }

  /**
   * Sends the records, and checks their topics if the write is slow. A write with a large record
   * has a producer of its own, so that it neither delays nor fails the other writes.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The watchdog reports by aborting the write.
  private CompletableFuture<List<RecordAddress>> sendWithWatchdog(
      List<TopicRecord> records, Set<String> topics) {
    boolean large = records.stream().anyMatch(TopicRecord::isLarge);
    OrderedProducer producer = large ? largeRecordProducer : defaultProducer;
    CompletableFuture<List<RecordAddress>> written = producer.send(records);
    written
        .copy()
        .orTimeout(SLOW_WRITE_MS, TimeUnit.MILLISECONDS)
        .whenComplete(
            (addresses, failure) -> {
              if (!written.isDone()) {
                topicCheckExecutor.execute(() -> abortIfTopicCheckFails(producer, written, topics));
              }
            });
    return written;
  }

  private void abortIfTopicCheckFails(
      OrderedProducer producer, Future<?> written, Set<String> topics) {
    try {
      if (!written.isDone()) {
        log.debug(
            "Checking topics {}, because a write has taken over {} ms", topics, SLOW_WRITE_MS);
        recheckTopics(topics);
      }
    } catch (ClusterException e) {
      if (!written.isDone()) {
        log.debug(
            "Aborting the slow write to {}, because the check of those topics failed", topics);
        producer.abort(e);
      }
    }
  }

  private void recheckTopics(Set<String> topics) {
    provisioner.recreateOrRecheck(topics);
    topicsToRecheck.removeAll(topics);
  }

  @Override
  public void close() {
    defaultProducer.close();
    largeRecordProducer.close();
  }
}
