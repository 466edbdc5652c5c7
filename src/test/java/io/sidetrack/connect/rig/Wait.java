package io.sidetrack.connect.rig;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Awaitility, with timeouts that suit tests that run in parallel on a busy machine. */
public final class Wait {
  static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(120);

  private Wait() {}

  public static ConditionFactory patiently() {
    return upTo(DEFAULT_TIMEOUT);
  }

  public static ConditionFactory upTo(Duration limit) {
    return Awaitility.await()
        .atMost(limit)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(250))
        .pollInSameThread()
        .dontCatchUncaughtExceptions();
  }
}
