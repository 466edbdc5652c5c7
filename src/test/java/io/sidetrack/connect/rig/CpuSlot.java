package io.sidetrack.connect.rig;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.awaitility.Awaitility;

/**
 * A test's permission to keep the processors busy. JUnit runs many more tests at once than there
 * are slots, so that tests which only wait do not hold up the others.
 *
 * <p>A test also waits until the processors have time to spare. One more test on a saturated
 * machine would only slow down the others, until a Kafka client's timeout of a few seconds passed.
 */
final class CpuSlot implements AutoCloseable {
  private static final int SLOTS = Integer.getInteger("rig.slots", 6);

  /** This many tests may always run, or other programs on the machine could stall the run. */
  private static final int ALWAYS_RUNNING = 2;

  private static final double SATURATED = 0.9;
  private static final Duration SAMPLE_INTERVAL = Duration.ofMillis(200);

  private static final OperatingSystemMXBean MACHINE =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
  private static final Lock FIRST_IN_LINE = new ReentrantLock(true);
  private static final Set<CpuSlot> RUNNING = ConcurrentHashMap.newKeySet();
  private static final Map<CpuSlot, Integer> SLOTS_TAKEN = new ConcurrentHashMap<>();

  /**
   * Waits for a free slot. Tests get them in the order in which they asked.
   *
   * @param weight how many slots the test counts for
   */
  void take(int weight) {
    FIRST_IN_LINE.lock();
    try {
      Awaitility.await()
          .forever()
          .pollInterval(SAMPLE_INTERVAL)
          .pollInSameThread()
          .dontCatchUncaughtExceptions()
          .until(CpuSlot::hasRoom);
      RUNNING.add(this);
      SLOTS_TAKEN.put(this, weight);
    } finally {
      FIRST_IN_LINE.unlock();
    }
  }

  private static boolean hasRoom() {
    double loadSinceLastCall = MACHINE.getCpuLoad();
    return SLOTS_TAKEN.values().stream().mapToInt(weight -> weight).sum() < SLOTS
        && (RUNNING.size() < ALWAYS_RUNNING || loadSinceLastCall < SATURATED);
  }

  /** Frees the slot while the test goes on, unless it is free already. */
  void release() {
    SLOTS_TAKEN.remove(this);
  }

  @Override
  public void close() {
    release();
    RUNNING.remove(this);
  }
}
