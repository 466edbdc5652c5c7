package io.sidetrack.connect.triage.replay;

import io.sidetrack.connect.letter.foreign.DlqHeaderFormat;
import io.sidetrack.connect.triage.query.StoredRecord;
import org.jspecify.annotations.Nullable;

/** Connectors may share a DLQ, and a replay must reach only the sink that failed. */
public final class DeadLetterOwnership {
  private DeadLetterOwnership() {}

  /** Whether the dead letter's headers name a connector other than this one, if one is given. */
  public static boolean isAnothers(StoredRecord stored, @Nullable String connector) {
    DlqHeaderFormat headerFormat = stored.parsed().headerFormat();
    String named = stored.failedRecord().connector();
    return (headerFormat == DlqHeaderFormat.SIDETRACK || headerFormat == DlqHeaderFormat.CONNECT)
        && connector != null
        && !named.isEmpty()
        && !named.equals(connector);
  }
}
