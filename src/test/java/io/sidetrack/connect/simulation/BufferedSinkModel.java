package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.BufferedSinkAdapter;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * What the models of the buffered sinks share: the converters, the context, and the checks of the
 * rules by which such a sink must be called. A subclass stands for a sink together with its
 * profile.
 */
abstract class BufferedSinkModel implements BufferedSinkAdapter<BufferedSinkModel.Converted> {
  private static final int REPLAY_PARTITION_BASE = 1_000_000;

  /** A record with the address under which the sink gets it. */
  record Converted(RawRecord record, RecordAddress at) {}

  final BufferedWorkerTask task;
  final Simulation sim;
  final BufferedTarget target;
  final List<Report> reports = new ArrayList<>();
  final Map<TopicPartition, Long> seeks = new HashMap<>();
  final Set<TopicPartition> paused = new HashSet<>();
  boolean running;

  BufferedSinkModel(BufferedWorkerTask task) {
    this.task = task;
    sim = task.cluster.sim;
    target = task.cluster.target;
  }

  /** Drops all that the sink's task has in memory, and prepares a new task. */
  abstract void reset(Set<TopicPartition> assigned);

  abstract PutFailure write(List<Converted> batch);

  /** Does what the sink's own threads do between calls. */
  void runInBackground() {}

  static PutFailure outage() {
    return new PutFailure(BufferedTarget.DOWN, PutFailure.UNKNOWN, false);
  }

  boolean isDown() {
    return target.downtime == BufferedTarget.Downtime.KNOWN;
  }

  @Override
  public ClassifiedError start(Set<TopicPartition> assigned) {
    task.step();
    sim.require(!running, "the sink's task was started twice");
    sim.require(
        assigned.equals(Set.copyOf(task.partitions())), "the sink was not given the assignment");
    if (isDown() && sim.random.nextBoolean()) {
      return BufferedTarget.DOWN;
    }
    sim.trace(task + " starts its sink");
    task.cluster.sinkStarts++;
    reset(assigned);
    running = true;
    return null;
  }

  @Override
  public void stop() {
    task.step();
    sim.trace(task + " stops its sink");
    running = false;
    reset(Set.of());
    reports.clear();
    seeks.clear();
    paused.clear();
  }

  @Override
  public PutFailure put(List<Converted> batch) {
    task.step();
    sim.require(running, "a stopped task was called");
    sim.require(batch.isEmpty() || !sim.paused, "a paused connector delivered records");
    sim.require(
        batch.size() <= 1 || task.cluster.kind.settings.takesBatches(), "the sink got a batch");
    sim.require(
        batch.stream().map(each -> each.at.topicPartition()).distinct().count() <= 1,
        "a batch mixed partitions");
    sim.require(
        batch.isEmpty() || !paused.contains(batch.get(0).at.topicPartition()),
        "the sink's pause was ignored");
    sim.advanceClock(batch.isEmpty() ? 0 : 1);
    PutFailure failure = write(batch);
    if (sim.tracing() && (!batch.isEmpty() || failure != null)) {
      sim.trace(
          task
              + " puts "
              + batch.stream().map(Converted::at).toList()
              + (failure == null
                  ? ""
                  : " fails " + failure.index() + " " + failure.classifiedError().failure().code())
              + seeks);
    }
    task.step();
    return failure;
  }

  @Override
  public PutFailure putToScout(List<Converted> batch) {
    throw new AssertionError("the sink has no scout");
  }

  @Override
  public void stopScout() {}

  @Override
  public Signals takeSignals() {
    Signals signals = new Signals(List.copyOf(reports), Map.copyOf(seeks), false);
    reports.clear();
    seeks.clear();
    return signals;
  }

  @Override
  public boolean isPausedBySink(TopicPartition sinkPartition) {
    return paused.contains(sinkPartition);
  }

  @Override
  public Converted withReplayAddress(Converted record, RecordAddress copy, String topicId) {
    return new Converted(
        record.record,
        task.cluster.kind.settings.commitsToGroup()
            ? copy
            : new RecordAddress(
                record.at.topic(), REPLAY_PARTITION_BASE + copy.partition(), copy.offset()));
  }

  static boolean isForReplays(TopicPartition sinkPartition) {
    return sinkPartition.partition() >= REPLAY_PARTITION_BASE;
  }

  @Override
  public RecordAddress sinkAddressOf(Converted record) {
    return record.at;
  }

  @Override
  public boolean ignores(Converted record) {
    return false;
  }

  @Override
  public Prepared<Converted> convertAndTransform(RawRecord record) {
    target.reads.merge(record.origin(), 1, Integer::sum);
    if (target.registryIsDown) {
      return new Refused<>(BufferedTarget.DOWN, false);
    }
    return switch (target.flawOf(record)) {
      case FILTERED -> new Filtered<>();
      case UNDECODABLE, TRANSFORM_BUG -> new Refused<>(target.flawOf(record).error, false);
      default -> new Ready<>(new Converted(record, record.origin()), false, false);
    };
  }

  @Override
  public Placement placementOf(RawRecord record) {
    return Placement.BY_KEY;
  }

  @Override
  public String sinkTopicOf(Converted record) {
    return record.record.origin().topic();
  }

  @Override
  public Operation operationOf(Converted record) {
    return Operation.WRITE;
  }
}
