package io.sidetrack.connect.delivery.hold;

import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.Hold;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The hold that the journal shows for one partition, and the hold that a former owner left there.
 *
 * <p>A rebalance does not end an outage. So the new owner inherits the former owner's hold: {@code
 * sidetrack status} goes on showing it, and a new hold keeps its start time. The inherited hold is
 * dropped once the partition moves or turns out to have no records.
 */
public final class PartitionHoldStatus {
  /** The inherited hold is dropped when the loaded partition has had no record for this long. */
  private static final long IDLE_MS = 5_000;

  private static final Set<String> NO_OUTAGES =
      Set.of(HoldEvents.CASE_LIMIT, HoldEvents.IN_PLACE, HoldEvents.MISSING_TOPIC);

  private final DeliveryContext context;
  private final long assignedAt;
  private @Nullable Hold unended;
  private @Nullable Hold inJournal;
  private @Nullable Hold ofFormerOwner;
  private @Nullable Hold inherited;
  private long busyAt;

  public PartitionHoldStatus(DeliveryContext context) {
    this.context = context;
    assignedAt = context.now();
  }

  public @Nullable Hold inJournal() {
    return inJournal;
  }

  public void setInJournal(@Nullable Hold hold) {
    inJournal = hold;
  }

  /**
   * Takes over a former owner's hold. If that hold had timed out before this task started, its
   * start time is reset, so that restarting a failed task gives the sink the whole timeout again.
   */
  public void inheritFromFormerOwner(@Nullable Hold hold) {
    if (hold == null) {
      return;
    }
    ofFormerOwner = hold;
    Duration timeout = context.config().outageTimeout();
    boolean timedOut = timeout != null && hold.since() + timeout.toMillis() <= context.startedAt();
    if (!NO_OUTAGES.contains(hold.code())) {
      inherited = timedOut ? withStartTimeNow(hold) : hold;
      busyAt = context.now();
    }
  }

  private Hold withStartTimeNow(Hold hold) {
    return new Hold(
        context.now(),
        hold.task(),
        hold.code(),
        hold.error(),
        hold.advice(),
        hold.record(),
        hold.fingerprint(),
        hold.probes(),
        hold.wholeSink());
  }

  /**
   * Notes that the former owner left no handover, and so announced no end of the hold that the
   * journal shows. That hold may instead be one that this task wrote while it claimed.
   */
  public void noteFormerOwnerWasKilled() {
    Hold hold = inJournal;
    if (hold != null
        && (hold.task() != context.config().task() || hold.since() < context.startedAt())) {
      unended = hold;
    }
  }

  /** Announces the end that a killed former owner could not announce, if there is one. */
  public void endHoldOfKilledOwner(HoldRegistry holds) {
    if (unended != null) {
      holds.endForKilledTask(unended, assignedAt);
      unended = null;
    }
  }

  public @Nullable Hold inherited() {
    return inherited;
  }

  public boolean hasInheritedHoldFor(String fingerprint) {
    return inherited != null && fingerprint.equals(inherited.fingerprint());
  }

  /**
   * Whether the former owner's hold named this record. If so, an operator may have asked to skip
   * the record before this task has tried it.
   */
  public boolean formerOwnerNamed(RecordAddress record) {
    return ofFormerOwner != null && record.equals(ofFormerOwner.record());
  }

  /**
   * Drops the inherited hold, because the sink has confirmed a record. A hold that Kafka caused is
   * kept, because the confirmation says nothing about Kafka.
   */
  public void onSinkConfirmed() {
    if (inherited != null && !inherited.code().equals(HoldEvents.KAFKA)) {
      inherited = null;
    }
  }

  /**
   * Drops the inherited hold if it no longer applies.
   *
   * @param moved whether the partition's position has durably passed the offset at which it was
   *     opened
   * @param busy whether the partition is still loading, or has buffered records or failing writes
   */
  public void dropIfOutdated(boolean moved, boolean busy) {
    if (busy) {
      busyAt = context.now();
    }
    if (moved || context.now() - busyAt > IDLE_MS) {
      inherited = null;
    }
  }
}
