package io.sidetrack.connect.delivery.task;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.port.BufferedSettings;
import io.sidetrack.connect.delivery.port.ConnectorSettings;
import io.sidetrack.connect.delivery.port.DeliveryConfig;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.letter.event.Event;
import java.time.InstantSource;
import java.util.random.RandomGenerator;

/**
 * What every part of one task's delivery shares: the settings, the store, the metrics, the clock,
 * and the time at which the worker should next call {@code put}.
 */
public final class DeliveryContext {
  private final DeliveryConfig config;
  private final ConnectorSettings connectorSettings;
  private final StateStore store;
  private final DeliveryMetrics metrics;
  private final KeyHasher keys = new KeyHasher();
  private final long startedAt;

  private final InstantSource clock;
  private final RandomGenerator jitter;
  private long wakeUpTime;
  private boolean commitWanted;
  private boolean paused;

  public DeliveryContext(
      DeliveryConfig config,
      ConnectorSettings connectorSettings,
      StateStore store,
      DeliveryMetrics metrics,
      InstantSource clock,
      RandomGenerator jitter) {
    this.config = config;
    this.connectorSettings = connectorSettings;
    this.store = store;
    this.metrics = metrics;
    this.clock = clock;
    this.jitter = jitter;
    startedAt = clock.millis();
  }

  public KeyHasher keys() {
    return keys;
  }

  public DeliveryConfig config() {
    return config;
  }

  public ConnectorSettings connectorSettings() {
    return connectorSettings;
  }

  /** Whether the task runs with {@code sidetrack.mode=buffered}. */
  public boolean isBuffered() {
    return connectorSettings.buffered() != null;
  }

  /** The settings of the buffered mode, which only that mode's classes may ask for. */
  public BufferedSettings buffered() {
    return requireNonNull(connectorSettings.buffered(), "the task runs in confirmed mode");
  }

  public long startedAt() {
    return startedAt;
  }

  public DeliveryMetrics metrics() {
    return metrics;
  }

  public StateStore store() {
    return store;
  }

  public long now() {
    return clock.millis();
  }

  /**
   * Returns whether the time has come. If it has not, the poll timeout is shortened so that the
   * task runs again at that time.
   */
  public boolean isDueElseWakeAt(long time) {
    if (now() >= time) {
      return true;
    }
    wakeAt(time);
    return false;
  }

  /** Makes the worker call {@code put} again no later than this time. A time of 0 means at once. */
  public void wakeAt(long time) {
    wakeUpTime = Math.min(wakeUpTime, time);
  }

  public void resetWakeUpTime(long latest) {
    wakeUpTime = latest;
  }

  public long wakeUpTime() {
    return wakeUpTime;
  }

  public boolean commitWanted() {
    return commitWanted;
  }

  public void setCommitWanted(boolean wanted) {
    commitWanted = wanted;
  }

  /**
   * The pause in milliseconds after this many failures in a row. It doubles up to a limit, and is
   * then shortened at random by up to a quarter.
   */
  public long backoffMs(int failures) {
    long doubled = config.holdBackoff().toMillis() << Math.min(Math.max(failures - 1, 0), 20);
    long capped = Math.min(doubled, config.holdBackoffMax().toMillis());
    return capped - jitter.nextLong(capped / 4 + 1);
  }

  /** A random number from 0 (inclusive) to the bound (exclusive). */
  public int random(int bound) {
    return jitter.nextInt(bound);
  }

  public Event.Builder newEvent(Event.Type type) {
    return Event.builder(type, now(), config.connector(), config.task());
  }

  /** Whether the connector is paused, so that nothing may reach the sink. */
  public boolean isPaused() {
    return paused;
  }

  public void setPaused(boolean paused) {
    this.paused = paused;
  }
}
