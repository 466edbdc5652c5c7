package io.sidetrack.connect.delegate;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Learns which failures the sink's task survives, by their fingerprints.
 *
 * <p>A task that is broken refuses good records too. So after a failure of a new kind the task is
 * <em>in doubt</em>, and may blame no record, until it has confirmed one. If a fresh task then
 * takes the record that the doubted one refused, that kind of failure is fatal.
 */
final class Resilience {
  private static final int MOST_KINDS = 1_000;

  private final Map<String, Boolean> survives = new HashMap<>();
  private final Set<String> doubts = new HashSet<>();
  private final Set<String> onTrial = new HashSet<>();

  boolean inDoubt() {
    return !doubts.isEmpty();
  }

  boolean isFatal(String fingerprint) {
    return !survives.getOrDefault(fingerprint, true);
  }

  boolean isSurvived(String fingerprint) {
    return survives.getOrDefault(fingerprint, false);
  }

  /** The task failed, and is kept. */
  void kept(String fingerprint) {
    if (!survives.containsKey(fingerprint)) {
      doubts.add(fingerprint);
    }
  }

  /** The doubted task refused a record, which now goes to a fresh one. */
  void beginTrial() {
    onTrial.addAll(doubts);
  }

  /** The window failed, or was given up. That says nothing about the task before. */
  void endTrial() {
    onTrial.clear();
  }

  void replaced() {
    doubts.clear();
  }

  void confirmed() {
    if (survives.size() > MOST_KINDS) {
      survives.clear();
    }
    doubts.forEach(fingerprint -> survives.put(fingerprint, true));
    onTrial.forEach(fingerprint -> survives.put(fingerprint, false));
    doubts.clear();
    onTrial.clear();
  }
}
