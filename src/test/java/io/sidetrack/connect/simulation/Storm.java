package io.sidetrack.connect.simulation;

import io.sidetrack.connect.letter.Hold;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.promises.Promise;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** One seeded schedule: traffic and faults in a random order, then calm until all has settled. */
final class Storm {
  private static final String[] REFUSABLE = {
    FakeKafka.DLQ, FakeKafka.RETRY_1, FakeKafka.JOURNAL, FakeKafka.EVENTS, FakeKafka.GROUP
  };

  final World world;
  private final Random random;
  private final List<Runnable> moves = new ArrayList<>();
  private final List<Request> prepared = new ArrayList<>();
  private final int keys;
  private final int oneBadIn;
  private final List<Nature> natures = new ArrayList<>();

  Storm(long seed, Sabotage sabotage) {
    random = new Random(new SplittableRandom(seed).nextLong());
    Settings settings = Settings.random(random);
    settings.sabotage = sabotage;
    world = new World(settings, random);
    keys = Settings.pick(random, 1, 2, 4, 12, 1_000);
    oneBadIn = Settings.pick(random, 2, 4, 10);
    // Each run has only some kinds of bad record, so that the few that stop a topic leave most runs
    // alone.
    for (Nature nature : Nature.values()) {
      if (nature == Nature.GOOD || random.nextInt(nature == Nature.HELD_BY_RULE ? 6 : 2) == 0) {
        natures.add(nature);
      }
    }
    add(12, this::produce);
    add(70, () -> any(world.tasks, world::iterate));
    add(60, () -> any(world.tasks, task -> task.store.landOne(world.chance(30))));
    add(12, () -> world.elapse(random.nextInt(Settings.pick(random, 20, 300, 2_000))));
    add(12, world::assign);
    add(12, this::haunt);
    add(4, () -> any(world.tasks, Task::commitSoon));
    add(3, this::mend);
    // Each run has only some kinds of fault, so that those it has are not drowned by the rest.
    addSometimes(1, () -> world.crashAfter(1 + random.nextInt(30)));
    addSometimes(1, this::rebalance);
    addSometimes(1, () -> any(world.tasks, this::expel));
    addSometimes(1, () -> world.database.outage(Settings.pick(random, Outage.values())));
    addSometimes(1, () -> world.kafka.refusing.add(Settings.pick(random, REFUSABLE)));
    addSometimes(1, () -> world.paused = true);
    addSometimes(1, this::moveOffsets);
    addSometimes(1, () -> any(world.tasks, task -> any(task.partitions(), task::goBack)));
    addSometimes(1, this::produceRun);
    addSometimes(1, this::skipHeld);
    addSometimes(2, world.kafka::compact);
    addSometimes(4, this::operate);
    addSometimes(4, this::operate);
    if (sabotage == Sabotage.IGNORE_STAMPS) {
      // The harm needs a former owner that opens a case, which the usual mix gives too seldom.
      add(2, () -> any(world.tasks, this::expel));
      add(2, this::rebalance);
      natures.clear();
      natures.add(Nature.EARLY);
    }
  }

  private void add(int weight, Runnable move) {
    moves.addAll(Collections.nCopies(weight, move));
  }

  private void addSometimes(int weight, Runnable move) {
    add(random.nextBoolean() ? weight : 0, move);
  }

  private <T> void any(List<T> choices, Consumer<T> action) {
    if (!choices.isEmpty()) {
      action.accept(choices.get(random.nextInt(choices.size())));
    }
  }

  /** Runs the schedule, and returns what went wrong. */
  Map<Promise, List<String>> run() {
    world.trace(world.settings.toString());
    world.calm = false;
    for (int i = 200 + random.nextInt(800); i > 0; i--) {
      any(moves, Runnable::run);
    }
    return new Aftermath(world).judge();
  }

  private void produce() {
    any(
        world.settings.partitions,
        partition -> produce(partition, random.nextInt(oneBadIn) == 0 ? anyNature() : Nature.GOOD));
  }

  private void produceRun() {
    Nature nature = anyNature();
    any(
        world.settings.partitions,
        partition ->
            IntStream.range(0, 2 + random.nextInt(12)).forEach(i -> produce(partition, nature)));
  }

  private Nature anyNature() {
    return natures.get(random.nextInt(natures.size()));
  }

  private void produce(TopicPartition partition, Nature nature) {
    world.send(
        partition,
        random.nextInt(15) == 0 ? null : "k" + random.nextInt(keys),
        random.nextInt(10) == 0 ? null : "row",
        nature,
        world.now() + random.nextInt(6_000));
  }

  /** The hold in the journal may be out of date, and the record that it names may be a good one. */
  private void skipHeld() {
    any(
        world.settings.partitions,
        partition -> {
          Hold hold = world.kafka.truth.holds.get(partition);
          if (hold != null && hold.record() != null && random.nextInt(4) > 0) {
            world.operator.skip(hold.record());
          } else if (hold != null) {
            world.operator.skipCause(partition, hold.fingerprint());
          }
        });
  }

  private void mend() {
    switch (random.nextInt(3)) {
      case 0 -> world.database.outage(Outage.NONE);
      case 1 -> world.kafka.refusing.clear();
      default -> world.paused = false;
    }
  }

  private void rebalance() {
    if (world.tasks.size() < 2) {
      world.join();
    }
    any(
        world.tasks,
        task -> {
          List<TopicPartition> all = task.partitions();
          world.revoke(task, all.subList(random.nextInt(all.size() + 1) / 2, all.size()));
        });
  }

  private void expel(Task task) {
    world.expel(task);
    task.deaf = random.nextBoolean();
  }

  /** Former owners go on, or their last writes arrive, long after the group has moved on. */
  private void haunt() {
    any(world.orphans, store -> store.landOne(random.nextBoolean()));
    world.orphans.removeIf(FakeStore::idle);
    any(
        world.zombies,
        zombie -> {
          if (random.nextInt(30) == 0) {
            world.crash(zombie);
          } else if (random.nextInt(3) == 0) {
            world.iterate(zombie);
          } else {
            zombie.store.landOne(false);
          }
        });
  }

  private void moveOffsets() {
    any(
        world.settings.partitions,
        partition -> {
          if (random.nextBoolean()) {
            world.operator.rewind(partition, random.nextLong(world.kafka.committed(partition) + 1));
          } else if (random.nextBoolean()) {
            world.operator.runUnwrapped(partition);
          }
        });
  }

  /** A request may be out of date by the time it is sent, and may be sent again. */
  private void operate() {
    Operator operator = world.operator;
    int kind = random.nextInt(12);
    boolean correct = random.nextBoolean();
    if (kind == 0) {
      any(
          world.history.deadLetters,
          letter -> operator.send(operator.adoption(letter, correct, random.nextBoolean())));
    } else if (kind < 3) {
      any(prepared, operator::send);
    } else {
      Request.Action action =
          kind < 9 ? Request.Action.REPLAY : Settings.pick(random, Request.Action.values());
      any(
          List.copyOf(world.kafka.truth.cases.keySet()),
          slot -> {
            Request request = operator.request(action, slot, correct, random.nextInt(8) == 0);
            prepared.add(request);
            if (random.nextInt(5) > 0) {
              operator.send(request);
            }
          });
    }
  }
}
