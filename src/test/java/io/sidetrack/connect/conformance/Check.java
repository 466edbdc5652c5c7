package io.sidetrack.connect.conformance;

import java.util.Locale;

/** The suite's checks, in the order in which they run. {@link Checks} has their steps. */
enum Check {
  GOOD_RECORDS,
  BAD_RECORDS,
  LOOKS_LIKE_OUTAGE,
  OUTAGE,
  REPLAY,
  RESTART,
  KEY_ORDER,
  CRASH;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
