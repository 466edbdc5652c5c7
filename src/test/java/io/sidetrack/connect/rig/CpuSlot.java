package io.sidetrack.connect.rig;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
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
final class CpuSlot {
  private static final int SLOTS = Integer.getInteger("rig.slots", 5);
  private static final double SATURATED = 0.9;
  private static final Duration SAMPLE_INTERVAL = Duration.ofMillis(200);

  private static final OperatingSystemMXBean MACHINE =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
  private static final Lock FIRST_IN_LINE = new ReentrantLock(true);
  private static final Set<CpuSlot> TAKEN = ConcurrentHashMap.newKeySet();

  /** Waits for a free slot. Tests get them in the order in which they asked. */
  void take() {
    FIRST_IN_LINE.lock();
    try {
      Awaitility.await()
          .forever()
          .pollInterval(SAMPLE_INTERVAL)
          .pollInSameThread()
          .dontCatchUncaughtExceptions()
          .until(CpuSlot::hasRoom);
      TAKEN.add(this);
    } finally {
      FIRST_IN_LINE.unlock();
    }
  }

  /** One test may always be busy, or other programs on the machine could stall the run. */
  private static boolean hasRoom() {
    double loadSinceLastCall = MACHINE.getCpuLoad();
    return TAKEN.isEmpty() || (TAKEN.size() < SLOTS && loadSinceLastCall < SATURATED);
  }

  /** Frees the slot, unless it is free already. */
  void release() {
    TAKEN.remove(this);
  }
}
