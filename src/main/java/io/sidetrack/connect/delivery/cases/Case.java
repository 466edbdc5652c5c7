package io.sidetrack.connect.delivery.cases;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.journal.OpenCase.State;
import java.util.HexFormat;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * An open case in a task's memory, in one of its states. Each change of state creates a new object
 * with {@link #withNextState} and marks the old object as {@linkplain #ended ended}, so code that
 * still holds the old object can tell that it is out of date.
 *
 * <p>A task may hold a million cases, so the object is packed into 72 bytes: its booleans are bits
 * of one int, and its fingerprint is an int.
 */
public final class Case {
  private static final int RETRYING = 1;
  private static final int DEAD = 1 << 1;
  private static final int TOMBSTONE = 1 << 2;
  private static final int OVERTAKEN = 1 << 3;
  private static final int RELEASED = 1 << 4;
  private static final int FAILED = 1 << 5;
  private static final int SCHEDULED = 1 << 6;
  private static final int ENDED = 1 << 7;
  private static final int PROBED = 1 << 8;
  private static final int MAY_BE_LOAD = 1 << 9;
  private static final int RUNS_AHEAD_OF_SOURCE = 1 << 10;
  private static final int PUT = 1 << 11;
  private static final int PUT_IN_THIS_STATE = 1 << 12;
  private static final int IN_REPLAY_TOPIC = 1 << 13;

  private final long slot;
  private final long keyHash;
  private final long since;

  /**
   * When the case is next tried. Only {@link RetryQueue} changes this, and never while the case is
   * queued.
   */
  long due;

  /**
   * The fingerprint of the last failure. A parked case has not failed, and has the fingerprint of
   * the records that failed around it.
   */
  private int fingerprint;

  private int flags;

  /** The retry or DLQ partition that holds the record's bytes; null until they are written. */
  private @Nullable TopicPartition storedPartition;

  private long storedOffset;

  /**
   * With {@link #newer}, links the cases of one key in a ring that {@link CasesByKey} maintains.
   */
  Case older = this;

  Case newer = this;

  public Case(
      long slot,
      long keyHash,
      long since,
      State state,
      long due,
      @Nullable String fingerprint,
      boolean tombstone) {
    this.slot = slot;
    this.keyHash = keyHash;
    this.since = since;
    this.due = due;
    this.fingerprint = fingerprint == null ? 0 : HexFormat.fromHexDigits(fingerprint);
    setFlag(FAILED, fingerprint != null);
    setFlag(RETRYING, state == State.RETRYING);
    setFlag(DEAD, state == State.DEAD);
    setFlag(TOMBSTONE, tombstone);
  }

  /**
   * The number that identifies the case in its partition. It is normally the record's source
   * offset. A case that was opened to replay a foreign or archived dead letter gets a number above
   * all offsets.
   */
  public long slot() {
    return slot;
  }

  public long keyHash() {
    return keyHash;
  }

  /**
   * The next older case of the same key. The cases form a ring, so the oldest case returns the
   * newest.
   */
  public Case older() {
    return older;
  }

  public long since() {
    return since;
  }

  static Case of(long slot, OpenCase entry) {
    Case c =
        new Case(
            slot,
            entry.keyHash(),
            entry.since(),
            entry.state(),
            entry.due(),
            entry.fingerprint(),
            entry.tombstone());
    c.setFlag(OVERTAKEN, entry.overtaken());
    c.setFlag(RELEASED, entry.released());
    c.markProbed(entry.probed());
    return c;
  }

  /**
   * Creates the object for the case's next state. The new object has no address until its bytes are
   * written.
   */
  public Case withNextState(
      State state, long nextDue, @Nullable String nextFingerprint, boolean tombstone) {
    Case next = new Case(slot, keyHash, since, state, nextDue, nextFingerprint, tombstone);
    next.flags |= flags & (OVERTAKEN | RELEASED | RUNS_AHEAD_OF_SOURCE | PUT);
    next.markProbed(nextFingerprint == null ? null : probeFindingFor(nextFingerprint));
    return next;
  }

  public OpenCase toEntry(
      long originOffset, CaseRequests requests, @Nullable RecordAddress replayCopy) {
    return new OpenCase(
        originOffset,
        state(),
        keyHash,
        address(),
        since,
        due,
        fingerprint(),
        overtaken(),
        released(),
        tombstone(),
        requests.note(),
        probed(),
        requests.replay(),
        requests.cancellation(),
        replayCopy);
  }

  public long due() {
    return due;
  }

  public State state() {
    if (hasFlag(DEAD)) {
      return State.DEAD;
    }
    return hasFlag(RETRYING) ? State.RETRYING : State.WAITING;
  }

  public boolean dead() {
    return hasFlag(DEAD);
  }

  public boolean openedByReplay() {
    return slot >= JournalEntry.CaseEntry.REPLAY_SLOT_BASE;
  }

  public @Nullable String fingerprint() {
    return hasFlag(FAILED) ? HexFormat.of().toHexDigits(fingerprint) : null;
  }

  private OpenCase.@Nullable Probed probed() {
    return hasFlag(PROBED)
        ? new OpenCase.Probed(HexFormat.of().toHexDigits(fingerprint), mayBeLoad())
        : null;
  }

  /**
   * The probes' finding, made when the case was set aside, that the error with this fingerprint is
   * not an outage. It is null if the finding was about another error, or if the case has no
   * finding.
   */
  public OpenCase.@Nullable Probed probeFindingFor(String error) {
    OpenCase.Probed probed = probed();
    return probed != null && probed.fingerprint().equals(error) ? probed : null;
  }

  public void markProbed(OpenCase.@Nullable Probed probed) {
    if (probed != null) {
      fingerprint = HexFormat.fromHexDigits(probed.fingerprint());
      setFlag(PROBED, true);
      setFlag(MAY_BE_LOAD, probed.mayBeLoad());
    }
  }

  public boolean mayBeLoad() {
    return hasFlag(MAY_BE_LOAD);
  }

  /**
   * Whether the case may be tried even though delivery from the source has not yet passed the
   * case's offset. {@link RetryQueue} explains why a case normally waits for that.
   */
  boolean mayRunAheadOfSource() {
    return hasFlag(RUNS_AHEAD_OF_SOURCE);
  }

  void allowRunAheadOfSource() {
    setFlag(RUNS_AHEAD_OF_SOURCE, true);
  }

  /** Whether a put may have written the record, although the stored record may not say so. */
  public boolean wasPut() {
    return hasFlag(PUT);
  }

  /** Like {@link #wasPut}, but without the puts from before the case's last change of state. */
  public boolean wasPutInThisState() {
    return hasFlag(PUT_IN_THIS_STATE);
  }

  public void setPut(boolean put) {
    setFlag(PUT, put);
    setFlag(PUT_IN_THIS_STATE, put);
  }

  public boolean tombstone() {
    return hasFlag(TOMBSTONE);
  }

  public boolean overtaken() {
    return hasFlag(OVERTAKEN);
  }

  public void markOvertaken() {
    setFlag(OVERTAKEN, true);
  }

  public boolean released() {
    return hasFlag(RELEASED);
  }

  public void markReleased() {
    setFlag(RELEASED, true);
  }

  /**
   * Whether the case is in the {@link RetryQueue}, or was taken from the queue for an attempt that
   * has no result yet.
   */
  public boolean scheduled() {
    return hasFlag(SCHEDULED);
  }

  public void setScheduled(boolean scheduled) {
    setFlag(SCHEDULED, scheduled);
  }

  /**
   * Whether a copy of the record is in the replay topic, or on its way there, and has no outcome
   * yet. Another task may deliver that copy at any moment, so nothing else may change the case's
   * state.
   */
  public boolean inReplayTopic() {
    return hasFlag(IN_REPLAY_TOPIC);
  }

  public void setInReplayTopic(boolean inReplayTopic) {
    setFlag(IN_REPLAY_TOPIC, inReplayTopic);
  }

  /** Whether the case has closed or moved on to another state. */
  public boolean ended() {
    return hasFlag(ENDED);
  }

  void end() {
    setFlag(ENDED, true);
  }

  /** Whether the record's bytes have been written to a retry topic or the DLQ. */
  public boolean isWritten() {
    return storedPartition != null;
  }

  void setAddress(TopicPartition partition, long offset) {
    storedPartition = partition;
    storedOffset = offset;
  }

  public RecordAddress address() {
    return new RecordAddress(
        requireNonNull(storedPartition, "A case has no address until its bytes are written"),
        storedOffset);
  }

  /**
   * Whether the record's bytes have been deleted, given the earliest offset that each partition
   * still holds.
   */
  public boolean isRecordDeleted(Map<TopicPartition, Long> earliest) {
    return storedPartition != null && storedOffset < earliest.getOrDefault(storedPartition, 0L);
  }

  private boolean hasFlag(int flag) {
    return (flags & flag) != 0;
  }

  private void setFlag(int flag, boolean on) {
    flags = on ? flags | flag : flags & ~flag;
  }
}
