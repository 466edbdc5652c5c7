package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.batch.InFlightBatches;
import io.sidetrack.connect.delivery.batch.RecordPreparer;
import io.sidetrack.connect.delivery.control.LateReportHandler;
import io.sidetrack.connect.delivery.hold.BlockedCallHold;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.hold.OutageCircuitBreaker;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.delivery.port.SinkSubtask;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * The event loop of a task under {@code sidetrack.mode=confirmed}, where each of the sink's tasks
 * confirms a batch before it gets the next.
 *
 * <p>Each source partition has a {@link PartitionState}, which keeps its cases and decides what may
 * be committed. Each source topic has a {@link TopicState}, which sends batches to the sink.
 *
 * @param <R> a record that has been converted and transformed for the sink
 */
public final class DeliveryEngine<R> extends TaskEngine<R, TopicState<R>> {
  /** How long {@code close} and {@code stop} wait for the dead letters of late reports. */
  private static final long LATE_REPORT_WAIT_MS = 3_000;

  /**
   * How long a concurrent task with nothing else to do waits for the sink before it lets the worker
   * poll. A new record for a free subtask can be delayed by this much.
   */
  private static final long CALL_WAIT_MS = 10;

  /** For each subtask, the topics in the order in which they get their turn in it. */
  private final List<Deque<TopicState<R>>> turns = new ArrayList<>();

  private final SinkAdapter<R> sink;
  private final InFlightBatches<R> inFlight;
  private final RecordPreparer<R> preparer;
  private final OutageCircuitBreaker breaker = new OutageCircuitBreaker();
  private final SinkStartWatcher sinkStart;

  private final LateReportHandler lateReports;
  private boolean hasNewRecords;

  public DeliveryEngine(DeliveryContext context, SinkAdapter<R> sink) {
    super(context);
    preparer = new RecordPreparer<>(context, sink);
    this.sink = sink;
    inFlight = new InFlightBatches<>(context, sink, stalls, new BlockedCallHold(context, holds));
    sink.subtasks().forEach(subtask -> turns.add(new ArrayDeque<>()));
    lateReports = new LateReportHandler(context, sink, partitions);
    sinkStart = new SinkStartWatcher(context, sink, holds, partitions.values());
  }

  @Override
  TopicState<R> newTopic(String name) {
    TopicState<R> topic =
        new TopicState<>(context, name, inFlight, preparer, holds, breaker, limit::enforce);
    turns.forEach(queue -> queue.add(topic));
    return topic;
  }

  @Override
  void onOpened(PartitionState<R> partition) {}

  @Override
  void onClosed(PartitionState<R> partition) {
    inFlight.abandon(partition);
  }

  @Override
  void onConsumerWentBack(PartitionState<R> partition) {
    inFlight.abandon(partition);
  }

  @Override
  boolean hasSinkStarted() {
    return sinkStart.hasStarted();
  }

  /**
   * {@inheritDoc}
   *
   * <p>Call it after the sink has closed them, so that none of its calls is still writing their
   * records.
   */
  @Override
  public void close(Collection<TopicPartition> sources) {
    List<PartitionState<R>> closing = statesOf(sources);
    stalls.checkForStall();
    closing.forEach(inFlight::forget);
    lateWrites.reportLateWrites(closing);
    // Wait briefly for the writes that only an owner of these partitions can make.
    lateReports.takeReports();
    closing.forEach(PartitionState::queueHandover);
    awaitLastWrites(writesOf(closing));
    dropPartitions(closing);
    turns.forEach(queue -> queue.removeIf(topic -> topic.partitions.isEmpty()));
    lateReports.takeReports();
  }

  @Override
  void awaitLastWrites(List<PendingWrites> writes) {
    PendingWrites.drain(
        writes,
        context.now() + (lateReports.hasUnwrittenReports() ? LATE_REPORT_WAIT_MS : STOP_WAIT_MS));
  }

  @Override
  public void bufferRecords(TopicPartition source, List<RawRecord> records) {
    super.bufferRecords(source, records);
    PartitionState<R> partition = requireNonNull(partitions.get(source));
    topicOf(partition).source.supplier().add(partition);
    hasNewRecords = true;
  }

  @Override
  public void doWork(boolean deliver) {
    beginWork(deliver);
    partitions.values().stream().filter(partition -> partition.lost()).forEach(inFlight::abandon);
    if (deliver) {
      sinkStart.checkStart();
    }
    takeResults();
    // The slice begins after the wait for the sink. Otherwise a slow sink would use it up, and the
    // next batch would be cut short.
    long deadline = context.now() + context.config().timeSlice().toMillis();
    boolean idle = inFlight.isIdle();
    if (idle) {
      carryOutRequests();
    }
    expiry.sweepIfDue();
    // Concurrent subtasks would never be idle all at once, so they get no batch while requests
    // wait.
    if (deliver
        && sinkStart.hasStarted()
        && (idle
            || partitions.values().stream().noneMatch(PartitionState::hasRequestsToCarryOut))) {
      deliverBatches(deadline);
    }
    lateReports.takeReports();
    finishWork(deliver, lateReports.storeError());
  }

  /** The sink has threads of its own in this mode, so any thread can do all the work. */
  @Override
  public void doWorkOffPollThread() {
    doWork(true);
  }

  /** A single subtask waits for the sink itself, and for longer: see {@link SinkSubtask}. */
  private void takeResults() {
    if (inFlight.isConcurrent() && inFlight.hasCallUnderWay() && !hasNewRecords) {
      sink.awaitAnyCall(CALL_WAIT_MS);
    }
    hasNewRecords = false;
    inFlight.pollResults();
  }

  /**
   * Delivers batches in rounds, until the deadline. If no source records are buffered, there are at
   * most two rounds, so that a long queue of due cases does not keep the worker from polling.
   */
  private void deliverBatches(long deadline) {
    int extraRounds = 1;
    boolean moved;
    do {
      moved = false;
      for (int subtask = 0; subtask < turns.size(); subtask++) {
        moved |= giveEachTopicATurn(subtask, deadline);
      }
      inFlight.endRound();
    } while (moved && context.now() < deadline && (hasSourceRecords() || extraRounds-- > 0));
    if (moved) {
      context.wakeAt(0);
    }
  }

  /** Lets each topic deliver one batch through the subtask, for as long as the subtask is free. */
  private boolean giveEachTopicATurn(int subtask, long deadline) {
    Deque<TopicState<R>> queue = turns.get(subtask);
    boolean moved = false;
    for (int i = 0; i < queue.size() && !(moved && context.now() >= deadline); i++) {
      if (inFlight.isBusy(subtask) || !stalls.mayWrite()) {
        break;
      }
      TopicState<R> topic = queue.remove();
      queue.add(topic);
      moved |= topic.deliverNextBatch(subtask, deadline);
    }
    return moved;
  }

  private boolean hasSourceRecords() {
    return topics.values().stream().anyMatch(topic -> topic.source.supplier().hasRecords());
  }

  @Override
  public Map<TopicPartition, StateStore.Commit> checkpointAndGetOffsets(
      Map<TopicPartition, Long> positions) {
    lateReports.takeReports();
    List<PartitionState<R>> committing =
        partitions.values().stream()
            .filter(partition -> positions.containsKey(partition.source()))
            .toList();
    for (PartitionState<R> partition : committing) {
      partition.polled().noteWorkerPosition(requireNonNull(positions.get(partition.source())));
    }
    writeCheckpoints(committing);
    Map<TopicPartition, StateStore.Commit> offered = new HashMap<>();
    for (PartitionState<R> partition : committing) {
      StateStore.Commit commit =
          partition.offsetToCommit(lateReports.lowestUnwrittenOffset(partition.source()));
      if (commit != null) {
        offered.put(partition.source(), commit);
      }
    }
    return offered;
  }

  @Override
  public Set<TopicPartition> partitionsToPause() {
    return PollLimiter.partitionsToPause(
        topics.values(),
        holds.has(HoldScope.LIMIT) || holds.has(HoldScope.BLOCKED_CALL) || breaker.isOpen(),
        context.config(),
        inFlight.isConcurrent());
  }

  /**
   * {@inheritDoc}
   *
   * <p>Call it after the sink has stopped, because a sink may report records while it stops.
   */
  @Override
  public void stop() {
    if (!partitions.isEmpty()) {
      close(List.copyOf(partitions.keySet()));
    }
    lateReports.takeReports();
    List<PendingWrites> last = new ArrayList<>(lateReports.writesWithoutOwner());
    last.addAll(endHoldsForStop());
    awaitLastWrites(last);
    lateReports.logUnwrittenReports();
  }
}
