package io.sidetrack.connect.rig;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Awaitility, with timeouts that suit tests that run in parallel on a busy machine. */
public final class Wait {
  static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(120);

  private static final long FIRST_POLL_MS = 250;

  /**
   * A long wait polls less often, up to this interval, because each poll costs the shared servers
   * processor time. A benchmark leaves it unset, so that its timings stay exact.
   */
  private static final long MAX_POLL_MS = Long.getLong("rig.poll.max.ms", FIRST_POLL_MS);

  private Wait() {}

  public static ConditionFactory patiently() {
    return upTo(DEFAULT_TIMEOUT);
  }

  public static ConditionFactory upTo(Duration limit) {
    return Awaitility.await()
        .atMost(limit)
        .pollDelay(Duration.ZERO)
        .pollInterval(
            (polls, previous) ->
                Duration.ofMillis(Math.min(MAX_POLL_MS, FIRST_POLL_MS + 50L * polls)))
        .pollInSameThread()
        .dontCatchUncaughtExceptions();
  }
}
