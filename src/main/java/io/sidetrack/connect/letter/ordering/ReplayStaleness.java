package io.sidetrack.connect.letter.ordering;

/**
 * The one rule for whether a replay is stale. A stale replay may overwrite what a later record of
 * the same key wrote, so it is permitted only if the operator has allowed stale replays.
 *
 * <p>The tools apply the rule before they send a request, to answer at once. The task applies it
 * again when it carries the request out, because the case may have been overtaken in between.
 */
public enum ReplayStaleness {
  /** The record has an open case, and no later record of its key has gone ahead of it. */
  NOT_OVERTAKEN,
  /** The record has an open case, and a later record of its key may have reached the sink. */
  OVERTAKEN,
  /**
   * The record is a foreign or archived dead letter. It has no open case, so no task has tracked
   * the later records of its key.
   */
  UNTRACKED;

  public static ReplayStaleness ofCase(boolean overtaken) {
    return overtaken ? OVERTAKEN : NOT_OVERTAKEN;
  }

  public boolean permitsReplay(boolean allowStale) {
    return this == NOT_OVERTAKEN || allowStale;
  }
}
