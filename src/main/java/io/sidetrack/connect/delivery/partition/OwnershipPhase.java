package io.sidetrack.connect.delivery.partition;

/**
 * A partition goes through the first four phases in order. It can enter the last two from any
 * phase.
 */
enum OwnershipPhase {
  /** The task is making sure that it is the partition's newest owner. */
  CLAIMING,
  /** The open cases are being read from the journal. */
  LOADING,
  /**
   * If the committed offset has passed records that Sidetrack did not see, {@link OffsetGapHandler}
   * is sending the open cases to the DLQ.
   */
  SETTLING_GAP,
  /** Records may be delivered, and requests carried out. */
  OWNED,
  /** The journal has an entry from a later owner, so this task must stop writing. */
  LOST,
  /** The worker has revoked the partition. */
  CLOSED
}
