package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.BufferedEngine;
import io.sidetrack.connect.delivery.port.ConnectorSettings;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * One task in buffered mode, driven as Connect's worker drives it. As in the worker, a seek also
 * sets the last committed offset, a commit runs before the seek, and a commit of any partition also
 * commits the others at their last committed offsets.
 */
final class BufferedWorkerTask extends SimulatedProcess {
  private static final long COMMIT_INTERVAL_MS = 60_000;

  final BufferedCluster cluster;
  final FakeStore store;
  final BufferedSinkModel sink;
  final DeliveryMetrics metrics = new DeliveryMetrics();
  final BufferedEngine<BufferedSinkModel.Converted> engine;

  /** The task has been expelled from the group and does not know it. Its commits are refused. */
  boolean zombie;

  long wakeAt;

  private final Simulation sim;
  private final int id;
  private final Map<TopicPartition, Long> positions = new LinkedHashMap<>();
  private final Map<TopicPartition, Long> lastCommitted = new HashMap<>();
  private final Map<TopicPartition, Long> seeks = new HashMap<>();

  /** The asynchronous commits that have not reached the broker, which takes them in order. */
  private final Deque<Map<TopicPartition, StateStore.Commit>> commitsUnderWay = new ArrayDeque<>();

  private Set<TopicPartition> paused = Set.of();
  private boolean commitRequested;
  private long nextCommit;

  BufferedWorkerTask(BufferedCluster cluster, int id) {
    this.cluster = cluster;
    this.id = id;
    sim = cluster.sim;
    store = new FakeStore(sim, this);
    sink = cluster.kind.model.apply(this);
    ConnectorSettings connector = new ConnectorSettings(List.of(), 1, cluster.kind.settings);
    engine =
        new BufferedEngine<>(
            new DeliveryContext(
                sim.settings.deliveryConfig(id), connector, store, metrics, sim, sim.random),
            sink);
    nextCommit = sim.now() + COMMIT_INTERVAL_MS;
  }

  @Override
  void step() {
    sim.countStep();
  }

  List<TopicPartition> partitions() {
    return List.copyOf(positions.keySet());
  }

  void open(List<TopicPartition> partitions) {
    seek();
    for (TopicPartition partition : partitions) {
      positions.put(partition, sim.kafka.committed(partition));
      lastCommitted.put(partition, sim.kafka.committed(partition));
    }
    engine.open(partitions);
    paused = new HashSet<>(paused);
    paused.addAll(partitions);
    wakeAt = 0;
  }

  /** A rebalance happens inside the poll, and so after the seeks. */
  void revoke(List<TopicPartition> partitions) {
    seek();
    commit(partitions);
    while (!commitsUnderWay.isEmpty()) {
      completeCommit();
    }
    engine.close(partitions);
    partitions.forEach(positions::remove);
    wakeAt = 0;
  }

  boolean isPollDue() {
    return commitRequested
        || sim.now() >= wakeAt
        || !seeks.isEmpty()
        || positions.keySet().stream().anyMatch(partition -> !unread(partition).isEmpty());
  }

  private Collection<RawRecord> unread(TopicPartition partition) {
    return sim.paused || paused.contains(partition)
        ? List.of()
        : sim.kafka.sources.get(partition).tailMap(positions.get(partition), true).values();
  }

  /** One turn of the worker's loop: commit if it is time, seek, poll, put. */
  void iterate() {
    if (commitRequested || sim.now() >= nextCommit) {
      nextCommit = sim.now() + COMMIT_INTERVAL_MS;
      commit(partitions());
    }
    seek();
    while (!commitsUnderWay.isEmpty() && !sim.faultOneIn(3)) {
      completeCommit();
    }
    for (TopicPartition partition : partitions()) {
      List<RawRecord> records =
          unread(partition).stream().limit(sim.faultFree ? 500 : sim.random.nextInt(12)).toList();
      if (!records.isEmpty()) {
        positions.put(partition, records.get(records.size() - 1).origin().offset() + 1);
        records.forEach(record -> cluster.polls.merge(record.origin(), 1, Integer::sum));
        engine.bufferRecords(partition, records);
      }
    }
    engine.doWork(!sim.paused);
    Map<TopicPartition, Long> asked = engine.takeSeeks();
    if (!cluster.breaks(BufferedCluster.BrokenRule.REWIND_AFTER_DISCARD)) {
      seeks.putAll(asked);
    }
    paused = engine.partitionsToPause();
    commitRequested = engine.takeCommitRequest();
    wakeAt = sim.now() + engine.pollTimeoutMs();
  }

  private void seek() {
    if (!seeks.isEmpty()) {
      sim.trace(this + " seeks " + seeks);
    }
    positions.putAll(seeks);
    lastCommitted.putAll(seeks);
    seeks.clear();
  }

  private void commit(List<TopicPartition> partitions) {
    Map<TopicPartition, Long> current = new LinkedHashMap<>(positions);
    current.keySet().retainAll(partitions);
    Map<TopicPartition, StateStore.Commit> offered = engine.checkpointAndGetOffsets(current);
    step();
    if (offered.isEmpty()
        && !cluster.breaks(BufferedCluster.BrokenRule.COMMIT_NOTHING_AFTER_FIRST_PUT)) {
      return;
    }
    Map<TopicPartition, StateStore.Commit> all = new LinkedHashMap<>();
    current.forEach(
        (partition, position) -> {
          StateStore.Commit commit = offered.get(partition);
          all.put(
              partition,
              commit != null && commit.offset() <= position
                  ? commit
                  : new StateStore.Commit(lastCommitted.get(partition), ""));
        });
    commitsUnderWay.add(all);
  }

  private void completeCommit() {
    Map<TopicPartition, StateStore.Commit> commits = commitsUnderWay.remove();
    if (!zombie && !sim.kafka.refusing.contains(FakeKafka.GROUP) && !sim.faultOneIn(10)) {
      commits.forEach(
          (partition, commit) -> {
            cluster.commit(partition, commit);
            lastCommitted.put(partition, commit.offset());
          });
    }
  }

  @Override
  public String toString() {
    return (zombie ? "zombie " : "task ") + id;
  }
}
