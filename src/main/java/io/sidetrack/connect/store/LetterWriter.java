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
  private static final long SLOW_MS = 2000;

  private final Topics topics;
  private final Executor checker;
  private final Appender quick;
  private final Appender tight;
  private final Set<String> doubted = ConcurrentHashMap.newKeySet();

  LetterWriter(Clients clients, Topics topics, Executor checker) {
    this.topics = topics;
    this.checker = checker;
    this.quick = new Appender(clients, "letters", Map.of());
    this.tight = new Appender(clients, "large-letters", Map.of("compression.type", "gzip"));
  }

  CompletableFuture<List<Address>> write(List<Item> items) {
    Set<String> names = items.stream().map(Item::topic).collect(Collectors.toSet());
    CompletableFuture<List<Address>> written =
        Collections.disjoint(names, doubted)
            ? append(items, names)
            : CompletableFuture.runAsync(() -> recheck(names), checker)
                .thenCompose(passed -> append(items, names));
    return written.whenComplete(
        (addresses, failure) -> {
          if (failure != null) {
            doubted.addAll(names);
          }
        });
  }

  /** A record over the usual limit may have entered its source only by being compressed hard. */
  @SuppressWarnings("FutureReturnValueIgnored") // The watch acts by failing the write.
  private CompletableFuture<List<Address>> append(List<Item> items, Set<String> names) {
    boolean large =
        items.stream().anyMatch(item -> item.wire().size() > Layout.DEFAULT_SOURCE_BYTES);
    Appender appender = large ? tight : quick;
    CompletableFuture<List<Address>> written = appender.append(items);
    written
        .copy()
        .orTimeout(SLOW_MS, TimeUnit.MILLISECONDS)
        .whenComplete(
            (addresses, failure) -> {
              if (!written.isDone()) {
                checker.execute(() -> abortIfWrong(appender, written, names));
              }
            });
    return written;
  }

  private void abortIfWrong(Appender appender, Future<?> written, Set<String> names) {
    try {
      if (!written.isDone()) {
        recheck(names);
      }
    } catch (ClusterException e) {
      if (!written.isDone()) {
        appender.abort(e);
      }
    }
  }

  private void recheck(Set<String> names) {
    topics.recheck(names);
    doubted.removeAll(names);
  }

  @Override
  public void close() {
    quick.close();
    tight.close();
  }
}
