package io.sidetrack.connect.triage.health;

import io.sidetrack.connect.util.CompletableFutures;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/**
 * Reads many connectors side by side, so that the time for which each is watched does not add up.
 */
public final class ParallelReads {
  private static final int MAX_THREADS = 48;

  private ParallelReads() {}

  /** Returns the results in the order of the connectors, or throws the first failure. */
  public static <C, R> List<R> map(Collection<C> connectors, Function<C, R> read) {
    ExecutorService threads = Executors.newFixedThreadPool(MAX_THREADS);
    try {
      List<CompletableFuture<R>> results = new ArrayList<>();
      connectors.forEach(
          c -> results.add(CompletableFuture.supplyAsync(() -> read.apply(c), threads)));
      return results.stream().map(CompletableFutures::joinUnwrapped).toList();

    } finally {
      threads.shutdownNow();
    }
  }
}
