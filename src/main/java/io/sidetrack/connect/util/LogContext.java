package io.sidetrack.connect.util;

import static java.util.Objects.requireNonNullElse;

import java.util.Map;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.slf4j.MDC;

/**
 * A copy of a thread's logging context (MDC). The worker puts the connector's name and the task's
 * id there, and a line that is logged on any other thread would lack them.
 */
public final class LogContext {
  private final Map<String, String> entries;

  private LogContext(Map<String, String> entries) {
    this.entries = entries;
  }

  public static LogContext ofCurrentThread() {
    return new LogContext(currentEntries());
  }

  /** Returns the context for work that is done for several tasks. */
  public static LogContext empty() {
    return new LogContext(Map.of());
  }

  /** Runs the work in this context, and then gives the calling thread its own context back. */
  public void run(Runnable work) {
    call(
        () -> {
          work.run();
          return true;
        });
  }

  /** Like {@link #run}, for work that has a result. */
  public <T> T call(Supplier<T> work) {
    Map<String, String> callers = currentEntries();
    MDC.setContextMap(entries);
    try {
      return work.get();
    } finally {
      MDC.setContextMap(callers);
    }
  }

  /** Makes daemon threads of this name that log in this context. */
  public ThreadFactory daemonThreads(String name) {
    return work -> {
      Thread thread = new Thread(() -> run(work), name);
      thread.setDaemon(true);
      return thread;
    };
  }

  private static Map<String, String> currentEntries() {
    return requireNonNullElse(MDC.getCopyOfContextMap(), Map.of());
  }
}
