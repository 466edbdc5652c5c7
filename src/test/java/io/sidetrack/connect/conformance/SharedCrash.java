package io.sidetrack.connect.conformance;

import io.sidetrack.connect.rig.Worker;
import java.util.concurrent.Phaser;

/**
 * Kills and restarts the worker once for all the sinks that share it. Each sink's thread waits for
 * the others twice: before it sends the records that the crash interrupts, and for the crash
 * itself.
 */
final class SharedCrash {
  private final Phaser sinks;
  private volatile RuntimeException failedStart;

  SharedCrash(Worker worker, int sinkCount) {
    sinks =
        new Phaser(sinkCount) {
          @Override
          protected boolean onAdvance(int phase, int remaining) {
            if (phase == 1 && remaining > 0) {
              worker.process().kill();
              try {
                worker.start();
              } catch (RuntimeException e) {
                failedStart = e;
              }
            }
            return remaining == 0;
          }
        };
  }

  /** Runs the step once every sink is ready, and returns when the worker is back from its crash. */
  void crashAfter(Runnable step) {
    sinks.arriveAndAwaitAdvance();
    step.run();
    sinks.arriveAndAwaitAdvance();
    if (failedStart != null) {
      throw failedStart;
    }
  }

  /** Tells the other sinks not to wait for this one. Each sink calls it once, at its end. */
  void leave() {
    sinks.arriveAndDeregister();
  }
}
