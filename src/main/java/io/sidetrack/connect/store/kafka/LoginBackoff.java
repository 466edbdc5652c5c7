package io.sidetrack.connect.store.kafka;

import io.sidetrack.connect.store.ClusterException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Spaces out new Kafka clients after the broker has refused a login or a certificate.
 *
 * <p>A refused client tries again for as long as it is open, and logs each try. So its user closes
 * it, and asks for a new one, which also reads the key and trust stores again. During the back-off
 * every such request fails with the refusal. Then one client is let through as a trial, and the
 * others follow unless it is refused too. The class is thread-safe.
 */
final class LoginBackoff {
  private static final Logger log = LoggerFactory.getLogger(LoginBackoff.class);
  private static final Duration FIRST_DELAY = Duration.ofSeconds(8);
  private static final Duration LONGEST_DELAY = Duration.ofSeconds(32);
  private static final Duration TRIAL = Duration.ofSeconds(2);

  private final InstantSource clock;
  private final Set<Consumer<ClusterException>> listeners = ConcurrentHashMap.newKeySet();
  private @Nullable ClusterException refusal;
  private Duration delay = FIRST_DELAY;
  private Instant closedUntil = Instant.MIN;
  private boolean onTrial;

  LoginBackoff(InstantSource clock) {
    this.clock = clock;
  }

  /** Has the listener called whenever a back-off begins, on the thread that met the refusal. */
  void addListener(Consumer<ClusterException> listener) {
    listeners.add(listener);
  }

  void removeListener(Consumer<ClusterException> listener) {
    listeners.remove(listener);
  }

  /** Begins a back-off, unless one is under way. */
  void onRefusal(ClusterException refused) {
    if (beginBackoff(refused)) {
      listeners.forEach(listener -> listener.accept(refused));
    }
  }

  private synchronized boolean beginBackoff(ClusterException refused) {
    if (refusal != null && !onTrial) {
      return false;
    }
    if (refusal == null) {
      delay = FIRST_DELAY;
    } else if (delay.compareTo(LONGEST_DELAY) < 0) {
      delay = delay.multipliedBy(2);
    }
    log.debug("Kafka refused a client, so no new one is created for {} s", delay.toSeconds());
    refusal = refused;
    onTrial = false;
    closedUntil = clock.instant().plus(delay);
    return true;
  }

  /** Throws the last refusal unless a client may be created now. */
  synchronized void admitClient() {
    if (refusal == null) {
      return;
    }
    if (clock.instant().isBefore(closedUntil)) {
      throw refusal;
    }
    if (onTrial) {
      refusal = null;
    } else {
      onTrial = true;
      closedUntil = clock.instant().plus(TRIAL);
    }
  }
}
