package io.sidetrack.connect.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Hold;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.OpenCase;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The base of the directed tests: one world, a few words to script it, and the checkers after. */
abstract class Script {
  World sim;

  /** Starts a world with the default settings, or with those that the test changes. */
  void given(Consumer<Settings> changes) {
    Settings settings = new Settings();
    settings.encoded = true;
    changes.accept(settings);
    sim = new World(settings, new Random(0));
    sim.runUntil(() -> sim.kafka.validJournal.progress.size() == settings.partitions.size());
  }

  void given(Ordering ordering) {
    given(settings -> settings.ordering = ordering);
  }

  /**
   * Plays a script again and again, with a crash one step later each time, until it ends before the
   * crash. The script calls {@code arm} where the crashes are to begin.
   */
  void withACrashAtEveryStep(Consumer<Runnable> script) {
    int step = 0;
    boolean crashed;
    do {
      int steps = ++step;
      try {
        script.accept(() -> sim.crashAfter(steps));
        crashed = sim.crashes > 0;
        assertPromisesKept();
      } catch (AssertionError e) {
        throw new AssertionError("With a crash at step " + step + ": " + e.getMessage(), e);
      }
    } while (crashed && step < 400);
    assertThat(step).as("steps tried").isBetween(3, 399);
  }

  void assertPromisesKept() {
    assertThat(new Aftermath(sim).recoverAndCheck()).isEmpty();
  }

  Task owner() {
    return sim.tasks.get(0);
  }

  Task expelOwner() {
    Task task = owner();
    task.readsNothing = true;
    sim.expel(task);
    return task;
  }

  void runZombie(Task zombie) {
    for (int i = 0; i < 10; i++) {
      sim.iterate(zombie);
      zombie.store.completeAllCalls();
    }
  }

  /** Sends records that each have a key of their own. */
  List<Address> sendMany(int count, Nature kind) {
    return IntStream.range(0, count)
        .mapToObj(i -> sim.send("key-" + sim.end(World.ORDERS), kind))
        .toList();
  }

  /** The hold that the journal shows for the first partition, or null. */
  Hold journalledHold() {
    return sim.kafka.validJournal.holds.get(World.ORDERS);
  }

  Hold awaitHoldAt(Address record) {
    sim.runUntil(() -> journalledHold() != null && record.equals(journalledHold().record()));
    return journalledHold();
  }

  /** Waits until the sink has confirmed them all, and returns how long that took. */
  long awaitDelivered(List<Address> origins) {
    long start = sim.now();
    origins.forEach(this::awaitDelivered);
    return sim.now() - start;
  }

  /** Sends a bad record, and waits until it is dead and committed. */
  Address sendDeadLetter(String key) {
    Address origin = sim.send(key, Nature.BAD);
    await(origin, OpenCase.State.DEAD);
    sim.runUntil(() -> committed() > origin.offset());
    return origin;
  }

  long committed() {
    return sim.kafka.committed(World.ORDERS);
  }

  OpenCase caseOf(Address origin) {
    return sim.kafka.validJournal.caseOf(origin);
  }

  void await(Address origin, OpenCase.State state) {
    sim.runUntil(() -> caseOf(origin) != null && caseOf(origin).state() == state);
  }

  void awaitClosed(Address origin) {
    sim.runUntil(() -> caseOf(origin) == null);
  }

  void awaitDelivered(Address origin) {
    sim.runUntil(() -> sim.history.wasConfirmed(origin));
  }

  /** What the sink has applied, in order. */
  List<Address> written() {
    return sim.history.writes.stream().map(write -> write.record().origin()).toList();
  }

  Address lastWritten() {
    return written().get(written().size() - 1);
  }

  String lastValueOf(Address origin) {
    byte[] value = sim.history.writes.get(written().lastIndexOf(origin)).record().bytes().value();
    return new String(value, UTF_8);
  }

  List<Address> deadLetters() {
    return sim.history.deadLetters.stream().map(Letter::origin).distinct().toList();
  }

  List<Event> events(Event.Type type) {
    return sim.kafka.events.stream().filter(event -> event.type() == type).toList();
  }

  Event awaitEvent(Event.Type type) {
    sim.runUntil(() -> !events(type).isEmpty());
    return events(type).get(0);
  }

  List<Event.Outcome> outcomesOf(Address origin) {
    return events(Event.Type.CLOSED).stream()
        .filter(event -> event.id().equals(origin))
        .map(Event::outcome)
        .distinct()
        .toList();
  }

  /** When the sink was given the record. */
  List<Long> putTimes(Address origin) {
    return sim.puts.stream()
        .filter(put -> put.records().contains(origin))
        .map(World.Put::time)
        .toList();
  }

  long count(DeliveryMetrics.Counter counter) {
    return owner().metrics.count(counter);
  }
}
