package io.sidetrack.connect.delivery.partition;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.cases.CaseIndex;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import io.sidetrack.connect.letter.journal.JournalEntry.Handover;
import io.sidetrack.connect.letter.journal.JournalEntry.Progress;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows which of a partition's records an earlier put may have written. If such a record fails on a
 * duplicate key, the duplicate may be its own row, and its dead letter says so.
 *
 * <p>The task marks each record that it puts itself. An owner that gives up the partition in good
 * order leaves a {@link Handover} in its last checkpoint, which says how far it got. An owner that
 * left none may have put any open case, and any record that the partition holds by now.
 */
public final class EarlierPuts {
  private static final Logger log = LoggerFactory.getLogger(EarlierPuts.class);

  private static final int REPEATS_REMEMBERED = 1_000;

  private final DeliveryContext context;
  private final TopicPartition source;
  private final CaseIndex cases;
  private final RetryingAsyncCall call;
  private boolean needsEndOffset;
  private long putByFormerOwnersBelow;
  private long putBelow;

  /** The highest offsets that this task has put more than once. */
  private final NavigableSet<Long> repeated = new TreeSet<>();

  private long forgottenRepeatsBelow;

  EarlierPuts(DeliveryContext context, TopicPartition source, CaseIndex cases) {
    this.context = context;
    this.source = source;
    this.cases = cases;
    this.call = new RetryingAsyncCall(context);
  }

  /**
   * Whether a record that the sink refused with this error, alone or by name, was surely not
   * written by that put. After a timeout or an unknown error, it may have been.
   */
  public static boolean rulesOutWrite(ClassifiedError ownError) {
    return ownError.verdict() == Verdict.DEAD_LETTER
        || ownError.trait() == ClassifiedError.Trait.DUPLICATE_KEY;
  }

  /**
   * Takes over what the former owners put. Call it once the cases are loaded.
   *
   * @param last the last checkpoint, or null if no owner has put a record of this topic
   */
  void inherit(@Nullable Progress last) {
    if (last == null) {
      return;
    }
    Handover handover = last.handover();
    if (handover == null) {
      needsEndOffset = true;
      cases.all().forEach(c -> c.setPut(true));
    } else {
      putByFormerOwnersBelow = handover.putBelow();
      cases.below(handover.casesPutBelow()).forEach(c -> c.setPut(true));
    }
  }

  /** Reads the partition's end offset if that is needed, and returns whether it is done. */
  boolean finishInheriting() {
    if (needsEndOffset) {
      Optional<Long> end = call.startOrPoll(() -> context.store().sourceEndOffset(source));
      if (end.isPresent()) {
        log.debug(
            "The former owner of {} did not say how far it got, so it may have put any record below offset {}",
            source,
            end.get());
        putByFormerOwnersBelow = end.get();
        needsEndOffset = false;
      }
    }
    return !needsEndOffset;
  }

  boolean mayBePutByFormerOwner(long offset) {
    return offset < putByFormerOwnersBelow;
  }

  /** Whether any owner, this one included, may have put the source record at this offset. */
  public boolean mayHaveBeenPut(long offset) {
    return offset < putBelow || mayBePutByFormerOwner(offset);
  }

  /** Notes a put that may have written the record. Call it before the record is marked. */
  void notePut(PendingRecord<?> pending) {
    long offset = pending.origin().offset();
    if (pending.putBefore() && !mayHaveBeenRepeated(offset)) {
      repeated.add(offset);
      if (repeated.size() > REPEATS_REMEMBERED) {
        forgottenRepeatsBelow = requireNonNull(repeated.pollFirst()) + 1;
      }
    }
    // The offset of a foreign dead letter need not be one of this partition's.
    if (pending.openCase() == null || !pending.openCase().openedByReplay()) {
      putBelow = Math.max(putBelow, offset + 1);
    }
  }

  /** Whether a record that the task no longer keeps may have been put more than once. */
  public boolean mayHaveBeenRepeated(long offset) {
    return offset < forgottenRepeatsBelow
        || mayBePutByFormerOwner(offset)
        || repeated.contains(offset);
  }

  Handover handover(long position) {
    return new Handover(
        Math.max(position, Math.max(putBelow, putByFormerOwnersBelow)),
        cases
                .all()
                .filter(c -> c.wasPut() && !c.openedByReplay())
                .mapToLong(Case::slot)
                .max()
                .orElse(-1)
            + 1);
  }

  @Nullable StoreException storeError() {
    return call.storeError();
  }
}
