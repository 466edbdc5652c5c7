package io.sidetrack.connect.store;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.store.Appender.Item;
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
final class LetterWriter implements AutoCloseable {
  private static final long SLOW_WRITE_MS = 2000;

  private final Topics provisioner;
  private final Executor topicCheckExecutor;
  private final Appender defaultProducer;
  private final Appender largeRecordProducer;
  private final Set<String> topicsToRecheck = ConcurrentHashMap.newKeySet();

  LetterWriter(Clients clients, Topics provisioner, Executor checker) {
    this.provisioner = provisioner;
    this.topicCheckExecutor = checker;
    this.defaultProducer = new Appender(clients, "letters", Map.of());
    this.largeRecordProducer =
        new Appender(clients, "large-letters", Map.of("compression.type", "gzip"));
  }

  CompletableFuture<List<Address>> write(List<Item> items) {
    Set<String> names = items.stream().map(Item::topic).collect(Collectors.toSet());
    CompletableFuture<List<Address>> written =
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
  private CompletableFuture<List<Address>> sendWithWatchdog(List<Item> items, Set<String> names) {
    boolean large =
        items.stream().anyMatch(item -> item.bytes().size() > Layout.DEFAULT_MAX_MESSAGE_BYTES);
    Appender appender = large ? largeRecordProducer : defaultProducer;
    CompletableFuture<List<Address>> written = appender.send(items);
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

  private void abortIfTopicCheckFails(Appender appender, Future<?> written, Set<String> names) {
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
