package io.sidetrack.connect.delivery.source;

/**
 * Counts the evidence that a suspect, and not the target, is at fault. A <em>round</em> is a probe
 * that the sink confirms between two failures of the suspect.
 *
 * <p>One round proves an error that repeats for the same record. An error that may be load needs
 * three rounds in a row, with no failed probe among them. Where so many records fail that this
 * never happens, it needs so many rounds that chance cannot explain them.
 */
public final class ProbeRounds {
  public static final int ROUNDS_FOR_LOAD = 3;
  private static final double CHANCE = 1e-4;

  private int rounds;
  private int inARow;
  private int failedProbes;
  private boolean unbroken = true;
  private boolean probeWasConfirmed;
  private boolean confirmedOnSamePath;
  private boolean roundOnSamePath;

  /** Notes a failed probe. One that has failed before says nothing new, and must be left out. */
  void probeFailed() {
    failedProbes++;
    inARow = 0;
    unbroken = false;
  }

  void probeConfirmed(boolean samePath) {
    probeWasConfirmed = true;
    confirmedOnSamePath |= samePath;
  }

  /** Notes a failure of the suspect, and says whether it completes a round. */
  boolean suspectFailed() {
    boolean round = probeWasConfirmed;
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

  /** Whether the last round is enough for an error that repeats for the same record. */
  boolean provesRepeatable() {
    return roundOnSamePath;
  }

  /** Whether the rounds are enough for an error that may be load. */
  boolean provesLoad() {
    // If failures were random, the suspect would fail each round at the rate that the probes do.
    // The
    // added one and two keep a few probes from giving a rate of zero.
    double failureRate = (failedProbes + 1.0) / (failedProbes + rounds + 2);
    return inARow >= ROUNDS_FOR_LOAD || Math.pow(failureRate, rounds) < CHANCE;
  }
}
