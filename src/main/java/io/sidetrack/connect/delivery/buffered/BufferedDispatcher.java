package io.sidetrack.connect.delivery.buffered;

import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.BufferedSettings;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter.PutFailure;
import io.sidetrack.connect.delivery.source.HeldRecord;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.LogText;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives the polled records to a buffered sink, in batches of one partition and in rising order of
 * offset, and finds the record that a failed {@code put} was about.
 *
 * <p>If the sink does not name that record, the failed batch is put again one record at a time.
 * Each such failure costs the sink's task all its uncommitted records, so a sink whose bad records
 * come faster than its commits would never commit. A {@link Scout} prevents that where the sink
 * allows one. Otherwise the dispatcher puts only the records that are known to be clean, and waits
 * until the sink has committed them.
 */
public final class BufferedDispatcher<R> {
  private static final Logger log = LoggerFactory.getLogger(BufferedDispatcher.class);

  private final DeliveryContext context;
  private final BufferedSettings settings;
  private final BufferedSinkAdapter<R> sink;
  private final Collection<BufferedPartition<R>> partitions;
  private final BufferedSinkRunner<R> runner;
  private final BooleanSupplier atCaseLimit;
  private final BufferedBatchBuilder<R> batches;
  private final Scout<R> scout;
  private int firstTurn;
  private boolean sinkWasCalled;

  public BufferedDispatcher(
      DeliveryContext context,
      BufferedSinkAdapter<R> sink,
      Collection<BufferedPartition<R>> partitions,
      BufferedSinkRunner<R> runner,
      BooleanSupplier atCaseLimit) {
    this.context = context;
    this.settings = context.buffered();
    this.sink = sink;
    this.partitions = partitions;
    this.runner = runner;
    this.atCaseLimit = atCaseLimit;
    batches = new BufferedBatchBuilder<>(context, sink);
    scout = new Scout<>(context, sink);
  }

  /**
   * Puts batches until the deadline, or makes one empty put if there is nothing to put. The
   * partitions take turns to go first.
   */
  public void deliver(long deadline) {
    for (BufferedPartition<R> partition : partitions) {
      if (partition.replay != null) {
        partition.replay.updateAttempts();
      }
    }
    scout.retireIfUnneeded();
    scout.putEmptyIfDue();
    sinkWasCalled = false;
    if (!context.isPaused() && !partitions.isEmpty()) {
      List<BufferedPartition<R>> turns = new ArrayList<>(partitions);
      Collections.rotate(turns, firstTurn++);
      boolean awaitsCommit = awaitsCommit();
      turns.forEach(partition -> partition.buffer.setAwaitsCommit(awaitsCommit));
      for (BufferedPartition<R> partition : turns) {
        while (partition.polled.readPosition() < partition.polled.polledBelow()
            && deliverNextBatch(partition, awaitsCommit, deadline)) {
          if (context.now() >= deadline) {
            context.wakeAt(0);
            return;
          }
        }
      }
    }
    if (!sinkWasCalled) {
      runner.putEmpty();
    }
  }

  private boolean awaitsCommit() {
    return settings.awaitsCommitAfterFailure()
        && !settings.hasScout()
        && partitions.stream().anyMatch(each -> each.state.advancePosition() < each.rereadBelow);
  }

  /** Returns whether any record has been scouted, taken by the sink, set aside or passed over. */
  private boolean deliverNextBatch(
      BufferedPartition<R> partition, boolean awaitsCommit, long deadline) {
    if (partition.isPausedAfterRewind() || !partition.state.mayDeliver() || !runner.mayCall()) {
      return false;
    }
    long from = partition.polled.readPosition();
    long failuresBefore = partition.suspectFailures;
    long isolatedBefore = partition.isolateBelow;
    boolean rereading = from < partition.rereadBelow;
    boolean triesNewRecords =
        !rereading
            && !awaitsCommit
            && !partition.topic.isBackingOff()
            && (partition.replay != null || !atCaseLimit.getAsBoolean());
    boolean scouted = triesNewRecords && scout.isInUse() && scoutNextBatch(partition, deadline);
    long limit;
    if (rereading) {
      limit = partition.rereadBelow;
    } else if (scout.isInUse()) {
      limit = partition.scoutedBelow;
    } else {
      limit = triesNewRecords ? Long.MAX_VALUE : from;
    }
    putIfSafe(partition, batches.next(partition, from, limit, deadline), rereading);
    boolean failed = partition.suspectFailures > failuresBefore;
    if (failed && partition.topic.isHeld()) {
      // A hold of the whole sink would hide this one, and wait for a commit that cannot come.
      runner.endOutage(HoldEvents.SCOPE_CHANGED);
    }
    if (failed || partition.isolateBelow > isolatedBefore) {
      context.wakeAt(0);
    }
    return (scouted || partition.polled.readPosition() > from) && !failed;
  }

  /** Returns whether the scout has accepted any record. */
  private boolean scoutNextBatch(BufferedPartition<R> partition, long deadline) {
    HeldRecord<R> suspect = partition.suspect;
    if (suspect != null && suspect.record().slot() < partition.scoutedBelow) {
      // The real task tries the suspect first, so that no later record's failure takes its place.
      return false;
    }
    List<PendingRecord<R>> accepted =
        scout.filter(
            partition, batches.next(partition, partition.scoutedBelow, Long.MAX_VALUE, deadline));
    if (!accepted.isEmpty()) {
      partition.scoutedBelow = accepted.get(accepted.size() - 1).slot() + 1;
    }
    return !accepted.isEmpty();
  }

  /** Puts the records of the batch whose commit could pass no record that is not yet durable. */
  private void putIfSafe(
      BufferedPartition<R> partition, List<PendingRecord<R>> batch, boolean rereading) {
    long undurable = partition.lowestUndurableOffset();
    int safe = batch.size();
    while (safe > 0 && batch.get(safe - 1).slot() > undurable) {
      safe--;
    }
    if (safe > 0 && runner.mayCall()) {
      put(partition, batch.subList(0, safe), rereading);
    }
  }

  /**
   * Whether the worker may poll more records of the partition. The scout may run one batch ahead of
   * the real task, so that it has work while the records that it has refused are written to Kafka.
   */
  public boolean wantsRecords(BufferedPartition<R> partition) {
    if (partition.polled.readPosition() == partition.polled.polledBelow()) {
      return true;
    } else if (!scout.isInUse()
        || partition.state.backlog().size() >= context.config().maxBatchRecords()) {
      return false;
    }
    long bytes = 0;
    for (PendingRecord<R> pending : partition.state.backlog()) {
      bytes += pending.record().bytes().size();
      if (!pending.done() && pending.slot() >= partition.scoutedBelow) {
        return false;
      }
    }
    return bytes < context.config().maxBatchBytes();
  }

  private void put(
      BufferedPartition<R> partition, List<PendingRecord<R>> batch, boolean rereading) {
    List<R> records = PendingRecord.preparedOf(batch);
    PendingRecord<R> last = batch.get(batch.size() - 1);
    sinkWasCalled = true;
    PutFailure failure = runner.put(records);
    int taken = failure == null ? batch.size() : Math.max(0, failure.index());
    if (taken > 0) {
      partition.noteTaken(
          sink.sinkAddressOf(records.get(0)).topicPartition(), batch.subList(0, taken));
    }
    runner.handleSignals();
    // A sink that is not ready returns normally too, but asks for the records again.
    if (taken > 0 && partition.polled.readPosition() > batch.get(0).slot()) {
      partition.noteAccepted(batch.get(taken - 1));
      partition.topic.onRecordsTaken(rereading);
    }
    if (failure == null) {
      return;
    }
    ClassifiedError error = failure.classifiedError();
    if (error.trait() == ClassifiedError.Trait.WHOLE_SINK) {
      last.markPut();
      runner.onOutage(error);
      return;
    }
    boolean named = failure.index() != PutFailure.UNKNOWN;
    PendingRecord<R> failed = batch.get(taken);
    if (named || batch.size() == 1) {
      partition.topic.onFailedAlone(partition, failed, error, named);
    } else {
      log.debug(
          "A batch from {} to {} failed with the error {}, so its records are put one at a time",
          failed.origin(),
          last.origin(),
          LogText.codeOf(error.failure()));
    }
    // Even a sound task may have noted the failed record's offset, and would commit it in any call.
    if (failure.harmless() && failed.done()) {
      partition.requireDurable();
    } else {
      partition.scoutedBelow = Math.min(partition.scoutedBelow, failed.slot());
      if (!named || !settings.hasScout()) {
        partition.isolateBelow = Math.max(partition.isolateBelow, last.slot() + 1);
      }
      partitions.forEach(each -> each.rereadBelow = each.polled.readPosition());
      scout.takeIntoUse(partitions);
      runner.discard("it failed on a record");
    }
  }

  public void stop() {
    scout.stop();
  }
}
