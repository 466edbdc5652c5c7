package io.sidetrack.connect.util;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a deeply nested record the stack that it needs.
 *
 * <p>A worker's thread usually has a stack of 1 MiB. A record of 500 levels, which {@code
 * max.depth} permits, takes between 0.2 and 1.4 MiB to decode, depending on how the JIT has
 * compiled the code at that moment. Whether a record can be read must not depend on that.
 */
public final class LargeStack {
  private static final Logger log = LoggerFactory.getLogger(LargeStack.class);
  private static final long STACK_BYTES = 8L * 1024 * 1024;

  private LargeStack() {}

  /**
   * Does the work on the calling thread. If that thread's stack overflows, does the work again on a
   * new thread with a large stack, and waits for it. The work must therefore be safe to repeat.
   *
   * @throws StackOverflowError if the large stack overflows too
   */
  public static <T> T retryOnOverflow(Supplier<T> work) {
    try {
      return work.get();
    } catch (StackOverflowError overflow) {
      log.debug("A record is nested too deeply for this thread's stack. Trying a larger stack");
      return CompletableFutures.joinUnwrapped(
          CompletableFuture.supplyAsync(work, LargeStack::startThread));
    }
  }

  private static void startThread(Runnable work) {
    LogContext context = LogContext.ofCurrentThread();
    new Thread(null, () -> context.run(work), "sidetrack-large-stack", STACK_BYTES).start();
  }
}
