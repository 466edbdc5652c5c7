package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Event;
import java.time.InstantSource;
import java.util.random.RandomGenerator;

/** What every part of one task's delivery shares: the settings, the ports and the alarm. */
final class Context {
  final Policy policy;
  final Store store;
  final Stats stats;
  final KeyHasher keys = new KeyHasher();

  private final InstantSource clock;
  private final RandomGenerator jitter;
  private long alarm;
  private boolean commitWanted;

  Context(Policy policy, Store store, Stats stats, InstantSource clock, RandomGenerator jitter) {
    this.policy = policy;
    this.store = store;
    this.stats = stats;
    this.clock = clock;
    this.jitter = jitter;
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
    long doubled = policy.holdBackoff().toMillis() << Math.min(Math.max(failures - 1, 0), 20);
    long capped = Math.min(doubled, policy.holdBackoffMax().toMillis());
    return capped - jitter.nextLong(capped / 4 + 1);
  }

  Event.Builder event(Event.Type type) {
    return Event.of(type, now(), policy.connector(), policy.task());
  }
}
