package io.sidetrack.connect.triage.replay;

import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.ReplayDecision.LeftOut;
import org.jspecify.annotations.Nullable;

/** Where replays go, as far as the {@link ReplayPlanner} needs to know. */
@FunctionalInterface
public interface ReplayRecipient {
  /** A topic that the operator has named, which takes any record. */
  ReplayRecipient PLAIN_TOPIC = stored -> null;

  /** Why this recipient cannot take a replay of the record, or null if it can. */
  @Nullable LeftOut reasonToLeaveOut(StoredRecord stored);
}
