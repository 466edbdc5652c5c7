package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.DeliveryEngine;
import io.sidetrack.connect.delivery.port.ConnectorSettings;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** One sink task, driven as Connect's worker drives it. */
final class SimulatedTask extends SimulatedProcess {
  private static final long COMMIT_INTERVAL_MS = 60_000;

  final FakeStore store;
  final FakeSink sink;
  final DeliveryMetrics metrics = new DeliveryMetrics();
  final DeliveryEngine<RawRecord> delivery;

  /**
   * The records that this task's sink has confirmed since the task last opened their partitions. A
   * record that is put again, as a probe is after a truncate, is left out until it is confirmed
   * again.
   */
  final Set<RecordAddress> confirmed = new HashSet<>();

  /** The task has been expelled from the group and does not know it. Its commits are refused. */
  boolean zombie;

  /** When the worker's poll would return with no records. */
  long wakeAt;

  private final Simulation sim;
  final int id;
  private final Map<TopicPartition, Long> positions = new LinkedHashMap<>();
  private final Set<TopicPartition> resetPartitions = new HashSet<>();
  private boolean commitRequested;
  private long nextCommit;

  SimulatedTask(Simulation sim, int id) {
    this.sim = sim;
    this.id = id;
    store = new FakeStore(sim, this);
    sink = new FakeSink(sim, this);
    delivery =
        new DeliveryEngine<>(
            new DeliveryContext(
                sim.settings.deliveryConfig(id),
                new ConnectorSettings(sim.settings.listedTopics, 1, null),
                store,
                metrics,
                sim,
                sim.random),
            sink);
    nextCommit = sim.now() + COMMIT_INTERVAL_MS;
  }

  @Override
  void step() {
    sim.countStep();
  }

  boolean has(TopicPartition partition) {
    return positions.containsKey(partition);
  }

  List<TopicPartition> partitions() {
    return List.copyOf(positions.keySet());
  }

  void open(TopicPartition partition) {
    resetPartitions.remove(partition);
    confirmed.removeIf(origin -> origin.topicPartition().equals(partition));
    positions.put(partition, sim.kafka.committed(partition));
    delivery.open(List.of(partition));
    wakeAt = 0;
  }

  void revoke(List<TopicPartition> partitions) {
    commit(partitions);
    sink.close(partitions);
    partitions.forEach(
        partition -> sim.maybeDelivered.leftAt(partition, positions.remove(partition)));
    delivery.close(partitions);
  }

  /**
   * Makes the consumer find its position out of range and start again from the first record.
   * Nothing tells the task of the reset, except the offsets of the records that follow.
   */
  void resetToBeginning(TopicPartition partition) {
    resetPartitions.add(partition);
  }

  /** Whether the worker's poll would return now. */
  boolean isPollDue() {
    Set<TopicPartition> paused = delivery.partitionsToPause();
    return commitRequested
        || sim.now() >= wakeAt
        || positions.keySet().stream().anyMatch(p -> !unread(p, paused).isEmpty());
  }

  private Collection<RawRecord> unread(TopicPartition partition, Set<TopicPartition> paused) {
    long position = resetPartitions.contains(partition) ? 0 : positions.get(partition);
    return sim.paused || paused.contains(partition)
        ? List.of()
        : sim.kafka.sources.get(partition).tailMap(position, true).values();
  }

  /** One turn of the worker's loop: commit if it is time, poll, put. */
  void iterate() {
    if (commitRequested || sim.now() >= nextCommit) {
      commitRequested = false;
      nextCommit = sim.now() + COMMIT_INTERVAL_MS;
      commit(partitions());
    }
    Set<TopicPartition> paused = delivery.partitionsToPause();
    delivery.notePaused(paused);
    for (TopicPartition partition : partitions()) {
      int limit = sim.faultFree ? 500 : sim.random.nextInt(12);
      List<RawRecord> records = unread(partition, paused).stream().limit(limit).toList();
      if (!records.isEmpty()) {
        if (resetPartitions.remove(partition)) {
          sim.trace(this + " goes back in " + partition);
          sim.history.rewound(partition, 0);
          sim.maybeDelivered.leftAt(partition, positions.get(partition));
          if (records.get(0).origin().offset() < positions.get(partition)) {
            sink.noteConsumerReset(partition);
          }
          confirmed.removeIf(origin -> origin.topicPartition().equals(partition));
        }
        positions.put(partition, records.get(records.size() - 1).origin().offset() + 1);
        if (zombie) {
          sim.history.widenGap(partition, positions.get(partition));
        }
        delivery.bufferRecords(partition, records);
      }
    }
    delivery.doWork(!sim.paused);
    sim.require(
        !sink.hasBeenBlocked() || metrics.snapshot().holdingSince() > 0,
        "a call is blocked, and no hold shows");
    commitRequested = delivery.takeCommitRequest();
    wakeAt = sim.now() + delivery.pollTimeoutMs();
  }

  /** Makes the worker commit in its next iteration, as its commit timer would. */
  void commitSoon() {
    commitRequested = true;
  }

  private void commit(List<TopicPartition> partitions) {
    Map<TopicPartition, Long> current = new HashMap<>(positions);
    current.keySet().retainAll(partitions);
    Map<TopicPartition, StateStore.Commit> offered = delivery.checkpointAndGetOffsets(current);
    step();
    if (zombie || sim.kafka.refusing.contains(FakeKafka.GROUP) || sim.faultOneIn(10)) {
      return;
    }
    boolean unchecked = sim.settings.sabotage == Sabotage.COMMIT_UNCHECKED;
    offered.forEach(
        (partition, commit) -> {
          sim.require(
              commit.offset() <= current.get(partition),
              "the task offered a commit past the consumer's position");
          long offset = unchecked ? current.get(partition) : commit.offset();
          sim.commit(partition, new StateStore.Commit(offset, commit.metadata()));
        });
  }

  @Override
  public String toString() {
    return (zombie ? "zombie " : "task ") + id;
  }
}
