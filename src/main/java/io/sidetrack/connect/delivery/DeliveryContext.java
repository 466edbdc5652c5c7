package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Event;
import java.time.InstantSource;
import java.util.random.RandomGenerator;

/** What every part of one task's delivery shares: the settings, the ports and the alarm. */
final class DeliveryContext {
  final DeliveryConfig config;
  final StateStore store;
  final DeliveryMetrics metrics;
  final KeyHasher keys = new KeyHasher();
  final long startedAt;

  private final InstantSource clock;
  private final RandomGenerator jitter;
  private long alarm;
  private boolean commitWanted;

  DeliveryContext(
      DeliveryConfig config,
      StateStore store,
      DeliveryMetrics metrics,
      InstantSource clock,
      RandomGenerator jitter) {
    this.config = config;
    this.store = store;
    this.metrics = metrics;
    this.clock = clock;
    this.jitter = jitter;
    startedAt = clock.millis();
  }

  long now() {
    return clock.millis();
  }

  /** Says whether the time has come. If it has not, the task is woken when it does. */
  boolean isTime(long time) {
    if (now() >= time) {
      return true;
    }
    wakeAt(time);
    return false;
  }

  void wakeAt(long time) {
    alarm = Math.min(alarm, time);
  }

  void resetAlarm(long latest) {
    alarm = latest;
  }

  long alarm() {
    return alarm;
  }

  boolean commitWanted() {
    return commitWanted;
  }

  void commitWanted(boolean wanted) {
    commitWanted = wanted;
  }

  /** The pause after so many failures in a row: doubling, capped, and cut by up to a quarter. */
  long backoff(int failures) {
    long doubled = config.holdBackoff().toMillis() << Math.min(Math.max(failures - 1, 0), 20);
    long capped = Math.min(doubled, config.holdBackoffMax().toMillis());
    return capped - jitter.nextLong(capped / 4 + 1);
  }

  /** A number from 0 up to, but not at, the bound. */
  int random(int bound) {
    return jitter.nextInt(bound);
  }

  Event.Builder event(Event.Type type) {
    return Event.of(type, now(), config.connector(), config.task());
  }
}
