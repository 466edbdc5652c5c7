package io.sidetrack.connect.rig;

import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A test's permission to keep the processors busy. JUnit runs many more tests at once than there
 * are slots, so that tests which only wait do not hold up the others.
 */
final class CpuSlot {
  private static final Semaphore FREE = new Semaphore(Integer.getInteger("rig.slots", 5), true);

  private final AtomicBoolean held = new AtomicBoolean();

  /** Waits for a free slot. Tests get them in the order in which they asked. */
  void take() {
    Unchecked.run(FREE::acquire);
    held.set(true);
  }

  /** Frees the slot, unless it is free already. */
  void release() {
    if (held.getAndSet(false)) {
      FREE.release();
    }
  }
}
