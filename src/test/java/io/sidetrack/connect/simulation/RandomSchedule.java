package io.sidetrack.connect.simulation;

import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.promises.Promise;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/**
 * One random run, which its seed determines: settings, then records and faults in random order,
 * then a {@link RecoveryCheck}.
 */
final class RandomSchedule {
  private static final String[] REFUSABLE = {
    FakeKafka.DLQ, FakeKafka.RETRY_1, FakeKafka.JOURNAL, FakeKafka.EVENTS, FakeKafka.GROUP
  };

  final Simulation sim;
  private final Random random;
  private final List<Runnable> actions = new ArrayList<>();
  private final List<OperatorRequest> preparedRequests = new ArrayList<>();
  private final int keys;
  private final int oneBadIn;
  private final List<RecordKind> recordKinds = new ArrayList<>();

  RandomSchedule(long seed, Sabotage sabotage) {
    this(seed, sabotage, 1);
  }

  RandomSchedule(long seed, Sabotage sabotage, int concurrency) {
    random = new Random(new SplittableRandom(seed).nextLong());
    SimulationSettings settings = SimulationSettings.random(random);
    settings.sabotage = sabotage;
    settings.concurrency = concurrency;
    sim = new Simulation(settings, random);
    keys = SimulationSettings.pick(random, 1, 2, 4, 12, 1_000);
    oneBadIn = SimulationSettings.pick(random, 2, 4, 10);
    // Each run has only some kinds of bad record. Otherwise the few kinds that stop a topic would
    // stop it in nearly every run.
    for (RecordKind kind : RecordKind.values()) {
      if (kind == RecordKind.GOOD || random.nextInt(kind == RecordKind.HELD_BY_RULE ? 6 : 2) == 0) {
        recordKinds.add(kind);
      }
    }
    addAction(12, this::produce);
    addAction(70, () -> withRandomOf(sim.tasks, sim::iterate));
    addAction(
        60, () -> withRandomOf(sim.tasks, task -> task.store.completeOneCall(sim.faultOneIn(30))));
    addAction(
        12,
        () -> sim.advanceClock(random.nextInt(SimulationSettings.pick(random, 20, 300, 2_000))));
    addAction(12, sim::assignPartitions);
    addAction(12, this::runFormerOwners);
    addAction(4, () -> withRandomOf(sim.tasks, SimulatedTask::commitSoon));
    addAction(3, this::endOneFault);
    // Each run has only some kinds of fault, so that each of them happens often enough to matter.
    addActionInHalfOfRuns(1, () -> sim.crashAfter(1 + random.nextInt(30)));
    addActionInHalfOfRuns(1, this::rebalance);
    addActionInHalfOfRuns(1, () -> withRandomOf(sim.tasks, this::expel));
    addActionInHalfOfRuns(
        1, () -> sim.database.setOutage(SimulationSettings.pick(random, Outage.values())));
    addActionInHalfOfRuns(
        1, () -> sim.kafka.refusing.add(SimulationSettings.pick(random, REFUSABLE)));
    addActionInHalfOfRuns(1, () -> sim.paused = true);
    addActionInHalfOfRuns(1, this::moveOffsets);
    addActionInHalfOfRuns(
        1,
        () ->
            withRandomOf(
                sim.tasks, task -> withRandomOf(task.partitions(), task::resetToBeginning)));
    addActionInHalfOfRuns(1, this::produceRun);
    addActionInHalfOfRuns(1, this::skipHeldRecord);
    addActionInHalfOfRuns(2, sim.kafka::compact);
    addActionInHalfOfRuns(4, this::sendOperatorRequest);
    addActionInHalfOfRuns(4, this::sendOperatorRequest);
    if (sabotage == Sabotage.IGNORE_EPOCHS) {
      // This sabotage does harm only when a former owner opens a case, which is too rare with the
      // usual weights.
      addAction(2, () -> withRandomOf(sim.tasks, this::expel));
      addAction(2, this::rebalance);
      recordKinds.clear();
      recordKinds.add(RecordKind.EARLY);
    } else if (sabotage == Sabotage.ALWAYS_PUT) {
      // This sabotage shows only in a duplicate key that meets a failed start before its first put.
      settings.habits.add(SinkHabit.HANGING_START);
      recordKinds.clear();
      recordKinds.add(RecordKind.DUPLICATE);
    }
  }

  private void addAction(int weight, Runnable action) {
    actions.addAll(Collections.nCopies(weight, action));
  }

  private void addActionInHalfOfRuns(int weight, Runnable action) {
    addAction(random.nextBoolean() ? weight : 0, action);
  }

  private <T> void withRandomOf(List<T> choices, Consumer<T> action) {
    if (!choices.isEmpty()) {
      action.accept(choices.get(random.nextInt(choices.size())));
    }
  }

  /** Runs the schedule, and returns the broken promises with examples. */
  Map<Promise, List<String>> run() {
    sim.trace(sim.settings.toString());
    sim.faultFree = false;
    for (int i = 200 + random.nextInt(800); i > 0; i--) {
      withRandomOf(actions, Runnable::run);
    }
    return new RecoveryCheck(sim).recoverAndCheck();
  }

  private void produce() {
    withRandomOf(
        sim.settings.partitions,
        partition ->
            produce(
                partition, random.nextInt(oneBadIn) == 0 ? randomRecordKind() : RecordKind.GOOD));
  }

  private void produceRun() {
    RecordKind kind = randomRecordKind();
    withRandomOf(
        sim.settings.partitions,
        partition ->
            IntStream.range(0, 2 + random.nextInt(12)).forEach(i -> produce(partition, kind)));
  }

  private RecordKind randomRecordKind() {
    return recordKinds.get(random.nextInt(recordKinds.size()));
  }

  private void produce(TopicPartition partition, RecordKind kind) {
    sim.send(
        partition,
        random.nextInt(15) == 0 ? null : "k" + random.nextInt(keys),
        random.nextInt(10) == 0 ? null : "row",
        kind,
        sim.now() + random.nextInt(6_000));
  }

  /**
   * Asks to skip a held record or cause. The hold in the journal may be out of date, and the record
   * that it names may be a good one.
   */
  private void skipHeldRecord() {
    withRandomOf(
        sim.settings.partitions,
        partition -> {
          Hold hold = sim.kafka.validJournal.holds.get(partition);
          if (hold != null && hold.record() != null && random.nextInt(4) > 0) {
            sim.operator.skip(hold.record());
          } else if (hold != null) {
            sim.operator.skipCause(partition, hold.fingerprint());
          }
        });
  }

  private void endOneFault() {
    switch (random.nextInt(3)) {
      case 0 -> sim.database.setOutage(Outage.NONE);
      case 1 -> sim.kafka.refusing.clear();
      default -> sim.paused = false;
    }
  }

  private void rebalance() {
    if (sim.tasks.size() < 2) {
      sim.startTask();
    }
    withRandomOf(
        sim.tasks,
        task -> {
          List<TopicPartition> all = task.partitions();
          sim.revoke(task, all.subList(random.nextInt(all.size() + 1) / 2, all.size()));
        });
  }

  private void expel(SimulatedTask task) {
    sim.expel(task);
    task.readsNothing = random.nextBoolean();
  }

  /**
   * Lets a zombie run, or a dead task's last write arrive, long after the group has given its
   * partitions to another task.
   */
  private void runFormerOwners() {
    withRandomOf(sim.deadTasksStores, store -> store.completeOneCall(random.nextBoolean()));
    sim.deadTasksStores.removeIf(FakeStore::isIdle);
    withRandomOf(
        sim.zombies,
        zombie -> {
          if (random.nextInt(30) == 0) {
            sim.crash(zombie);
          } else if (random.nextInt(3) == 0) {
            sim.iterate(zombie);
          } else {
            zombie.store.completeOneCall(false);
          }
        });
  }

  private void moveOffsets() {
    withRandomOf(
        sim.settings.partitions,
        partition -> {
          if (random.nextBoolean()) {
            sim.operator.rewind(partition, random.nextLong(sim.kafka.committed(partition) + 1));
          } else if (random.nextBoolean()) {
            sim.operator.runUnwrapped(partition);
          }
        });
  }

  /**
   * Prepares or sends an operator's request. A request may be out of date by the time it is sent,
   * and may be sent again later.
   */
  private void sendOperatorRequest() {
    SimulatedOperator operator = sim.operator;
    int kind = random.nextInt(14);
    boolean correct = random.nextBoolean();
    if (kind == 0) {
      withRandomOf(
          sim.history.deadLetters,
          failedRecord ->
              operator.send(
                  operator.replayWithoutCase(failedRecord, correct, random.nextBoolean())));
    } else if (kind < 3) {
      withRandomOf(preparedRequests, operator::send);
    } else if (kind >= 12) {
      Optional.ofNullable(sim.kafka.requests.lastEntry())
          .ifPresent(
              last ->
                  operator.endRequest(
                      kind == 12 ? OperatorRequest.Action.WITHDRAW : OperatorRequest.Action.DISCARD,
                      last.getValue()));
    } else {
      OperatorRequest.Action action =
          kind < 9
              ? OperatorRequest.Action.REPLAY
              : SimulationSettings.pick(random, OperatorRequest.Action.values());
      withRandomOf(
          List.copyOf(sim.kafka.validJournal.cases.keySet()),
          slot -> {
            OperatorRequest request =
                operator.request(action, slot, correct, random.nextInt(8) == 0);
            OpenCase.Note pending = sim.kafka.validJournal.cases.get(slot).requests().pending();
            if (pending != null && random.nextInt(4) > 0) {
              request = request.replacing(pending.at());
            }
            preparedRequests.add(request);
            if (random.nextInt(5) > 0) {
              operator.send(request);
            }
          });
    }
  }
}
