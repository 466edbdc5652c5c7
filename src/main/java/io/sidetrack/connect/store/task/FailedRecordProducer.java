package io.sidetrack.connect.store.task;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.store.kafka.ClusterException;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.kafka.OrderedProducer.TopicRecord;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Writes letters and events, and finds out why when that goes badly. A producer says little about a
 * topic that was deleted or had its limit lowered, so after a slow or failed write the topic is
 * checked again, and takes nothing more until it passes.
 */
final class FailedRecordProducer implements AutoCloseable {
  private static final long SLOW_WRITE_MS = 2000;

  private final TopicProvisioner provisioner;
  private final Executor topicCheckExecutor;
  private final OrderedProducer defaultProducer;
  private final OrderedProducer largeRecordProducer;
  private final Set<String> topicsToRecheck = ConcurrentHashMap.newKeySet();

  FailedRecordProducer(KafkaClientFactory clients, TopicProvisioner provisioner, Executor checker) {
    this.provisioner = provisioner;
    this.topicCheckExecutor = checker;
    this.defaultProducer = new OrderedProducer(clients, "letters", Map.of());
    this.largeRecordProducer =
        new OrderedProducer(clients, "large-letters", Map.of("compression.type", "gzip"));
  }

  CompletableFuture<List<RecordAddress>> write(List<TopicRecord> items) {
    Set<String> names = items.stream().map(TopicRecord::topic).collect(Collectors.toSet());
    CompletableFuture<List<RecordAddress>> written =
        Collections.disjoint(names, topicsToRecheck)
            ? sendWithWatchdog(items, names)
            : CompletableFuture.runAsync(() -> recheckTopics(names), topicCheckExecutor)
                .thenCompose(passed -> sendWithWatchdog(items, names));
    return written.whenComplete(
        (addresses, failure) -> {
          if (failure != null) {
            topicsToRecheck.addAll(names);
          }
        });
  }

  /** A record over the usual limit may have entered its source only by being compressed hard. */
  @SuppressWarnings("FutureReturnValueIgnored") // The watch acts by failing the write.
  private CompletableFuture<List<RecordAddress>> sendWithWatchdog(
      List<TopicRecord> items, Set<String> names) {
    boolean large =
        items.stream()
            .anyMatch(item -> item.bytes().size() > TopicLayout.DEFAULT_MAX_MESSAGE_BYTES);
    OrderedProducer appender = large ? largeRecordProducer : defaultProducer;
    CompletableFuture<List<RecordAddress>> written = appender.send(items);
    written
        .copy()
        .orTimeout(SLOW_WRITE_MS, TimeUnit.MILLISECONDS)
        .whenComplete(
            (addresses, failure) -> {
              if (!written.isDone()) {
                topicCheckExecutor.execute(() -> abortIfTopicCheckFails(appender, written, names));
              }
            });
    return written;
  }

  private void abortIfTopicCheckFails(
      OrderedProducer appender, Future<?> written, Set<String> names) {
    try {
      if (!written.isDone()) {
        recheckTopics(names);
      }
    } catch (ClusterException e) {
      if (!written.isDone()) {
        appender.abort(e);
      }
    }
  }

  private void recheckTopics(Set<String> names) {
    provisioner.recheck(names);
    topicsToRecheck.removeAll(names);
  }

  @Override
  public void close() {
    defaultProducer.close();
    largeRecordProducer.close();
  }
}
