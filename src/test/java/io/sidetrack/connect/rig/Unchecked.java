package io.sidetrack.connect.rig;

import java.util.concurrent.Callable;

/** Keeps checked exceptions out of the rig's signatures, so that its calls fit in lambdas. */
public final class Unchecked {
  private Unchecked() {}

  /** A step with no result. */
  public interface Step {
    void run() throws Exception;
  }

  public static <T> T get(Callable<T> call) {
    try {
      return call.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  public static void run(Step step) {
    get(
        () -> {
          step.run();
          return null;
        });
  }
}
