package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.batch.RecordPreparer;
import io.sidetrack.connect.delivery.buffered.BufferedDispatcher;
import io.sidetrack.connect.delivery.buffered.BufferedPartition;
import io.sidetrack.connect.delivery.buffered.BufferedSinkRunner;
import io.sidetrack.connect.delivery.buffered.BufferedTopic;
import io.sidetrack.connect.delivery.buffered.GroupCommits;
import io.sidetrack.connect.delivery.buffered.ReplayJournal;
import io.sidetrack.connect.delivery.buffered.ReplayTopicSender;
import io.sidetrack.connect.delivery.buffered.UncommittedHold;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The event loop of a task under {@code sidetrack.mode=buffered}, for a sink that keeps its own
 * offsets. The engine starts and stops the sink's task itself, and calls it on the poll thread.
 *
 * <p>No record is kept in memory until the sink commits it. If the sink loses its records, the
 * engine has the worker's consumer go back, so the caller must pass on {@link #takeSeeks} at the
 * end of each {@code put}.
 *
 * @param <R> a record that has been converted and transformed for the sink
 */
public final class BufferedEngine<R> extends TaskEngine<R, BufferedTopic<R>> {
  private final Map<TopicPartition, BufferedPartition<R>> buffered = new LinkedHashMap<>();
  private final BufferedSinkAdapter<R> sink;
  private final RecordPreparer<R> preparer;
  private final GroupCommits<R> groupCommits;
  private final BufferedSinkRunner<R> runner;
  private final BufferedDispatcher<R> dispatcher;
  private final ReplayTopicSender<R> replays;
  private final UncommittedHold uncommittedHold;

  public BufferedEngine(DeliveryContext context, BufferedSinkAdapter<R> sink) {
    super(context);
    this.sink = sink;
    preparer = new RecordPreparer<>(context, sink);
    groupCommits = new GroupCommits<>(context, buffered.values(), commits);
    runner =
        new BufferedSinkRunner<>(context, sink, buffered.values(), stalls, holds, groupCommits);
    dispatcher =
        new BufferedDispatcher<>(
            context, sink, buffered.values(), runner, () -> holds.has(HoldScope.LIMIT));
    replays = new ReplayTopicSender<>(context, buffered);
    uncommittedHold = new UncommittedHold(context, holds, buffered.values());
  }

  @Override
  BufferedTopic<R> newTopic(String name) {
    return new BufferedTopic<>(context, name, preparer, holds, buffered);
  }

  @Override
  public void open(Collection<TopicPartition> sources) {
    runner.discard("the task has been assigned more partitions");
    super.open(sources);
  }

  @Override
  void onOpened(PartitionState<R> partition) {
    TopicPartition source = partition.source();
    ReplayJournal journal =
        isOfReplayTopic(source) ? replays.onReplayPartitionOpened(source) : null;
    buffered.put(source, new BufferedPartition<>(partition, topicOf(partition), journal));
    groupCommits.onPartitionOpened();
  }

  private boolean isOfReplayTopic(TopicPartition partition) {
    return partition.topic().equals(context.buffered().replayTopic());
  }

  @Override
  public void close(Collection<TopicPartition> sources) {
    List<PartitionState<R>> closing = statesOf(sources);
    if (!closing.isEmpty()) {
      runner.discard("partitions have been revoked");
      lateWrites.reportLateWrites(closing);
      closing.forEach(PartitionState::queueHandover);
      awaitLastWrites(writesOf(closing));
      dropPartitions(closing);
    }
  }

  @Override
  void onClosed(PartitionState<R> partition) {
    buffered.remove(partition.source());
    replays.onClosed(partition);
  }

  @Override
  void onConsumerWentBack(PartitionState<R> partition) {
    runner.discard("the consumer has gone back in " + partition.source());
  }

  @Override
  boolean hasSinkStarted() {
    return runner.hasStarted();
  }

  @Override
  public void bufferRecords(TopicPartition source, List<RawRecord> records) {
    if (!requireNonNull(partitions.get(source)).sinkBuffer().awaitsSeek()) {
      requireNonNull(buffered.get(source)).onPolled(records);
      super.bufferRecords(source, records);
    }
  }

  @Override
  void onJournalEntry(JournalEntry entry) {
    // The task also follows the replay partitions that its cases use, wherever those are assigned.
    if (partitions.containsKey(entry.source())) {
      super.onJournalEntry(entry);
    }
    replays.onJournalEntry(entry);
  }

  @Override
  public void doWork(boolean deliver) {
    workOnCases(deliver);
    runner.supervise();
    dispatcher.deliver(context.now() + context.config().timeSlice().toMillis());
    uncommittedHold.update();
    finishWork(deliver, storeError());
  }

  /** The sink may be called only on the poll thread, so this does only the work on cases. */
  @Override
  public void doWorkOffPollThread() {
    workOnCases(true);
    finishWork(true, storeError());
  }

  private void workOnCases(boolean deliver) {
    beginWork(deliver);
    carryOutRequests();
    expiry.sweepIfDue();
    replays.sendAndSettle(topics.values());
  }

  private @Nullable StoreException storeError() {
    return groupCommits.storeError() == null ? replays.storeError() : groupCommits.storeError();
  }

  /** The offsets that the worker's consumer must seek to before it polls again. */
  public Map<TopicPartition, Long> takeSeeks() {
    Map<TopicPartition, Long> seeks = new HashMap<>();
    for (PartitionState<R> partition : partitions.values()) {
      Long offset = partition.sinkBuffer().takeSeek();
      if (offset != null) {
        seeks.put(partition.source(), offset);
      }
    }
    return seeks;
  }

  @Override
  public Map<TopicPartition, StateStore.Commit> checkpointAndGetOffsets(
      Map<TopicPartition, Long> positions) {
    List<PartitionState<R>> committing = statesOf(positions.keySet());
    for (PartitionState<R> partition : committing) {
      // Only the worker's first position is taken. It commits before it carries out a seek, so a
      // later position could pass records that are about to be read again.
      if (partition.polled().polledBelow() < 0) {
        partition.polled().noteWorkerPosition(requireNonNull(positions.get(partition.source())));
      }
    }
    runner.preCommit();
    writeCheckpoints(committing);
    return groupCommits.offsetsToCommit(committing);
  }

  /** A partition is polled only when the sink has taken all its records so far. */
  @Override
  public Set<TopicPartition> partitionsToPause() {
    Set<TopicPartition> paused = new HashSet<>();
    partitions.forEach(
        (source, partition) -> {
          if (!partition.owned()
              || partition.polled().readPosition() < partition.polled().polledBelow()
              || sink.isPausedBySink(source)) {
            paused.add(source);
          }
        });
    return paused;
  }

  @Override
  public void stop() {
    close(List.copyOf(partitions.keySet()));
    dispatcher.stop();
    awaitLastWrites(endHoldsForStop());
  }
}
