package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.batch.SourceTopic;
import io.sidetrack.connect.delivery.control.CaseLimit;
import io.sidetrack.connect.delivery.control.ControlTopicReader;
import io.sidetrack.connect.delivery.control.ExpiredCaseSweeper;
import io.sidetrack.connect.delivery.control.LateWriteReporter;
import io.sidetrack.connect.delivery.control.OperatorRequestHandler;
import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.partition.CommittedOffsetsCache;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.StallDetector;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.source.AssignedTopic;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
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
 * <p>This class has what both values of {@code sidetrack.mode} share: it claims partitions, loads
 * their cases, reads operators' requests, and publishes the task's status. Its subclasses deliver
 * the records.
 *
 * @param <R> a record that has been converted and transformed for the sink
 * @param <T> the subclass's state of one topic
 */
public abstract class TaskEngine<R, T extends AssignedTopic<R>> {
  static final long STOP_WAIT_MS = 500;

  private static final Logger log = LoggerFactory.getLogger(TaskEngine.class);

  /** The longest poll timeout. It bounds how long an operator's request stays unread. */
  private static final long IDLE_MS = 250;

  private static final long COMMIT_INTERVAL_MS = 200;

  /**
   * How long {@code preCommit} waits for pending writes. A stopping task commits first, and by
   * default the worker gives it five seconds in all.
   */
  private static final long COMMIT_WAIT_MS = 2_000;

  final DeliveryContext context;
  final Map<TopicPartition, PartitionState<R>> partitions = new LinkedHashMap<>();
  final Map<String, T> topics = new LinkedHashMap<>();
  final StallDetector stalls;
  final HoldRegistry holds;
  final CommittedOffsetsCache commits;
  final CaseLimit limit;
  final LateWriteReporter lateWrites;
  final ExpiredCaseSweeper expiry;

  private final PendingWrites events;
  private final ControlTopicReader<R> controlTopics;
  private final OperatorRequestHandler requestHandler;

  private final LagTracker lag;
  private final StatusPublisher status;
  private final ProgressCommitter progress;
  private final MissingTopicWatcher missingTopics;
  private final RevokedHolds revokedHolds;
  private long nextCommit;

  TaskEngine(DeliveryContext context) {
    this.context = context;
    stalls = new StallDetector(context, partitions.values());
    events = new PendingWrites(context);
    holds = new HoldRegistry(context, events, this::inheritedHoldStartTime);
    commits = new CommittedOffsetsCache(context);
    requestHandler = new OperatorRequestHandler(context, commits);
    controlTopics =
        new ControlTopicReader<>(context, this::routeRequest, this::onJournalEntry, partitions);
    lateWrites = new LateWriteReporter(context, controlTopics, holds);
    limit = new CaseLimit(context, holds, partitions.values());
    expiry = new ExpiredCaseSweeper(context, partitions.values());
    lag = new LagTracker(context, partitions.values());
    status = new StatusPublisher(context, holds, lag);
    revokedHolds = new RevokedHolds(context, status);
    progress = new ProgressCommitter(context, partitions.values());
    missingTopics = new MissingTopicWatcher(context, holds, status.journal, topics.keySet());
    log.debug(
        "Delivering with sidetrack.ordering={}, sidetrack.flood={} and the retry delays {}",
        context.config().ordering(),
        context.config().flood(),
        context.config().retryChain().stages());
  }

  /** Drops revoked partitions. Their next owner reads every uncommitted record again. */
  public abstract void close(Collection<TopicPartition> sources);

  /**
   * Does the work that is due, for about one time slice: reads the journal and requests, sends
   * batches to the sink, and starts the pending writes.
   *
   * @param deliver false while the connector is paused, when no record may reach the sink
   * @throws ConnectException if a user's rule or {@code sidetrack.outage.timeout} says to fail the
   *     task, or if a newer release wrote a record that this one cannot read
   */
  public abstract void doWork(boolean deliver);

  /** Like {@link #doWork} for a running connector, but on a thread that is not the worker's. */
  public abstract void doWorkOffPollThread();

  /**
   * Returns the offsets for {@code preCommit}. An offset may be committed only after it has been
   * written to the journal, in an entry called a checkpoint. So this method first queues the
   * checkpoints, and waits briefly for them to be written.
   *
   * @param positions the worker's own position in each partition that it is about to commit
   */
  public abstract Map<TopicPartition, StateStore.Commit> checkpointAndGetOffsets(
      Map<TopicPartition, Long> positions);

  /** The partitions from which the worker must not poll. */
  public abstract Set<TopicPartition> partitionsToPause();

  /** Waits briefly for the last events, holds and dead letters to be written. */
  public abstract void stop();

  abstract T newTopic(String name);

  /** Tells the subclass that the task has a new state for the partition. */
  abstract void onOpened(PartitionState<R> partition);

  /** Tells the subclass that the partition is revoked, or is about to get a new state. */
  abstract void onClosed(PartitionState<R> partition);

  /**
   * Tells the subclass that the consumer has gone back by itself, before the partition is reopened.
   */
  abstract void onConsumerWentBack(PartitionState<R> partition);

  abstract boolean hasSinkStarted();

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
    SourceTopic<R> topic = topics.computeIfAbsent(source.topic(), this::newTopic).topic();
    PartitionState<R> partition =
        new PartitionState<>(context, commits, topic.history(), source, writes);
    partitions.put(source, partition);
    topic.partitions().add(partition);
    onOpened(partition);
    return partition;
  }

  final List<PartitionState<R>> statesOf(Collection<TopicPartition> sources) {
    return sources.stream().map(partitions::get).filter(Objects::nonNull).toList();
  }

  /** The last step of {@link #close}, once the partitions' last writes have been awaited. */
  final void dropPartitions(List<PartitionState<R>> closing) {
    revokedHolds.remember(closing);
    closing.forEach(partition -> closePartition(partition.source()));
    topics.values().forEach(AssignedTopic::endFinishedHolds);
    topics.values().removeIf(topic -> topic.topic().partitions().isEmpty());
  }

  private void closePartition(TopicPartition source) {
    lag.forget(source);
    PartitionState<R> partition = partitions.remove(source);
    if (partition != null) {
      partition.close();
      onClosed(partition);
      topicOf(partition).topic().partitions().remove(partition);
    }
  }

  final List<PendingWrites> writesOf(Collection<PartitionState<R>> owned) {
    return owned.stream()
        .filter(partition -> !partition.lost())
        .map(PartitionState::writes)
        .toList();
  }

  /** Buffers the records that the worker has polled from one open partition, in offset order. */
  public void bufferRecords(TopicPartition source, List<RawRecord> records) {
    PartitionState<R> partition =
        requireNonNull(partitions.get(source), "the partition was never opened");
    if (partition.polled().hasSeen(records.get(0).origin().offset())) {
      // The consumer has rewound without a rebalance, as it does when the topic is re-created, so
      // the partition is opened again. Write the current position to the journal first (a
      // checkpoint). Otherwise the records handled since the last checkpoint would look as if they
      // had bypassed Sidetrack, which is an offset gap.
      log.debug("The consumer went back in {}, so its cases are loaded again", source);
      onConsumerWentBack(partition);
      partition.queueHandover();
      partition = openPartition(source, partition.writes());
    }
    if (log.isDebugEnabled()) {
      log.debug(
          "Polled {}..{}",
          records.get(0).origin(),
          records.get(records.size() - 1).origin().offset());
    }
    records.forEach(partition.polled()::bufferRecord);
    lag.noteNotPolledInVain(source);
  }

  /** The first step of {@link #doWork}: moves the claims on, and reads the journal and requests. */
  final void beginWork(boolean deliver) {
    context.resetWakeUpTime(context.now() + IDLE_MS);
    context.setPaused(!deliver);
    stalls.checkForStall();
    commits.refreshIfRequested();
    advancePhasesAndSendWrites(deliver);
    controlTopics.readJournalAndRequests();
  }

  /** Changes cases as operators ask. No batch may be in the sink. */
  final void carryOutRequests() {
    partitions.values().forEach(requestHandler::carryOutReadyRequests);
    topics.values().forEach(topic -> topic.skips().carryOutPendingSkips());
  }

  /**
   * The last step of {@link #doWork}: starts the pending writes, and publishes the task's status.
   *
   * @param storeError why Kafka refuses a call that only the subclass makes, or null
   */
  final void finishWork(boolean deliver, @Nullable StoreException storeError) {
    topics.values().forEach(AssignedTopic::endFinishedHolds);
    limit.enforce();
    advancePhasesAndSendWrites(deliver);
    commits.refreshIfRequested();
    progress.requestCommitIfDue();
    missingTopics.lookIfDue();
    lag.queryIfDue();
    if (!deliver) {
      notePaused(partitions.keySet());
    }
    updateKafkaHold(storeError);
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
          hasSinkStarted()
              || !deliver
              || (holds.has(HoldScope.SINK) && status.showsHoldOf(partition)));
    }
  }

  void onJournalEntry(JournalEntry entry) {
    requireNonNull(partitions.get(entry.source())).onJournalEntry(entry);
  }

  private void routeRequest(PartitionState<R> partition, StateStore.ReceivedRequest received) {
    if (received.request().action() == OperatorRequest.Action.SKIP) {
      topicOf(partition).skips().acceptOrRefuse(partition, received.request());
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

  private void updateKafkaHold(@Nullable StoreException ofSubclass) {
    StoreException storeError =
        controlTopics.storeError() == null ? commits.storeError() : controlTopics.storeError();
    storeError = storeError == null ? ofSubclass : storeError;
    for (T topic : topics.values()) {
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

  /** Queues the partitions' checkpoints, and waits briefly for them to be written. */
  final void writeCheckpoints(List<PartitionState<R>> committing) {
    committing.forEach(PartitionState::queueCheckpointIfChanged);
    // Wait for the writes of every partition that is not lost, even a partition that is still
    // handling an offset gap. This may be the last chance to write before the partition is revoked.
    PendingWrites.drain(writesOf(committing), context.now() + COMMIT_WAIT_MS);
    context.wakeAt(0);
  }

  /**
   * Returns whether to ask the worker for a commit now, and if so clears the pending request. It
   * returns true at most five times a second.
   */
  public final boolean takeCommitRequest() {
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
  public final void checkpointIfCommitWanted() {
    if (context.commitWanted()) {
      partitions.values().forEach(PartitionState::queueCheckpointIfChanged);
    }
  }

  /** Notes the partitions that the worker's next poll leaves out, for whatever reason. */
  public final void notePaused(Collection<TopicPartition> sources) {
    sources.forEach(lag::noteNotPolledInVain);
  }

  /** The open partitions that are still loading, or that another task has claimed. */
  public final Set<TopicPartition> partitionsNotOwned() {
    return partitions.values().stream()
        .filter(partition -> !partition.owned())
        .map(PartitionState::source)
        .collect(Collectors.toSet());
  }

  /** Why {@link #partitionsToPause} includes this partition, as a clause for the debug log. */
  public final String reasonToPause(TopicPartition source) {
    PartitionState<R> partition = partitions.get(source);
    if (partition == null || !partition.owned()) {
      return "this task has not loaded its cases, or has lost it to another task";
    }
    return holds.holdFor(source) == null
        ? "it has buffered records that are not delivered yet"
        : "it is held";
  }

  /** How long the worker may poll before it calls {@link #doWork} again, in milliseconds. */
  public final long pollTimeoutMs() {
    return Math.min(IDLE_MS, Math.max(1, context.wakeUpTime() - context.now()));
  }

  /**
   * Announces the end of every hold, because the task has failed. The holds stay in the journal,
   * for the partitions' next owner.
   */
  public final void endHoldsForFailure() {
    holds.endAll(HoldEvents.ENDED_BY_FAILURE);
    awaitLastWrites(List.of(events));
  }

  /** Ends the holds of a task that is stopping, and returns the queues that announce that. */
  final List<PendingWrites> endHoldsForStop() {
    missingTopics.stop();
    holds.endAll(HoldEvents.HANDED_OVER);
    return List.of(events, status.journal);
  }

  void awaitLastWrites(List<PendingWrites> writes) {
    PendingWrites.drain(writes, context.now() + STOP_WAIT_MS);
  }

  final T topicOf(PartitionState<R> partition) {
    return requireNonNull(topics.get(partition.source().topic()));
  }
}
