package io.sidetrack.connect.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.sidetrack.connect.rig.Unchecked;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** Reads a gauge ten times a second until it is closed, and keeps the highest reading. */
final class PeakSampler implements AutoCloseable {
  private static final int INTERVAL_MS = 100;

  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final AtomicLong peak = new AtomicLong();
  private final Future<?> sampling;

  PeakSampler(LongSupplier gauge) {
    sampling =
        timer.scheduleWithFixedDelay(
            () -> peak.accumulateAndGet(gauge.getAsLong(), Math::max),
            INTERVAL_MS,
            INTERVAL_MS,
            MILLISECONDS);
  }

  /** Throws if a reading has failed, since the peak may then have been missed. */
  long peak() {
    if (sampling.isDone()) {
      Unchecked.get(sampling::get);
    }
    return peak.get();
  }

  @Override
  public void close() {
    timer.shutdown();
  }
}
