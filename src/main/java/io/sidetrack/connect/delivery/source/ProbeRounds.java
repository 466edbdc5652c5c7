package io.sidetrack.connect.delivery.source;

import java.util.HashSet;
import java.util.Set;

/**
 * Counts the evidence that the suspect is a bad record and the target works. A <em>round</em> is a
 * probe that the sink confirms between two failures of the suspect.
 *
 * <p>One round is enough for an error that the same record always repeats, such as a missing
 * column. An error that may come from load, such as a timeout, needs three rounds in a row with no
 * failed probe among them. Probes may fail so often that this never happens. The suspect then
 * counts as bad once it has failed in so many rounds that random failures cannot explain them.
 */
public final class ProbeRounds {
  public static final int ROUNDS_FOR_LOAD = 3;
  private static final double CHANCE = 1e-4;

  private final Set<String> fingerprints = new HashSet<>();
  private int rounds;
  private int inARow;
  private int failedProbes;
  private boolean unbroken = true;
  private boolean probeWasConfirmed;
  private boolean confirmedOnSamePath;
  private boolean roundOnSamePath;

  ProbeRounds(String firstFingerprint) {
    fingerprints.add(firstFingerprint);
  }

  /**
   * Notes a failed probe. Do not call it for a record that has failed as a probe before, because a
   * second failure is no new evidence.
   */
  void noteProbeFailed() {
    failedProbes++;
    inARow = 0;
    unbroken = false;
  }

  void noteProbeConfirmed(boolean samePath) {
    probeWasConfirmed = true;
    confirmedOnSamePath |= samePath;
  }

  /**
   * Notes a failure of the suspect, and says whether it completes a round. An error that the
   * suspect has not had before completes none, because it may be an outage that began after the
   * probe.
   */
  boolean noteSuspectFailed(String fingerprint) {
    boolean newError = fingerprints.add(fingerprint);
    boolean round = probeWasConfirmed && !newError;
    if (round) {
      rounds++;
      inARow += unbroken ? 1 : 0;
      roundOnSamePath = confirmedOnSamePath;
    }
    probeWasConfirmed = false;
    confirmedOnSamePath = false;
    unbroken = true;
    return round;
  }

  int rounds() {
    return rounds;
  }

  int failedProbes() {
    return failedProbes;
  }

  /**
   * Whether the last round shows that the suspect is a bad record, for an error that the same
   * record always repeats. It does if a confirmed probe passed the step at which the suspect fails.
   */
  boolean isEnoughForRepeatableError() {
    return roundOnSamePath;
  }

  /**
   * Whether the rounds so far show that the suspect is a bad record, even though its error may come
   * from load.
   */
  boolean isEnoughForLoadError() {
    // If failures were random, the suspect would fail each round at the rate at which probes fail.
    // Adding 1 and 2 (Laplace's rule of succession) keeps a small sample from giving a rate of
    // zero.
    double failureRate = (failedProbes + 1.0) / (failedProbes + rounds + 2);
    return inARow >= ROUNDS_FOR_LOAD || Math.pow(failureRate, rounds) < CHANCE;
  }
}
