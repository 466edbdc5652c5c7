package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.batch.InFlightBatch;
import io.sidetrack.connect.delivery.batch.RecordPreparer;
import io.sidetrack.connect.delivery.control.CaseLimit;
import io.sidetrack.connect.delivery.control.ControlTopicReader;
import io.sidetrack.connect.delivery.control.ExpiredCaseSweeper;
import io.sidetrack.connect.delivery.control.LateReportHandler;
import io.sidetrack.connect.delivery.control.LateWriteReporter;
import io.sidetrack.connect.delivery.control.OperatorRequestHandler;
import io.sidetrack.connect.delivery.hold.BlockedCallHold;
import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.hold.OutageCircuitBreaker;
import io.sidetrack.connect.delivery.partition.CommittedOffsetsCache;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.StallDetector;
import io.sidetrack.connect.delivery.port.ConnectorSettings;
import io.sidetrack.connect.delivery.port.DeliveryConfig;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.RawRecord;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The event loop of one sink task. The task passes Connect's callbacks on to this class. After each
 * callback, it asks which partitions to pause, whether to request a commit, and how long the worker
 * may poll.
 *
 * <p>One thread at a time calls it, and each {@link #doWork} does a bounded amount of work, so that
 * the consumer polls in time and a stop is prompt. Writes to Kafka are asynchronous, and their
 * results are picked up by later calls. A failure of the sink or of Kafka is never thrown from
 * here: it ends in a retry, a dead letter or a hold.
 *
 * <p>Each source partition has a {@link PartitionState}, which keeps its cases and decides what may
 * be committed. Each source topic has a {@link TopicState}, which sends batches to the sink.
 *
 * @param <R> a record that has been converted and transformed for the sink
 */
public final class DeliveryEngine<R> {
  private static final Logger log = LoggerFactory.getLogger(DeliveryEngine.class);

  /** The longest poll timeout. It bounds how long an operator's request stays unread. */
  private static final long IDLE_MS = 250;

  private static final long COMMIT_INTERVAL_MS = 200;

  /**
   * How long {@code preCommit} waits for pending writes. A stopping task commits first, and by
   * default the worker gives it five seconds in all.
   */
  private static final long COMMIT_WAIT_MS = 2_000;

  private static final long STOP_WAIT_MS = 500;

  /** How long {@code close} and {@code stop} wait for the dead letters of late reports. */
  private static final long LATE_REPORT_WAIT_MS = 3_000;

  private final DeliveryContext context;
  private final Map<TopicPartition, PartitionState<R>> partitions = new LinkedHashMap<>();
  private final Map<String, TopicState<R>> topics = new LinkedHashMap<>();
  private final Deque<TopicState<R>> turns = new ArrayDeque<>();
  private final StallDetector stalls;
  private final InFlightBatch<R> inFlight;
  private final PendingWrites events;
  private final HoldRegistry holds;
  private final RecordPreparer<R> preparer;
  private final OutageCircuitBreaker breaker = new OutageCircuitBreaker();
  private final CommittedOffsetsCache commits;
  private final OperatorRequestHandler requestHandler;
  private final ControlTopicReader<R> controlTopics;
  private final CaseLimit limit;
  private final ExpiredCaseSweeper expiry;
  private final LagTracker lag;
  private final StatusPublisher status;
  private final ProgressCommitter progress;
  private final SinkStartWatcher sinkStart;
  private final MissingTopicWatcher missingTopics;
  private final LateWriteReporter lateWrites;
  private final LateReportHandler lateReports;
  private final RevokedHolds revokedHolds;
  private long nextCommit;

  public DeliveryEngine(
      DeliveryConfig config,
      ConnectorSettings connectorSettings,
      SinkAdapter<R> sink,
      StateStore store,
      DeliveryMetrics metrics,
      InstantSource clock,
      RandomGenerator jitter) {
    context = new DeliveryContext(config, connectorSettings, store, metrics, clock, jitter);
    stalls = new StallDetector(context, partitions.values());
    events = new PendingWrites(context);
    preparer = new RecordPreparer<>(context, sink);
    holds = new HoldRegistry(context, events, this::inheritedHoldStartTime);
    inFlight = new InFlightBatch<>(context, sink, stalls, new BlockedCallHold(context, holds));
    lateReports = new LateReportHandler(context, sink, partitions);
    commits = new CommittedOffsetsCache(context);
    requestHandler = new OperatorRequestHandler(context, commits);
    controlTopics = new ControlTopicReader<>(context, this::routeRequest, partitions);
    limit = new CaseLimit(context, holds, partitions.values());
    expiry = new ExpiredCaseSweeper(context, partitions.values());
    lag = new LagTracker(context, partitions.values());
    status = new StatusPublisher(context, holds, lag);
    revokedHolds = new RevokedHolds(context, status);
    progress = new ProgressCommitter(context, partitions.values());
    sinkStart = new SinkStartWatcher(context, sink, holds, partitions.values());
    missingTopics = new MissingTopicWatcher(context, holds, status.journal, topics.keySet());
    lateWrites = new LateWriteReporter(context, controlTopics, holds);
    log.debug(
        "Delivering with sidetrack.ordering={}, sidetrack.flood={} and the retry delays {}",
        config.ordering(),
        config.flood(),
        config.retryChain().stages());
  }

  /**
   * Takes newly assigned partitions. They stay paused until {@link #doWork} has claimed them and
   * loaded their cases.
   */
  public void open(Collection<TopicPartition> sources) {
    List<PartitionState<R>> opened = new ArrayList<>();
    sources.forEach(source -> opened.add(openPartition(source, new PendingWrites(context))));
    revokedHolds.restore(opened);
    context.wakeAt(0);
  }

  private PartitionState<R> openPartition(TopicPartition source, PendingWrites writes) {
    closePartition(source);
    TopicState<R> topic = topics.get(source.topic());
    if (topic == null) {
      topic =
          new TopicState<>(
              context, source.topic(), inFlight, preparer, holds, breaker, limit::enforce);
      topics.put(topic.name, topic);
      turns.add(topic);
    }
    PartitionState<R> partition =
        new PartitionState<>(context, commits, topic.history, source, writes);
    partitions.put(source, partition);
    topic.partitions.add(partition);
    return partition;
  }

  /**
   * Drops revoked partitions. Their next owner reads every uncommitted record again. Call it after
   * the sink has closed them, so that none of its calls is still writing their records.
   */
  public void close(Collection<TopicPartition> sources) {
    List<PartitionState<R>> closing =
        sources.stream().map(partitions::get).filter(Objects::nonNull).toList();
    stalls.checkForStall();
    closing.forEach(inFlight::forget);
    lateWrites.reportLateWrites(closing);
    finishWrites(closing);
    revokedHolds.remember(closing);
    sources.forEach(this::closePartition);
    topics.values().forEach(TopicState::endFinishedHolds);
    topics.values().removeIf(topic -> topic.partitions.isEmpty());
    turns.removeIf(topic -> topic.partitions.isEmpty());
    lateReports.takeReports();
  }

  /** Waits briefly for the writes that only an owner of these partitions can make. */
  private void finishWrites(Collection<PartitionState<R>> leaving) {
    lateReports.takeReports();
    leaving.forEach(PartitionState::queueHandover);
    awaitLastWrites(writesOf(leaving));
  }

  private void awaitLastWrites(List<PendingWrites> writes) {
    PendingWrites.drain(
        writes,
        context.now() + (lateReports.hasUnwrittenReports() ? LATE_REPORT_WAIT_MS : STOP_WAIT_MS));
  }

  private List<PendingWrites> writesOf(Collection<PartitionState<R>> owned) {
    return owned.stream()
        .filter(partition -> !partition.lost())
        .map(PartitionState::writes)
        .toList();
  }

  private void closePartition(TopicPartition source) {
    lag.forget(source);
    PartitionState<R> partition = partitions.remove(source);
    if (partition != null) {
      partition.close();
      inFlight.abandon(partition);
      topicOf(partition).partitions.remove(partition);
    }
  }

  /** Buffers the records that the worker has polled from one open partition, in offset order. */
  public void bufferRecords(TopicPartition source, List<RawRecord> records) {
    PartitionState<R> partition =
        requireNonNull(partitions.get(source), "the partition was never opened");
    if (partition.hasSeen(records.get(0).origin().offset())) {
      // The consumer has rewound without a rebalance, as it does when the topic is re-created, so
      // the partition is opened again. Write the current position to the journal first (a
      // checkpoint). Otherwise the records handled since the last checkpoint would look as if they
      // had bypassed Sidetrack, which is an offset gap.
      log.debug("The consumer went back in {}, so its cases are loaded again", source);
      inFlight.abandon(partition);
      partition.queueHandover();
      partition = openPartition(source, partition.writes());
    }
    if (log.isDebugEnabled()) {
      log.debug(
          "Polled {}..{}",
          records.get(0).origin(),
          records.get(records.size() - 1).origin().offset());
    }
    records.forEach(partition::bufferRecord);
    lag.noteNotPolledInVain(source);
    topicOf(partition).source.supplier().add(partition);
  }

  /**
   * Does the work that is due, for about one time slice: reads the journal and requests, sends
   * batches to the sink, and starts the pending writes.
   *
   * @param deliver false while the connector is paused, when nothing may reach the sink
   * @throws ConnectException if a user's rule or {@code sidetrack.outage.timeout} says to fail the
   *     task, or if a newer release wrote a record that this one cannot read
   */
  public void doWork(boolean deliver) {
    context.resetWakeUpTime(context.now() + IDLE_MS);
    context.setPaused(!deliver);
    stalls.checkForStall();
    commits.refreshIfRequested();
    advancePhasesAndSendWrites(deliver);
    controlTopics.readJournalAndRequests();
    partitions.values().stream().filter(partition -> partition.lost()).forEach(inFlight::abandon);
    if (deliver) {
      sinkStart.checkStart();
      inFlight.putOrPollConfirmation();
    }
    // The slice begins after the wait for the sink. Otherwise a slow sink would use it up, and the
    // next batch would be cut short.
    long deadline = context.now() + context.config().timeSlice().toMillis();
    if (!inFlight.isInSink()) {
      partitions.values().forEach(requestHandler::carryOutReadyRequests);
      topics.values().forEach(topic -> topic.skips.carryOutPendingSkips());
      expiry.sweepIfDue();
    }
    if (deliver && sinkStart.hasStarted()) {
      deliverBatches(deadline);
    }
    lateReports.takeReports();
    topics.values().forEach(TopicState::endFinishedHolds);
    limit.enforce();
    advancePhasesAndSendWrites(deliver);
    commits.refreshIfRequested();
    progress.requestCommitIfDue();
    missingTopics.lookIfDue();
    lag.queryIfDue();
    if (!deliver) {
      notePaused(partitions.keySet());
    }
    updateKafkaHold();
    status.publishIfDue(topics.values());
    holds.publishDueEventsAndEnforceTimeout();
    events.sendWithoutWaiting();
  }

  /**
   * A partition's first checkpoint waits until the sink has started, or the journal shows that it
   * has not. The tools take a checkpoint with no hold to mean that the task works. A paused task
   * learns neither, and must carry out operators' requests all the same.
   */
  private void advancePhasesAndSendWrites(boolean deliver) {
    for (PartitionState<R> partition : partitions.values()) {
      partition.advancePhaseAndSendWrites(
          sinkStart.hasStarted()
              || !deliver
              || (holds.has(HoldScope.SINK) && status.showsHoldOf(partition)));
    }
  }

  private void routeRequest(PartitionState<R> partition, StateStore.ReceivedRequest received) {
    if (received.request().action() == OperatorRequest.Action.SKIP) {
      topicOf(partition).skips.acceptOrRefuse(partition, received.request());
    } else {
      requestHandler.acceptOrRefuse(partition, received);
    }
  }

  private long inheritedHoldStartTime(HoldScope scope) {
    return partitions.values().stream()
        .filter(partition -> scope.covers(partition.source()))
        .flatMap(partition -> Stream.ofNullable(partition.holdStatus().inherited()))
        .mapToLong(Hold::since)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /**
   * Lets each topic deliver one batch in turn, until the deadline. If no source records are
   * buffered, each topic gets at most two turns, so that a long queue of due cases does not keep
   * the worker from polling.
   */
  private void deliverBatches(long deadline) {
    int extraRounds = 1;
    boolean moved;
    do {
      moved = false;
      for (int i = 0; i < turns.size() && !(moved && context.now() >= deadline); i++) {
        if (!stalls.mayWrite()) {
          return;
        }
        TopicState<R> topic = turns.remove();
        turns.add(topic);
        moved |= topic.deliverNextBatch(deadline);
      }
    } while (moved && context.now() < deadline && (hasSourceRecords() || extraRounds-- > 0));
    if (moved) {
      context.wakeAt(0);
    }
  }

  private boolean hasSourceRecords() {
    return turns.stream().anyMatch(topic -> topic.source.supplier().hasRecords());
  }

  private void updateKafkaHold() {
    StoreException storeError =
        controlTopics.storeError() == null ? commits.storeError() : controlTopics.storeError();
    storeError = storeError == null ? lateReports.storeError() : storeError;
    for (TopicState<R> topic : turns) {
      storeError = storeError == null ? topic.storeError() : storeError;
    }
    if (storeError != null) {
      holds.beginOrUpdate(
          HoldScope.STORE,
          HoldCause.of(
              Failure.of(HoldEvents.KAFKA, String.valueOf(storeError.getMessage())),
              storeError.advice()));
    } else if (!holds.isEmpty()) {
      holds.end(HoldScope.STORE, "Kafka answers again");
    }
  }

  /**
   * Returns the offsets for {@code preCommit}. An offset may be committed only after it has been
   * written to the journal, in an entry called a checkpoint. So this method first queues the
   * checkpoints, and waits briefly for them to be written.
   *
   * @param positions the worker's own position in each partition that it is about to commit
   */
  public Map<TopicPartition, StateStore.Commit> checkpointAndGetOffsets(
      Map<TopicPartition, Long> positions) {
    lateReports.takeReports();
    List<PartitionState<R>> committing =
        partitions.values().stream()
            .filter(partition -> positions.containsKey(partition.source()))
            .toList();
    for (PartitionState<R> partition : committing) {
      partition.noteWorkerPosition(requireNonNull(positions.get(partition.source())));
      partition.queueCheckpointIfChanged();
    }
    // Wait for the writes of every partition that is not lost, even a partition that is still
    // handling an offset gap. This may be the last chance to write before the partition is revoked.
    PendingWrites.drain(writesOf(committing), context.now() + COMMIT_WAIT_MS);
    Map<TopicPartition, StateStore.Commit> offered = new HashMap<>();
    for (PartitionState<R> partition : committing) {
      StateStore.Commit commit =
          partition.offsetToCommit(lateReports.lowestUnwrittenOffset(partition.source()));
      if (commit != null) {
        offered.put(partition.source(), commit);
      }
    }
    context.wakeAt(0);
    return offered;
  }

  /**
   * Returns whether to ask the worker for a commit now, and if so clears the pending request. It
   * returns true at most five times a second.
   */
  public boolean takeCommitRequest() {
    if (!context.commitWanted() || !context.isDueElseWakeAt(nextCommit)) {
      return false;
    }
    context.setCommitWanted(false);
    nextCommit = context.now() + COMMIT_INTERVAL_MS;
    return true;
  }

  /**
   * Queues the checkpoints of a commit that is wanted, so that progress shows in the journal at a
   * time when the worker cannot be asked for that commit.
   */
  public void checkpointIfCommitWanted() {
    if (context.commitWanted()) {
      partitions.values().forEach(PartitionState::queueCheckpointIfChanged);
    }
  }

  /** The partitions from which the worker must not poll. */
  public Set<TopicPartition> partitionsToPause() {
    return PollLimiter.partitionsToPause(
        topics.values(),
        holds.has(HoldScope.LIMIT) || holds.has(HoldScope.BLOCKED_CALL) || breaker.isOpen(),
        context.config().probeLimits());
  }

  /** Notes the partitions that the worker's next poll leaves out, for whatever reason. */
  public void notePaused(Collection<TopicPartition> sources) {
    sources.forEach(lag::noteNotPolledInVain);
  }

  /** The open partitions that are still loading, or that another task has claimed. */
  public Set<TopicPartition> partitionsNotOwned() {
    return partitions.values().stream()
        .filter(partition -> !partition.owned())
        .map(PartitionState::source)
        .collect(Collectors.toSet());
  }

  /** Why {@link #partitionsToPause} includes this partition, as a clause for the debug log. */
  public String reasonToPause(TopicPartition source) {
    PartitionState<R> partition = partitions.get(source);
    if (partition == null || !partition.owned()) {
      return "this task has not loaded its cases, or has lost it to another task";
    }
    return holds.holdFor(source) == null
        ? "it has buffered records that are not delivered yet"
        : "it is held";
  }

  /** How long the worker may poll before it calls {@link #doWork} again, in milliseconds. */
  public long pollTimeoutMs() {
    return Math.min(IDLE_MS, Math.max(1, context.wakeUpTime() - context.now()));
  }

  /**
   * Announces the end of every hold, because the task has failed. The holds stay in the journal,
   * for the partitions' next owner.
   */
  public void endHoldsForFailure() {
    holds.endAll(HoldEvents.ENDED_BY_FAILURE);
    awaitLastWrites(List.of(events));
  }

  /**
   * Waits briefly for the last events, holds and dead letters to be written. Call it after the sink
   * has stopped, because a sink may report records while it stops.
   */
  public void stop() {
    if (!partitions.isEmpty()) {
      close(List.copyOf(partitions.keySet()));
    }
    lateReports.takeReports();
    missingTopics.stop();
    holds.endAll(HoldEvents.HANDED_OVER);
    List<PendingWrites> last = new ArrayList<>(lateReports.writesWithoutOwner());
    last.add(events);
    last.add(status.journal);
    awaitLastWrites(last);
    lateReports.logUnwrittenReports();
  }

  private TopicState<R> topicOf(PartitionState<R> partition) {
    return requireNonNull(topics.get(partition.source().topic()));
  }
}
