package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * One task's converters and sink. It reports failures in the way of the run's {@link SinkKind}, and
 * fails the test if it is given a batch that a real sink must never get.
 */
final class FakeSink implements SinkAdapter<RawRecord> {
  private final Simulation sim;
  private final SimulatedTask task;
  private final FakeDatabase database;
  private List<RawRecord> buffered = List.of();
  private long flushAt;

  FakeSink(Simulation sim, SimulatedTask task) {
    this.sim = sim;
    this.task = task;
    this.database = sim.database;
  }

  @Override
  public Prepared<RawRecord> convertAndTransform(RawRecord record) {
    Runnable meanwhile = sim.duringNextConversion;
    sim.duringNextConversion = () -> {};
    meanwhile.run();
    ClassifiedError error = database.conversionError(record);
    if (error != null) {
      database.recordFailedAlone(record, error);
      return new Refused<>(error, false);
    }
    if (database.kindOf(record) == RecordKind.FILTERED) {
      sim.history.givenUp(record.origin());
      return new Filtered<>();
    }
    return new Ready<>(record, keepsPlace(record), false);
  }

  private boolean keepsPlace(RawRecord record) {
    return database.keepsPlace(record) && sim.settings.sabotage != Sabotage.NOTHING_IN_PLACE;
  }

  @Override
  public Placement placementOf(RawRecord record) {
    if (database.conversionError(record) != null) {
      return Placement.UNKNOWN;
    }
    return keepsPlace(record) ? Placement.IN_PLACE : Placement.BY_KEY;
  }

  @Override
  public String sinkTopicOf(RawRecord record) {
    return sim.targets.getOrDefault(record.origin(), record.origin().topic());
  }

  @Override
  public Operation operationOf(RawRecord record) {
    return record.bytes().value() == null ? Operation.TOMBSTONE : Operation.WRITE;
  }

  @Override
  public BatchResult probe(RawRecord record) {
    return deliver(List.of(record));
  }

  @Override
  public BatchResult deliver(List<RawRecord> batch) {
    task.step();
    checkContract(batch);
    sim.puts.add(new Simulation.Put(sim.now(), batch.stream().map(RawRecord::origin).toList()));
    buffered = batch;
    flushAt =
        sim.now()
            + switch (sim.settings.sink) {
              case DEFERRED -> sim.random.nextInt(40);
              case OWNS_OFFSETS -> sim.random.nextInt(sim.faultFree ? 50 : 1_500);
              default -> sim.confirmMs;
            };
    if (batch.size() == 1 && flushAt - sim.now() > SimulationSettings.CONFIRM_TIMEOUT.toMillis()) {
      // A lone record that the sink does not confirm in time has failed alone, so the promises
      // allow it to be retried.
      sim.history.retriable.add(batch.get(0).origin());
    }
    return putOrPollConfirmation();
  }

  private void checkContract(List<RawRecord> batch) {
    Map<Integer, Long> last = new HashMap<>();
    for (RawRecord record : batch) {
      RecordAddress origin = record.origin();
      Long before = last.put(origin.partition(), origin.offset());
      sim.require(before == null || before < origin.offset(), "a batch is out of order");
      sim.require(origin.topic().equals(batch.get(0).origin().topic()), "a batch mixes topics");
      sim.require(task.has(origin.topicPartition()), "the sink got a partition that is not open");
    }
    sim.require(!sim.paused, "a paused connector delivered");
  }

  @Override
  public BatchResult putOrPollConfirmation() {
    if (sim.now() < flushAt) {
      return BatchResult.UNCONFIRMED;
    }
    Runnable meanwhile = sim.duringNextPut;
    sim.duringNextPut = () -> {};
    meanwhile.run();
    sim.advanceClock(sim.putMs);
    BatchResult outcome = flush(buffered);
    if (sim.tracing()) {
      sim.trace(task + " put " + buffered.stream().map(RawRecord::origin).toList() + outcome);
    }
    task.step();
    return outcome;
  }

  private BatchResult flush(List<RawRecord> batch) {
    Map<Integer, ClassifiedError> errors = new TreeMap<>();
    for (int i = 0; i < batch.size(); i++) {
      ClassifiedError error = database.writeError(batch.get(i));
      if (error != null) {
        errors.put(i, error);
      }
    }
    SinkKind kind = sim.settings.sink;
    if (kind == SinkKind.REWINDING && !sim.faultFree && sim.random.nextInt(6) == 0) {
      applySome(batch, errors);
      return new BatchResult.Failed(FakeDatabase.REWIND, BatchResult.Failed.NO_HINT);
    } else if (errors.isEmpty()) {
      batch.forEach(this::confirm);
      return BatchResult.CONFIRMED;
    } else if (kind == SinkKind.REPORTING || kind == SinkKind.REPORTING_ORDERED) {
      return report(batch, errors, kind == SinkKind.REPORTING_ORDERED);
    }
    int first = errors.keySet().iterator().next();
    ClassifiedError error = errors.get(first);
    if (batch.size() == 1) {
      database.recordFailedAlone(batch.get(0), error);
    } else if (sim.settings.sabotage == Sabotage.REPORT_WHOLE_BATCH) {
      IntStream.range(0, batch.size()).forEach(i -> errors.put(i, error));
      return new BatchResult.Reported(errors, Set.of());
    }
    if (kind == SinkKind.PARTIAL || kind == SinkKind.DEFERRED) {
      applySome(batch, errors);
    }
    int hint = sim.faultFree || sim.random.nextInt(4) > 0 ? first : sim.random.nextInt(10);
    return new BatchResult.Failed(
        error, kind == SinkKind.POINTING ? hint : BatchResult.Failed.NO_HINT);
  }

  private BatchResult report(
      List<RawRecord> batch, Map<Integer, ClassifiedError> errors, boolean ordered) {
    Map<Integer, ClassifiedError> named = new HashMap<>();
    Set<Integer> skipped = new HashSet<>();
    for (int i = 0; i < batch.size(); i++) {
      if (ordered && !named.isEmpty()) {
        skipped.add(i);
      } else if (errors.containsKey(i)) {
        named.put(i, errors.get(i));
        database.recordFailedAlone(batch.get(i), errors.get(i));
      } else {
        confirm(batch.get(i));
      }
    }
    return new BatchResult.Reported(named, skipped);
  }

  private void applySome(List<RawRecord> batch, Map<Integer, ClassifiedError> errors) {
    for (int i = 0; i < batch.size(); i++) {
      if (!errors.containsKey(i) && sim.random.nextBoolean()) {
        sim.recordSinkWrite(batch.get(i), task);
      }
    }
  }

  private void confirm(RawRecord record) {
    sim.recordSinkWrite(record, task);
    if (task.zombie) {
      sim.history.confirmedToFormerOwner(record.origin());
    } else {
      sim.history.confirmed(record.origin());
      task.confirmed.add(record.origin());
    }
  }
}
