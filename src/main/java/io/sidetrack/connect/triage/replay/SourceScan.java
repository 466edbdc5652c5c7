package io.sidetrack.connect.triage.replay;

import io.sidetrack.connect.triage.query.StoredRecord;

/**
 * Says whether the source topic has a later record of a dead letter's key. Only a dead letter with
 * no open case needs this, because a case knows whether it is overtaken.
 */
@FunctionalInterface
public interface SourceScan {
  /** What the source topic shows about one dead letter. */
  enum Finding {
    /** The key has no later record, or the key is null and so has no order to keep. */
    NO_LATER_RECORD,
    LATER_RECORD,
    /**
     * No later record was seen, but some of the records that followed the dead letter are deleted.
     */
    SOURCE_INCOMPLETE,
    /** The dead letter does not say which topic to look in. */
    TOPIC_UNKNOWN
  }

  Finding findingFor(StoredRecord stored);
}
