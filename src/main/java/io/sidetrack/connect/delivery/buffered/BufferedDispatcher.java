package io.sidetrack.connect.delivery.buffered;

import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.BufferedSettings;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter.PutFailure;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.RecordConversion;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.LogText;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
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

  /** Returns whether any record has been taken by the sink, set aside or passed over. */
  private boolean deliverNextBatch(
      BufferedPartition<R> partition, boolean awaitsCommit, long deadline) {
    long from = partition.polled.readPosition();
    boolean rereading = from < partition.rereadBelow;
    // A record that is read again can fail too, as when its schema registry has gone down since.
    boolean backsOff =
        partition.topic.isBackingOff() && (!rereading || partition.hasSuspectAt(from));
    boolean stopped =
        backsOff
            || (!rereading
                && (awaitsCommit || (partition.replay == null && atCaseLimit.getAsBoolean())));
    if (stopped
        || partition.isPausedAfterRewind()
        || !partition.state.mayDeliver()
        || !runner.mayCall()) {
      return false;
    }
    long failuresBefore = partition.suspectFailures;
    long isolatedBefore = partition.isolateBelow;
    List<PendingRecord<R>> batch =
        nextBatch(partition, rereading ? partition.rereadBelow : Long.MAX_VALUE, deadline);
    if (scout.isInUse() && !rereading) {
      batch = scout.filter(partition, batch);
    }
    if (!batch.isEmpty() && runner.mayCall()) {
      put(partition, batch, rereading);
    }
    boolean failed = partition.suspectFailures > failuresBefore;
    if (failed && partition.topic.isHeld()) {
      // A hold of the whole sink would hide this one, and wait for a commit that cannot come.
      runner.endOutage(HoldEvents.SCOPE_CHANGED);
    }
    if (failed || partition.isolateBelow > isolatedBefore) {
      context.wakeAt(0);
    }
    return partition.polled.readPosition() > from && !failed;
  }

  /** Converts the next records below the limit, and finishes those that the sink must not get. */
  private List<PendingRecord<R>> nextBatch(
      BufferedPartition<R> partition, long limit, long deadline) {
    List<PendingRecord<R>> batch = new ArrayList<>();
    TopicPartition sinkPartition = null;
    int seen = 0;
    for (PendingRecord<R> pending : partition.state.backlog()) {
      if (pending.slot() >= limit || (++seen % 16 == 0 && context.now() > deadline)) {
        break;
      }
      RecordAddress sinkAddress =
          pending.done() ? null : prepare(partition, pending, !batch.isEmpty());
      if (pending.done()) {
        continue;
      } else if (sinkAddress == null
          || (sinkPartition == null
              ? sink.isPausedBySink(sinkAddress.topicPartition())
              : !sinkPartition.equals(sinkAddress.topicPartition()))) {
        break;
      }
      sinkPartition = sinkAddress.topicPartition();
      batch.add(pending);
      // The batch ends at the suspect, so that no later record's failure can take its place.
      if (!settings.takesBatches()
          || partition.hasSuspectAt(pending.slot())
          || batch.size() >= context.config().maxBatchRecords()
          || (pending.slot() < partition.isolateBelow && pending.slot() >= partition.rereadBelow)) {
        break;
      }
    }
    return batch;
  }

  /**
   * Converts the record, and returns its sink address. It returns null if the record cannot be put:
   * it is then done, or must wait.
   */
  private @Nullable RecordAddress prepare(
      BufferedPartition<R> partition, PendingRecord<R> pending, boolean followsGoodRecord) {
    RawRecord record = pending.record();
    if (partition.replay != null) {
      record = partition.replay.admit(pending);
    } else if (partition.isSetAside(pending.slot())
        || partition.buffer.isBelowSinkPosition(pending.origin())) {
      log.debug("{} is passed over, because it is set aside or the sink has it", pending.origin());
      pending.markDone();
    }
    if (record != null && !pending.done() && pending.prepared() == null) {
      convert(partition, pending, record, followsGoodRecord);
    }
    R prepared = pending.prepared();
    if (record == null || prepared == null || pending.done()) {
      return null;
    }
    RecordAddress sinkAddress =
        partition.replay == null ? pending.origin() : sink.sinkAddressOf(prepared);
    if (sink.ignores(prepared)
        || (partition.replay != null && partition.buffer.isBelowSinkPosition(sinkAddress))) {
      pending.markDone();
      return null;
    }
    return sinkAddress;
  }

  private void convert(
      BufferedPartition<R> partition,
      PendingRecord<R> pending,
      RawRecord record,
      boolean followsGoodRecord) {
    RecordConversion.Prepared<R> prepared = sink.convertAndTransform(record);
    if (prepared instanceof RecordConversion.Ready<R> ready) {
      pending.markPrepared(
          partition.replay == null
              ? ready
              : new RecordConversion.Ready<>(
                  sink.withReplayAddress(
                      ready.record(), pending.origin(), partition.state.ownership().topicId()),
                  false,
                  false));
    } else if (prepared instanceof RecordConversion.Refused<R> refused) {
      if (followsGoodRecord) {
        partition.topic.onRecordPassed();
      }
      partition.topic.onFailedAlone(partition, pending, refused.classifiedError(), true);
    } else {
      log.debug("A transform dropped {}", record.origin());
      pending.markDone();
      context.metrics().add(DeliveryMetrics.Counter.FILTERED, 1);
    }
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
      PendingRecord<R> lastTaken = batch.get(taken - 1);
      // The sink passes over a record that a former owner has written, even in an outage.
      if (rereading || !partition.state.earlierPuts().mayHaveBeenPut(lastTaken.slot())) {
        partition.topic.countWorkingPut();
      }
      partition.noteAccepted(lastTaken);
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
      if (named && failed.done()) {
        scout.noteProven(error);
      }
    } else {
      log.debug(
          "A batch from {} to {} failed with the error {}, so its records are put one at a time",
          failed.origin(),
          last.origin(),
          LogText.codeOf(error.failure()));
    }
    // Even a sound task may have noted the failed record's offset, and would commit it.
    if (!failure.harmless() || !failed.done()) {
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
