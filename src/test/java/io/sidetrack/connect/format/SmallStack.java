package io.sidetrack.connect.format;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Runs code on a stack that is too small for 500 levels of nesting, however the JIT has compiled
 * that code. On a stack of the usual size, such a record overflows only now and then.
 */
public final class SmallStack {
  private static final long STACK_BYTES = 192 * 1024;

  private SmallStack() {}

  public static <T> T call(Supplier<T> work) {
    return CompletableFuture.supplyAsync(
            work, task -> new Thread(null, task, "small-stack", STACK_BYTES).start())
        .join();
  }
}
