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
  World world;

  /** Starts a world with the default settings, or with those that the test changes. */
  void given(Consumer<Settings> changes) {
    Settings settings = new Settings();
    settings.encoded = true;
    changes.accept(settings);
    world = new World(settings, new Random(0));
    world.runUntil(() -> world.kafka.truth.progress.size() == settings.partitions.size());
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
        script.accept(() -> world.crashAfter(steps));
        crashed = world.crashes > 0;
        assertPromisesKept();
      } catch (AssertionError e) {
        throw new AssertionError("With a crash at step " + step + ": " + e.getMessage(), e);
      }
    } while (crashed && step < 400);
    assertThat(step).as("steps tried").isBetween(3, 399);
  }

  void assertPromisesKept() {
    assertThat(new Aftermath(world).judge()).isEmpty();
  }

  Task owner() {
    return world.tasks.get(0);
  }

  Task expelOwner() {
    Task task = owner();
    task.deaf = true;
    world.expel(task);
    return task;
  }

  void haunt(Task zombie) {
    for (int i = 0; i < 10; i++) {
      world.iterate(zombie);
      zombie.store.landAll();
    }
  }

  /** Sends records that each have a key of their own. */
  List<Address> sendMany(int count, Nature nature) {
    return IntStream.range(0, count)
        .mapToObj(i -> world.send("key-" + world.end(World.ORDERS), nature))
        .toList();
  }

  /** The hold that the journal shows for the first partition, or null. */
  Hold shownHold() {
    return world.kafka.truth.holds.get(World.ORDERS);
  }

  Hold awaitHoldAt(Address record) {
    world.runUntil(() -> shownHold() != null && record.equals(shownHold().record()));
    return shownHold();
  }

  /** Waits until the sink has confirmed them all, and returns how long that took. */
  long awaitDelivered(List<Address> origins) {
    long start = world.now();
    origins.forEach(this::awaitDelivered);
    return world.now() - start;
  }

  /** Sends a bad record, and waits until it is dead and committed. */
  Address dead(String key) {
    Address origin = world.send(key, Nature.BAD);
    await(origin, OpenCase.State.DEAD);
    world.runUntil(() -> committed() > origin.offset());
    return origin;
  }

  long committed() {
    return world.kafka.committed(World.ORDERS);
  }

  OpenCase caseOf(Address origin) {
    return world.kafka.truth.caseOf(origin);
  }

  void await(Address origin, OpenCase.State state) {
    world.runUntil(() -> caseOf(origin) != null && caseOf(origin).state() == state);
  }

  void awaitClosed(Address origin) {
    world.runUntil(() -> caseOf(origin) == null);
  }

  void awaitDelivered(Address origin) {
    world.runUntil(() -> world.history.wasConfirmed(origin));
  }

  /** What the sink has applied, in order. */
  List<Address> written() {
    return world.history.writes.stream().map(write -> write.record().origin()).toList();
  }

  Address lastWritten() {
    return written().get(written().size() - 1);
  }

  String lastValueOf(Address origin) {
    byte[] value = world.history.writes.get(written().lastIndexOf(origin)).record().wire().value();
    return new String(value, UTF_8);
  }

  List<Address> deadLetters() {
    return world.history.deadLetters.stream().map(Letter::origin).distinct().toList();
  }

  List<Event> events(Event.Type type) {
    return world.kafka.events.stream().filter(event -> event.type() == type).toList();
  }

  Event awaitEvent(Event.Type type) {
    world.runUntil(() -> !events(type).isEmpty());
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
    return world.puts.stream()
        .filter(put -> put.records().contains(origin))
        .map(World.Put::time)
        .toList();
  }

  long count(DeliveryMetrics.Counter counter) {
    return owner().stats.count(counter);
  }
}
