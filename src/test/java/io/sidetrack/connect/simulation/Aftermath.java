package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Hold;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.promises.Promise;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;

/**
 * Ends a run: mends everything, waits until nothing moves, has the operator deal with every dead
 * case, and asks the checkers. A run that does not come to rest has failed too.
 */
final class Aftermath {
  private static final int MOST_ROUNDS = 20_000;
  private static final int MOST_PASSES = 500;
  private static final long PATIENCE_MS = 5_000;

  private final World world;
  private final FakeKafka kafka;

  Aftermath(World world) {
    this.world = world;
    this.kafka = world.kafka;
  }

  Map<Promise, List<String>> judge() {
    mend();
    world.history.stuck.addAll(new Liveness(world).awaitDeliveries());
    if (!world.history.stuck.isEmpty()) {
      return verdicts();
    }
    settle();
    Map<Promise, List<String>> broken = verdicts();
    if (!broken.isEmpty()) {
      return broken;
    }
    compactAndRestart();
    int passes = 0;
    do {
      world.require(++passes < MOST_PASSES, "the operator never got to the end of the cases");
      kafka.truth.cases.forEach(this::dealWith);
      settle();
    } while (!kafka.truth.cases.isEmpty()
        || kafka.truth.holds.values().stream().anyMatch(Aftermath::waitsForDeadCase));
    world.require(caughtUp(), "the source is stuck with no case open");
    return verdicts();
  }

  private void mend() {
    world.trace("calm");
    world.calm = true;
    world.paused = false;
    world.crashAfter(0);
    world.database.outage(Outage.NONE);
    kafka.refusing.clear();
    List.copyOf(world.zombies).forEach(world::crash);
    world.tasks.forEach(task -> task.stalled = false);
  }

  private Map<Promise, List<String>> verdicts() {
    world.history.open.clear();
    kafka.truth.cases.forEach(
        (slot, open) -> {
          if (kafka.letters.containsKey(open.at())) {
            world.history.open.add(new Address(slot.source(), open.offset()));
          }
        });
    // At the case limit, the rest of the source still waits in Kafka.
    world.history.sent.keySet().stream()
        .filter(origin -> origin.offset() >= kafka.committed(origin.topicPartition()))
        .forEach(world.history.open::add);
    return Promise.judge(world.history);
  }

  /** Whatever former owners wrote, the owner must by now have put the truth behind it. */
  private void compactAndRestart() {
    kafka.compactBelow(kafka.end(FakeKafka.JOURNAL));
    Ledger compacted = new Ledger();
    kafka.journal.values().forEach(compacted::read);
    world.require(compacted.cases.equals(kafka.truth.cases), "compaction changed the cases");
    world.require(compacted.progress.equals(kafka.truth.progress), "compaction changed progress");
    List.copyOf(world.tasks).forEach(world::crash);
  }

  /** A plain replay comes first even for an overtaken letter, which the owner must refuse. */
  private void dealWith(Ledger.Slot slot, OpenCase open) {
    Operator operator = world.operator;
    if (open.state() == OpenCase.State.DEAD && open.note() == null) {
      boolean discard = open.overtaken() && world.random.nextBoolean();
      Request.Action action = discard ? Request.Action.DISCARD : Request.Action.REPLAY;
      operator.send(operator.request(action, slot, true, false));
    }
  }

  /** Time passes in ever longer strides while nothing is written, since a doubt lasts a day. */
  private void settle() {
    long stride = 0;
    int quiet = 0;
    for (int round = 0; quiet < 4 || !atRest(); round++) {
      if (round == MOST_ROUNDS) {
        throw new AssertionError("never came to rest: " + kafka.truth.holds + kafka.truth.cases);
      }
      long before = kafka.end(FakeKafka.JOURNAL);
      world.tick();
      // A long stride looks like a stall, which a task answers with a fence.
      boolean idle =
          kafka.journal.tailMap(before, true).values().stream()
              .allMatch(JournalEntry.Fence.class::isInstance);
      quiet = idle ? quiet + 1 : 0;
      if (quiet >= 3) {
        stride = Math.min(2 * stride + 200, Duration.ofHours(6).toMillis());
        world.elapse(stride);
        skipWhatStaysHeld();
      }
    }
  }

  /** Where nothing may pass a record, one command must set it aside. */
  private void skipWhatStaysHeld() {
    kafka.truth.holds.values().stream()
        .filter(hold -> world.now() - hold.since() > PATIENCE_MS)
        .map(Hold::record)
        .filter(Objects::nonNull)
        .distinct()
        .filter(record -> kafka.truth.caseOf(record) == null)
        .forEach(world.operator::skip);
    // A case whose error may be an outage is retried for as long as the sink confirms nothing else.
    kafka.truth.cases.forEach(
        (slot, open) -> {
          boolean held =
              kafka.truth.holds.values().stream()
                  .anyMatch(
                      hold ->
                          new Address(slot.source(), open.offset()).equals(hold.record())
                              && world.now() - hold.since() > PATIENCE_MS);
          boolean inDoubt =
              open.state() == OpenCase.State.RETRYING
                  && open.probed() != null
                  && world.now() - open.since() > Duration.ofHours(30).toMillis();
          Letter letter = kafka.letters.get(open.at());
          boolean willLand =
              letter == null || world.database.natureOf(letter.record()) == Nature.GOOD;
          if ((held || inDoubt) && !willLand) {
            world.operator.send(world.operator.request(Request.Action.SKIP, slot, false, false));
          }
        });
  }

  private boolean caughtUp() {
    return world.settings.partitions.stream().allMatch(p -> kafka.committed(p) == world.end(p));
  }

  private boolean atRest() {
    Ledger truth = kafka.truth;
    // A former owner's hold stands until its successor has loaded, and excuses nothing.
    boolean atLimit =
        truth.holds.values().stream()
            .filter(hold -> world.tasks.stream().anyMatch(task -> task.id == hold.task()))
            .anyMatch(hold -> hold.code().equals("case-limit") || waitsForDeadCase(hold));
    long lastRequest = kafka.requests.isEmpty() ? -1 : kafka.requests.lastKey();
    return kafka.journalIsWhole()
        && (atLimit || (caughtUp() && truth.holds.isEmpty()))
        && world.settings.partitions.stream().allMatch(p -> hasRead(p, lastRequest))
        && truth.cases.entrySet().stream().allMatch(e -> rests(e.getKey(), e.getValue(), atLimit));
  }

  /**
   * Under strict ordering a truncate stops its partition as the limit does, until an operator acts.
   */
  private static boolean waitsForDeadCase(Hold hold) {
    return hold.code().equals("in-place") && hold.record() == null;
  }

  private boolean hasRead(TopicPartition partition, long request) {
    JournalEntry.Progress progress = kafka.truth.progress.get(partition);
    return progress != null && progress.requestsFrom() > request;
  }

  private boolean rests(Ledger.Slot slot, OpenCase open, boolean atLimit) {
    if (atLimit && slot.slot() >= kafka.committed(slot.source())) {
      return true;
    }
    return open.note() == null && (open.state() == OpenCase.State.DEAD || blocked(slot, open));
  }

  private boolean blocked(Ledger.Slot slot, OpenCase open) {
    return world.settings.ordering == Ordering.STRICT
        && kafka.truth.cases.entrySet().stream()
            .filter(e -> e.getKey().source().equals(slot.source()))
            .filter(e -> e.getKey().slot() < slot.slot())
            .map(Map.Entry::getValue)
            .anyMatch(
                older ->
                    older.keyHash() == open.keyHash()
                        && older.state() == OpenCase.State.DEAD
                        && !older.released()
                        && !older.overtaken());
  }
}
