package io.sidetrack.connect.delivery.port;

import java.util.Locale;

/**
 * What happens after a long run of dead letters, if the later records that are tried as probes fail
 * too.
 */
public enum FloodAction {
  /** The records go on to the DLQ, and later records are tried again from time to time. */
  DEAD_LETTER,
  /** The run is taken for an outage, and the topic is held. */
  HOLD;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
