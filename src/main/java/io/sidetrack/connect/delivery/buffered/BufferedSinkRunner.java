package io.sidetrack.connect.delivery.buffered;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.partition.StallDetector;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter.PutFailure;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts, calls and discards the task of a buffered sink. Two rules keep its commits safe.
 *
 * <p><b>Durable first.</b> The sink may commit in any call, and so pass a record that it was never
 * given. It is therefore called only once every such record is in a retry topic or the DLQ, and in
 * the journal.
 *
 * <p><b>Discard and rewind.</b> A task that has thrown may write wrong rows, and a task that closes
 * one partition may drop the records of all. So after a failure, and at every rebalance, the task
 * is stopped, and each partition is read again from its first uncommitted record.
 */
public final class BufferedSinkRunner<R> {
  private static final Logger log = LoggerFactory.getLogger(BufferedSinkRunner.class);

  /** How long one call waits for the writes that must be durable first. */
  private static final long DURABLE_WAIT_MS = 500;

  /** An outage is over once no record has waited for the sink for this long. */
  private static final long IDLE_MS = 5_000;

  private final DeliveryContext context;
  private final BufferedSinkAdapter<R> sink;
  private final Collection<BufferedPartition<R>> partitions;
  private final StallDetector stalls;
  private final HoldRegistry holds;
  private final GroupCommits<R> groupCommits;

  private boolean running;
  private boolean hasStarted;

  /**
   * Whether the handling of the sink's reports has thrown, as it does if a rule fails the task. The
   * worker commits once more as the task ends, and the sink's answer could pass those records.
   */
  private boolean hasUnhandledReports;

  private int failuresInARow;
  private long notBefore;

  /** Whether the present outage has shown in a call other than the task's start. */
  private boolean failedAfterStart;

  /** During an outage, when a record last waited for the sink. */
  private long busyAt;

  public BufferedSinkRunner(
      DeliveryContext context,
      BufferedSinkAdapter<R> sink,
      Collection<BufferedPartition<R>> partitions,
      StallDetector stalls,
      HoldRegistry holds,
      GroupCommits<R> groupCommits) {
    this.context = context;
    this.sink = sink;
    this.partitions = partitions;
    this.stalls = stalls;
    this.holds = holds;
    this.groupCommits = groupCommits;
  }

  public boolean hasStarted() {
    return hasStarted;
  }

  /** Takes the steps that need no record: a discard, a start, or a look at the sink's commits. */
  public void supervise() {
    if (partitions.stream().anyMatch(partition -> partition.state.lost())) {
      discard("another task has claimed one of its partitions");
    }
    if (groupCommits.trackCommits(running) && running) {
      endOutage("the sink commits again");
    }
    if (!running && mayStart()) {
      start();
    }
    if (failuresInARow > 0) {
      endOutageIfNoCommitIsNeeded();
    }
  }

  private void endOutageIfNoCommitIsNeeded() {
    if (!running || partitions.stream().anyMatch(this::waitsForSink)) {
      busyAt = context.now();
    }
    if (partitions.isEmpty()) {
      endOutage(HoldEvents.HANDED_OVER);
    } else if (running && !failedAfterStart) {
      endOutage("the sink has started");
    } else if (context.now() - busyAt > IDLE_MS) {
      endOutage("the sink has started, and no record waits for it");
    }
  }

  /** A sink that may wait for more records need never commit those that it has taken. */
  private boolean waitsForSink(BufferedPartition<R> partition) {
    return !partition.state.backlog().isEmpty()
        || (context.buffered().commitsWithin() != null && !partition.buffer.isEmpty());
  }

  private boolean mayStart() {
    return !partitions.isEmpty()
        && !context.isPaused()
        && partitions.stream().allMatch(each -> each.state.loaded() && !each.awaitsGroupOffset)
        && groupCommits.maySinkCommit()
        && context.isDueElseWakeAt(notBefore)
        && stalls.mayWrite();
  }

  private void start() {
    Set<TopicPartition> assigned =
        partitions.stream().map(BufferedPartition::name).collect(Collectors.toSet());
    log.debug("Starting the sink's task for {}", assigned);
    ClassifiedError error = sink.start(assigned);
    if (error == null) {
      running = true;
      hasStarted = true;
      context.wakeAt(0);
    } else {
      holdAndBackOff(error);
    }
  }

  /** Whether the sink may be called now. It waits briefly for the writes that must come first. */
  boolean mayCall() {
    if (!running) {
      return false;
    }
    List<PendingWrites> awaited = new ArrayList<>(0);
    for (BufferedPartition<R> partition : partitions) {
      if (!partition.state.mayProbe()) {
        return false;
      } else if (partition.hasUndurableDecisions()) {
        awaited.add(partition.state.writes());
      }
    }
    if (!awaited.isEmpty()) {
      PendingWrites.drain(awaited, context.now() + DURABLE_WAIT_MS);
      if (partitions.stream().anyMatch(BufferedPartition::hasUndurableDecisions)) {
        return false;
      }
    }
    return stalls.mayWrite();
  }

  /** Puts the records. Call it only if {@link #mayCall}, and then call {@link #handleSignals}. */
  @Nullable PutFailure put(List<R> records) {
    context.metrics().enterSink(context.now());
    PutFailure failure = sink.put(records);
    context.metrics().leaveSink(context.now());
    if (!context.buffered().commitsToGroup() && !stalls.mayWrite()) {
      noteStalledPut();
    }
    return failure;
  }

  /**
   * The task may have lost its partitions during the put. The broker refuses a commit to the group
   * then, but nothing keeps a file from replacing the next owner's, which may hold other records.
   */
  private void noteStalledPut() {
    for (BufferedPartition<R> partition : partitions) {
      long position = partition.state.advancePosition();
      if (position < partition.polled.polledBelow()) {
        partition.state.noteStalledPut(new RecordAddress(partition.name(), position));
      }
    }
  }

  /** Gives the sink the empty put that it would get from the worker, in which it may commit. */
  void putEmpty() {
    if (mayCall()) {
      PutFailure failure = put(List.of());
      handleSignals();
      if (failure != null) {
        onOutage(failure.classifiedError());
      }
    }
  }

  /** Asks a sink that does not commit by itself which records it has written. */
  public void preCommit() {
    ClassifiedError error =
        context.buffered().commitsToGroup() || !mayCall() ? null : askForOffsets();
    if (error != null) {
      stopAndRewind("its preCommit failed");
      onOutage(error);
    }
  }

  private @Nullable ClassifiedError askForOffsets() {
    if (hasUnhandledReports) {
      return null;
    }
    Map<TopicPartition, Long> positions = new HashMap<>();
    partitions.forEach(partition -> positions.putAll(partition.buffer.positions()));
    BufferedSinkAdapter.PreCommit answer = sink.preCommit(positions);
    handleSignals();
    answer
        .offsets()
        .forEach(
            (sinkPartition, offset) -> {
              BufferedPartition<R> partition = partitionOf(sinkPartition);
              if (partition != null && partition.noteCommitted(sinkPartition, offset)) {
                endOutage("the sink commits again");
              }
            });
    return answer.error();
  }

  /** Acts on the sink's reports and seeks. It must follow every call, before the next is made. */
  void handleSignals() {
    hasUnhandledReports = true;
    BufferedSinkAdapter.Signals signals = sink.takeSignals();
    signals.reports().forEach(this::handleReport);
    hasUnhandledReports = false;
    signals
        .seeks()
        .forEach(
            (sinkPartition, offset) -> {
              BufferedPartition<R> partition = partitionOf(sinkPartition);
              if (partition != null) {
                partition.seekForSink(sinkPartition, offset);
              }
            });
    if (signals.commitRequested()) {
      context.setCommitWanted(true);
    }
  }

  private void handleReport(BufferedSinkAdapter.Report report) {
    RecordAddress at = report.sinkAddress();
    BufferedPartition<R> partition = requireNonNull(partitionOf(at.topicPartition()));
    ClassifiedError error = report.classifiedError();
    if (error != null && !partition.isSetAside(at.offset())) {
      log.debug("The sink reports {}", report.record().origin());
      RawRecord record = report.record();
      RawRecord polled =
          new RawRecord(
              new RecordAddress(partition.name(), at.offset()),
              record.timestamp(),
              record.timestampType(),
              record.bytes());
      partition.topic.setAside(partition, new PendingRecord<>(partition.state, polled), error);
    }
    partition.buffer.remove(at);
  }

  private @Nullable BufferedPartition<R> partitionOf(TopicPartition sinkPartition) {
    for (BufferedPartition<R> partition : partitions) {
      if (partition.name().equals(sinkPartition)
          || partition.buffer.hasSinkPartition(sinkPartition)) {
        return partition;
      }
    }
    return null;
  }

  /** Discards the task after a failure that no record can have caused, and holds the whole sink. */
  void onOutage(ClassifiedError error) {
    failedAfterStart = true;
    discard("it failed with an error that no record can have caused");
    holdAndBackOff(error);
  }

  private void holdAndBackOff(ClassifiedError error) {
    holds.beginOrUpdate(HoldScope.SINK, HoldCause.of(error));
    long backOffMs = context.backoffMs(++failuresInARow);
    log.debug("The sink's task is started again in {} ms", backOffMs);
    notBefore = context.now() + backOffMs;
    context.wakeAt(notBefore);
  }

  /**
   * A sink takes records into memory even while its target is down, so only a commit ends a hold.
   */
  void endOutage(String why) {
    if (failuresInARow > 0) {
      holds.end(HoldScope.SINK, why);
      failedAfterStart = false;
      failuresInARow = 0;
    }
  }

  /**
   * Stops the task without a commit. It first asks what the task has already written, so that those
   * records are not put twice. That need not wait for any write, since the answer is committed only
   * behind a checkpoint.
   */
  public void discard(String reason) {
    if (running) {
      if (!context.buffered().commitsToGroup()) {
        askForOffsets();
      }
      stopAndRewind(reason);
    }
  }

  private void stopAndRewind(String reason) {
    log.debug("Discarding the sink's task, because {}", reason);
    running = false;
    sink.stop();
    groupCommits.rewindAfterStop();
    context.wakeAt(0);
  }
}
