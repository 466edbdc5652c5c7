package io.sidetrack.connect.cli.fleet;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.concurrent.CountDownLatch;

/**
 * Delays the end of the process until it is closed, so that Ctrl+C, a TERM signal or a lost SSH
 * connection does not leave a connector stopped.
 */
final class ExitGuard implements AutoCloseable {
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread hook;
  private volatile boolean exiting;

  ExitGuard(Runnable onExit) {
    hook =
        new Thread(
            () -> {
              exiting = true;
              onExit.run();
              Uninterruptibles.awaitUninterruptibly(closed);
            },
            "sidetrack-exit-guard");
    Runtime.getRuntime().addShutdownHook(hook);
  }

  /** Whether the process has been told to end. */
  boolean isExiting() {
    return exiting;
  }

  @Override
  public void close() {
    closed.countDown();
    if (!exiting) {
      Runtime.getRuntime().removeShutdownHook(hook);
    }
  }
}
