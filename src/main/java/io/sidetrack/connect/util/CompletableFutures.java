package io.sidetrack.connect.util;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Waits for work that runs on another thread. */
public final class CompletableFutures {
  private CompletableFutures() {}

  /**
   * Like {@link CompletableFuture#join}, but throws an unchecked failure as the work threw it, so
   * that the caller can catch it by its own class.
   */
  public static <T> T joinUnwrapped(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }
}
