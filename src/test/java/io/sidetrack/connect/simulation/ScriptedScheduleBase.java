package io.sidetrack.connect.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The base class of tests that script one schedule by hand. A test starts a simulation with {@link
 * #given}, drives it with these helpers, and can end with {@link #assertPromisesKept}.
 */
abstract class ScriptedScheduleBase {
  Simulation sim;

  /**
   * Starts a simulation with the test's changes to the default settings, and runs it until every
   * partition has been loaded.
   */
  void given(Consumer<SimulationSettings> changes) {
    SimulationSettings settings = new SimulationSettings();
    settings.encoded = true;
    changes.accept(settings);
    sim = new Simulation(settings, new Random(0));
    sim.runUntil(() -> sim.kafka.validJournal.progress.size() == settings.partitions.size());
  }

  void given(Ordering ordering) {
    given(settings -> settings.ordering = ordering);
  }

  /**
   * Runs a script repeatedly, with a crash one step later each time, until the script ends before
   * the crash. The promises are checked after each run. The script gets a {@code Runnable}, which
   * it calls at the point from which steps are to be counted.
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
    assertThat(new RecoveryCheck(sim).recoverAndCheck()).isEmpty();
  }

  SimulatedTask owner() {
    return sim.tasks.get(0);
  }

  SimulatedTask expelOwner() {
    SimulatedTask task = owner();
    task.readsNothing = true;
    sim.expel(task);
    return task;
  }

  void runZombie(SimulatedTask zombie) {
    for (int i = 0; i < 10; i++) {
      sim.iterate(zombie);
      zombie.store.completeAllCalls();
    }
  }

  /** Sends records that each have a key of their own. */
  List<RecordAddress> sendMany(int count, RecordKind kind) {
    return IntStream.range(0, count)
        .mapToObj(i -> sim.send("key-" + sim.end(Simulation.ORDERS), kind))
        .toList();
  }

  /** Returns the hold that the journal shows for the first partition, or null. */
  Hold journalledHold() {
    return sim.kafka.validJournal.holds.get(Simulation.ORDERS);
  }

  Hold awaitHoldAt(RecordAddress record) {
    sim.runUntil(() -> journalledHold() != null && record.equals(journalledHold().record()));
    return journalledHold();
  }

  /**
   * Waits until the sink has confirmed all these records, and returns the simulated milliseconds
   * that this took.
   */
  long awaitDelivered(List<RecordAddress> origins) {
    long start = sim.now();
    origins.forEach(this::awaitDelivered);
    return sim.now() - start;
  }

  /** Sends a bad record, and waits until its case is dead and its offset is committed. */
  RecordAddress sendDeadLetter(String key) {
    RecordAddress origin = sim.send(key, RecordKind.BAD);
    await(origin, OpenCase.State.DEAD);
    sim.runUntil(() -> committed() > origin.offset());
    return origin;
  }

  long committed() {
    return sim.kafka.committed(Simulation.ORDERS);
  }

  OpenCase caseOf(RecordAddress origin) {
    return sim.kafka.validJournal.caseOf(origin);
  }

  void await(RecordAddress origin, OpenCase.State state) {
    sim.runUntil(() -> caseOf(origin) != null && caseOf(origin).state() == state);
  }

  void awaitClosed(RecordAddress origin) {
    sim.runUntil(() -> caseOf(origin) == null);
  }

  void awaitDelivered(RecordAddress origin) {
    sim.runUntil(() -> sim.history.wasConfirmed(origin));
  }

  /** Returns the records that the sink has applied, in order. */
  List<RecordAddress> written() {
    return sim.history.writes.stream().map(write -> write.record().origin()).toList();
  }

  RecordAddress lastWritten() {
    return written().get(written().size() - 1);
  }

  String lastValueOf(RecordAddress origin) {
    byte[] value = sim.history.writes.get(written().lastIndexOf(origin)).record().bytes().value();
    return new String(value, UTF_8);
  }

  List<RecordAddress> deadLetters() {
    return sim.history.deadLetters.stream().map(FailedRecord::origin).distinct().toList();
  }

  List<Event> events(Event.Type type) {
    return sim.kafka.events.stream().filter(event -> event.type() == type).toList();
  }

  Event awaitEvent(Event.Type type) {
    sim.runUntil(() -> !events(type).isEmpty());
    return events(type).get(0);
  }

  List<Event.Outcome> outcomesOf(RecordAddress origin) {
    return events(Event.Type.CLOSED).stream()
        .filter(event -> event.id().equals(origin))
        .map(Event::outcome)
        .distinct()
        .toList();
  }

  /** Returns each time at which the record was put to the sink. */
  List<Long> putTimes(RecordAddress origin) {
    return sim.puts.stream()
        .filter(put -> put.records().contains(origin))
        .map(Simulation.Put::time)
        .toList();
  }

  long count(DeliveryMetrics.Counter counter) {
    return owner().metrics.count(counter);
  }
}
