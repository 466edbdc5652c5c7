package io.sidetrack.connect.simulation;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.simulation.BufferedTarget.Downtime;
import io.sidetrack.connect.simulation.BufferedTarget.Flaw;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * One seeded run in buffered mode: records, crashes, freezes, rebalances, outages and requests in a
 * random order. Then every fault ends, an operator corrects what is left, and the run must finish.
 */
final class RandomBufferedSchedule {
  final BufferedCluster cluster;

  private final Simulation sim;
  private final Random random;
  private final List<Flaw> flaws = new ArrayList<>();
  private final List<OperatorRequest> requests = new ArrayList<>();
  private final Set<RecordAddress> fillers = new HashSet<>();
  private final int badOneIn;

  RandomBufferedSchedule(long seed, BufferedCluster.BrokenRule brokenRule) {
    random = new Random(new SplittableRandom(seed).nextLong());
    SimulationSettings settings = SimulationSettings.random(random);

    cluster =
        new BufferedCluster(
            SimulationSettings.pick(random, BufferedSinkKind.values()), settings, random);
    cluster.brokenRule = brokenRule;
    sim = cluster.sim;
    Stream.of(Flaw.values())
        .filter(flaw -> flaw == Flaw.NONE || (flaw != Flaw.FATAL_BY_RULE && random.nextBoolean()))
        .forEach(flaws::add);
    badOneIn = SimulationSettings.pick(random, 1, 3, 3, 10);
  }

  List<String> run() {
    sim.faultFree = false;
    for (int steps = 100 + random.nextInt(300); steps > 0; steps--) {
      step();
    }
    endFaults();
    finish();
    return ExactlyOnceCheck.complaintsAbout(cluster, fillers);
  }

  private void step() {
    int choice = random.nextInt(100);
    if (choice < 14) {
      cluster.send(
          pick(sim.settings.partitions), random.nextInt(badOneIn) == 0 ? pick(flaws) : Flaw.NONE);
    } else if (choice < 50) {
      cluster.assignPartitions();
      List<BufferedWorkerTask> all =
          Stream.concat(cluster.tasks.stream(), cluster.zombies.stream()).toList();
      if (!all.isEmpty()) {
        BufferedWorkerTask task = pick(all);
        cluster.iterate(task);
        task.store.completeOneCall(sim.faultOneIn(15));
      }
    } else if (choice < 72) {
      cluster.runFor(random.nextInt(SimulationSettings.pick(random, 100, 1_000, 4_000)));
    } else if (choice < 84) {
      sendRequest();
    } else {
      causeFault(random.nextInt(16));
    }
  }

  private void causeFault(int choice) {
    if (choice < 3) {
      sim.crashAfter(1 + random.nextInt(40));
    } else if (choice < 4) {
      long frozenMs = random.nextInt(6_000);
      sim.afterSteps(1 + random.nextInt(40), () -> cluster.freezeCallingTask(frozenMs));
    } else if (choice < 5) {
      List.copyOf(cluster.zombies).forEach(cluster::end);
    } else if (choice < 7) {
      rebalance();
    } else if (choice < 8) {
      cluster.stopConnector();
    } else if (choice < 11) {
      cluster.setDowntime(
          cluster.target.downtime == Downtime.NONE && random.nextInt(3) == 0
              ? SimulationSettings.pick(random, Downtime.values())
              : Downtime.NONE);
    } else if (choice < 13) {
      sim.kafka.refusing.clear();
      if (random.nextInt(4) == 0) {
        sim.kafka.refusing.add(
            SimulationSettings.pick(
                random,
                FakeKafka.DLQ,
                FakeKafka.RETRY_1,
                FakeKafka.REPLAY,
                FakeKafka.JOURNAL,
                FakeKafka.EVENTS,
                FakeKafka.GROUP));
      }
    } else if (choice < 15) {
      sim.paused = !sim.paused && random.nextInt(5) == 0;
    } else {
      sim.kafka.compact();
    }
  }

  /** An eager rebalance takes every partition from every task, and a cooperative one moves one. */
  private void rebalance() {
    if (cluster.tasks.size() < 3) {
      cluster.startTask();
    }
    boolean eager = random.nextBoolean();
    for (BufferedWorkerTask task : List.copyOf(cluster.tasks)) {
      if (cluster.tasks.contains(task)
          && !task.partitions().isEmpty()
          && (eager || random.nextBoolean())) {
        cluster.revoke(task, eager ? task.partitions() : List.of(pick(task.partitions())));
      }
    }
  }

  private void sendRequest() {
    List<JournalContents.Slot> slots = List.copyOf(sim.kafka.validJournal.cases.keySet());
    if (slots.isEmpty()) {
      return;
    }
    int choice = random.nextInt(10);
    if (choice < 7) {
      OperatorRequest request =
          sim.operator.request(
              choice < 6 ? OperatorRequest.Action.REPLAY : OperatorRequest.Action.DISCARD,
              pick(slots),
              choice < 4,
              false);
      sim.operator.send(request);
      requests.add(request);
    } else if (choice < 8) {
      JournalContents.Slot slot = pick(slots);
      sim.operator.skip(new RecordAddress(slot.source(), slot.slot()));
    } else if (!requests.isEmpty()) {
      sim.operator.endRequest(
          choice < 9 ? OperatorRequest.Action.WITHDRAW : OperatorRequest.Action.DISCARD,
          pick(requests));
    }
  }

  private void endFaults() {
    sim.trace("the faults end");
    sim.faultFree = true;
    sim.crashAfter(0);
    sim.paused = false;
    sim.kafka.refusing.clear();
    cluster.setDowntime(Downtime.NONE);
    List.copyOf(cluster.zombies).forEach(cluster::end);
  }

  /** Runs until no case is open. The operator skips only a record that a hold says must stay. */
  private void finish() {
    Map<TopicPartition, Long> ends = new HashMap<>();
    sim.settings.partitions.forEach(partition -> ends.put(partition, sim.end(partition)));
    JournalContents journal = sim.kafka.validJournal;
    for (int round = 0;
        round == 0
            || !journal.cases.isEmpty()
            || ends.entrySet().stream()
                .anyMatch(end -> cluster.checkpointOf(end.getKey()) < end.getValue());
        round++) {
      sim.require(round < 300, "the run does not finish: " + journal.cases + journal.holds);
      if (cluster.kind == BufferedSinkKind.S3 && round < S3Model.FLUSH_SIZE) {
        sim.settings.partitions.forEach(
            partition -> fillers.add(cluster.send(partition, Flaw.NONE)));
      }
      cluster.runFor(5_000);
      journal.cases.forEach(
          (slot, open) -> {
            if (open.requests().pending() == null && open.inReplayTopic() == null) {
              sim.operator.send(
                  sim.operator.request(OperatorRequest.Action.REPLAY, slot, true, false));
            }
          });
      if (round % 6 == 5 && !cluster.kind.settings.commitsToGroup()) {
        journal.holds.forEach(
            (partition, hold) -> sim.operator.skipCause(partition, hold.fingerprint()));
      }
    }
    cluster.runUntil(
        () ->
            journal.holds.isEmpty()
                && (journal.permits.keySet().containsAll(journal.attempts.keySet())
                    || !cluster.isReplayTopicCommitted()));
    cluster.runFor(2 * IcebergModel.COMMIT_INTERVAL_MS);
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
