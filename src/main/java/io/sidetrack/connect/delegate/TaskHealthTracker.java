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
final class TaskHealthTracker {
  private static final int MAX_FINGERPRINTS = 1_000;

  private final Map<String, Boolean> survivedByFingerprint = new HashMap<>();
  private final Set<String> unprovenFingerprints = new HashSet<>();
  private final Set<String> retestedFingerprints = new HashSet<>();

  boolean isTaskUnproven() {
    return !unprovenFingerprints.isEmpty();
  }

  boolean isKnownToBreakTask(String fingerprint) {
    return !survivedByFingerprint.getOrDefault(fingerprint, true);
  }

  boolean isKnownToBeSurvived(String fingerprint) {
    return survivedByFingerprint.getOrDefault(fingerprint, false);
  }

  /** The task failed, and is kept. */
  void onTaskKeptAfterFailure(String fingerprint) {
    if (!survivedByFingerprint.containsKey(fingerprint)) {
      unprovenFingerprints.add(fingerprint);
    }
  }

  /** The doubted task refused a record, which now goes to a fresh one. */
  void beginRetestOnFreshTask() {
    retestedFingerprints.addAll(unprovenFingerprints);
  }

  /** The window failed, or was given up. That says nothing about the task before. */
  void endRetest() {
    retestedFingerprints.clear();
  }

  void onTaskReplaced() {
    unprovenFingerprints.clear();
  }

  void onBatchConfirmed() {
    if (survivedByFingerprint.size() > MAX_FINGERPRINTS) {
      survivedByFingerprint.clear();
    }
    unprovenFingerprints.forEach(fingerprint -> survivedByFingerprint.put(fingerprint, true));
    retestedFingerprints.forEach(fingerprint -> survivedByFingerprint.put(fingerprint, false));
    unprovenFingerprints.clear();
    retestedFingerprints.clear();
  }
}
