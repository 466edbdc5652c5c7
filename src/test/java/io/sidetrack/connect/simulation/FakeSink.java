package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.verdict.Judgement;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** One task's converters and sink, of the run's {@link SinkKind}. */
final class FakeSink implements SinkAdapter<RawRecord> {
  private final World world;
  private final Task task;
  private final Database database;
  private List<RawRecord> buffered = List.of();
  private long flushAt;

  FakeSink(World world, Task task) {
    this.world = world;
    this.task = task;
    this.database = world.database;
  }

  @Override
  public Prepared<RawRecord> prepare(RawRecord record) {
    Runnable meanwhile = world.duringNextConversion;
    world.duringNextConversion = () -> {};
    meanwhile.run();
    Judgement error = database.conversionError(record);
    if (error != null) {
      database.singledOut(record, error);
      return new Refused<>(error, false);
    }
    if (database.natureOf(record) == Nature.FILTERED) {
      world.history.givenUp(record.origin());
      return new Filtered<>();
    }
    return new Ready<>(record, keepsPlace(record), false);
  }

  private boolean keepsPlace(RawRecord record) {
    return database.keepsPlace(record) && world.settings.sabotage != Sabotage.NOTHING_IN_PLACE;
  }

  @Override
  public Placement placementOf(RawRecord record) {
    if (database.conversionError(record) != null) {
      return Placement.UNKNOWN;
    }
    return keepsPlace(record) ? Placement.IN_PLACE : Placement.BY_KEY;
  }

  @Override
  public String targetOf(RawRecord record) {
    return world.targets.getOrDefault(record.origin(), record.origin().topic());
  }

  @Override
  public Operation operationOf(RawRecord record) {
    return record.wire().value() == null ? Operation.TOMBSTONE : Operation.WRITE;
  }

  @Override
  public BatchResult probe(RawRecord record) {
    return deliver(List.of(record));
  }

  @Override
  public BatchResult deliver(List<RawRecord> window) {
    task.step();
    checkContract(window);
    world.puts.add(new World.Put(world.now(), window.stream().map(RawRecord::origin).toList()));
    buffered = window;
    flushAt =
        world.now()
            + switch (world.settings.sink) {
              case DEFERRED -> world.random.nextInt(40);
              case OWNS_OFFSETS -> world.random.nextInt(world.calm ? 50 : 1_500);
              default -> world.confirmMs;
            };
    if (window.size() == 1 && flushAt - world.now() > Settings.CONFIRM_TIMEOUT.toMillis()) {
      // A record that the sink does not confirm in time has failed alone, at random.
      world.history.retriable.add(window.get(0).origin());
    }
    return askAgain();
  }

  private void checkContract(List<RawRecord> window) {
    Map<Integer, Long> last = new HashMap<>();
    for (RawRecord record : window) {
      Address origin = record.origin();
      Long before = last.put(origin.partition(), origin.offset());
      world.require(before == null || before < origin.offset(), "a window is out of order");
      world.require(origin.topic().equals(window.get(0).origin().topic()), "a window mixes topics");
      world.require(task.has(origin.topicPartition()), "the sink got a partition that is not open");
    }
    world.require(!world.paused, "a paused connector delivered");
  }

  @Override
  public BatchResult askAgain() {
    if (world.now() < flushAt) {
      return BatchResult.UNCONFIRMED;
    }
    Runnable meanwhile = world.duringNextPut;
    world.duringNextPut = () -> {};
    meanwhile.run();
    world.elapse(world.putMs);
    BatchResult outcome = flush(buffered);
    if (world.tracing()) {
      world.trace(task + " put " + buffered.stream().map(RawRecord::origin).toList() + outcome);
    }
    task.step();
    return outcome;
  }

  private BatchResult flush(List<RawRecord> window) {
    Map<Integer, Judgement> errors = new TreeMap<>();
    for (int i = 0; i < window.size(); i++) {
      Judgement error = database.writeError(window.get(i));
      if (error != null) {
        errors.put(i, error);
      }
    }
    SinkKind kind = world.settings.sink;
    if (kind == SinkKind.REWINDING && !world.calm && world.random.nextInt(6) == 0) {
      applySome(window, errors);
      return new BatchResult.Failed(Database.REWIND, BatchResult.Failed.NO_HINT);
    } else if (errors.isEmpty()) {
      window.forEach(this::confirm);
      return BatchResult.CONFIRMED;
    } else if (kind == SinkKind.REPORTING || kind == SinkKind.REPORTING_ORDERED) {
      return report(window, errors, kind == SinkKind.REPORTING_ORDERED);
    }
    int first = errors.keySet().iterator().next();
    Judgement error = errors.get(first);
    if (window.size() == 1) {
      database.singledOut(window.get(0), error);
    } else if (world.settings.sabotage == Sabotage.BLAME_THE_BATCH) {
      IntStream.range(0, window.size()).forEach(i -> errors.put(i, error));
      return new BatchResult.Reported(errors, Set.of());
    }
    if (kind == SinkKind.PARTIAL || kind == SinkKind.DEFERRED) {
      applySome(window, errors);
    }
    int hint = world.calm || world.random.nextInt(4) > 0 ? first : world.random.nextInt(10);
    return new BatchResult.Failed(
        error, kind == SinkKind.POINTING ? hint : BatchResult.Failed.NO_HINT);
  }

  private BatchResult report(
      List<RawRecord> window, Map<Integer, Judgement> errors, boolean ordered) {
    Map<Integer, Judgement> named = new HashMap<>();
    Set<Integer> skipped = new HashSet<>();
    for (int i = 0; i < window.size(); i++) {
      if (ordered && !named.isEmpty()) {
        skipped.add(i);
      } else if (errors.containsKey(i)) {
        named.put(i, errors.get(i));
        database.singledOut(window.get(i), errors.get(i));
      } else {
        confirm(window.get(i));
      }
    }
    return new BatchResult.Reported(named, skipped);
  }

  private void applySome(List<RawRecord> window, Map<Integer, Judgement> errors) {
    for (int i = 0; i < window.size(); i++) {
      if (!errors.containsKey(i) && world.random.nextBoolean()) {
        world.write(window.get(i), task);
      }
    }
  }

  private void confirm(RawRecord record) {
    world.write(record, task);
    if (task.zombie) {
      world.history.confirmedToFormerOwner(record.origin());
    } else {
      world.history.confirmed(record.origin());
      task.confirmed.add(record.origin());
    }
  }
}
