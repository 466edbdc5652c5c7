package io.sidetrack.connect.delegate;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Learns which failures the sink's task survives. A kind of failure is known by its fingerprint.
 *
 * <p>Some failures leave a task broken, so that it refuses good records too. So a task that is kept
 * after a new kind of failure is <em>unproven</em> until it has confirmed a batch, which shows that
 * it survives that kind. If an unproven task refuses a single record, the record is
 * <em>retested</em> on a fresh task before it counts as bad. If the fresh task takes the record,
 * the earlier failure had broken the old task, and from then on the task is replaced at once after
 * that kind.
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

  /** The task is kept after a failure. It is unproven if this kind of failure is new. */
  void onTaskKeptAfterFailure(String fingerprint) {
    if (!survivedByFingerprint.containsKey(fingerprint)) {
      unprovenFingerprints.add(fingerprint);
    }
  }

  /** The unproven task refused a record, which is about to be put into a fresh task. */
  void beginRetestOnFreshTask() {
    retestedFingerprints.addAll(unprovenFingerprints);
  }

  /**
   * Ends the retest, if one is under way. Unless the fresh task confirmed the record, the retest
   * does not show whether the old task was broken, so nothing is learned from it.
   */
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
