package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Iceberg's sink, as version 1.12.0 was seen to behave. It notes a record's offset before it writes
 * the record. A failed write scrambles the rows that follow. It commits its rows and offsets
 * together, at the end of any put, on a timer that a restart sets back.
 */
final class IcebergModel extends BufferedSinkModel {
  static final long COMMIT_INTERVAL_MS = 3_000;

  private static final ClassifiedError GARBAGE =
      BufferedTarget.error(
          "garbage",
          Verdict.DEAD_LETTER,
          ClassifiedError.Trait.NONE,
          ClassifiedError.Ambiguity.NONE);

  private final List<BufferedTarget.Row> written = new ArrayList<>();
  private final Map<TopicPartition, Long> offsets = new HashMap<>();
  private boolean unsound;
  private boolean scoutUnsound;
  private long nextCommit;

  /**
   * The errors that the scout's writer gives by its table's schema, until a put of the scout ends.
   */
  private final Map<RecordAddress, ClassifiedError> scoutsRefusals = new HashMap<>();

  IcebergModel(BufferedWorkerTask task) {
    super(task);
  }

  @Override
  void reset(Set<TopicPartition> assigned) {
    written.clear();
    offsets.clear();
    unsound = false;
    nextCommit = sim.now() + COMMIT_INTERVAL_MS;
  }

  @Override
  PutFailure write(List<Converted> batch) {
    for (int i = 0; i < batch.size(); i++) {
      Converted record = batch.get(i);
      offsets.put(record.at().topicPartition(), record.at().offset() + 1);
      ClassifiedError error = target.errorOf(record.record());
      if (error != null) {
        unsound |= !isHarmless(error);
        return new PutFailure(
            error,
            i,
            isHarmless(error)
                || task.cluster.breaks(BufferedCluster.BrokenRule.DISCARD_AFTER_THROW));
      }
      written.add(new BufferedTarget.Row(record.record(), unsound));
    }
    return sim.now() >= nextCommit && !offsets.isEmpty() ? commit() : null;
  }

  private static boolean isHarmless(ClassifiedError error) {
    return error.equals(BufferedTarget.Flaw.TEXT_IN_NUMBER.error);
  }

  private PutFailure commit() {
    task.step();
    if (isDown() || task.zombie || sim.faultOneIn(20)) {
      return outage();
    }
    target.rows.addAll(written);
    offsets.forEach(
        (partition, offset) -> task.cluster.commit(partition, new StateStore.Commit(offset, "")));
    reset(Set.of());
    // The transaction may be committed although its answer is lost.
    return sim.faultOneIn(20) ? outage() : null;
  }

  @Override
  public PutFailure putToScout(List<Converted> batch) {
    task.step();
    sim.advanceClock(batch.isEmpty() ? 0 : 1);
    for (int i = 0; i < batch.size(); i++) {
      // No unsound task was seen to refuse a good record, but nothing rules that out.
      ClassifiedError error =
          scoutUnsound && sim.faultOneIn(30) ? GARBAGE : target.errorOf(batch.get(i).record());
      RawRecord record = batch.get(i).record();
      if (BufferedTarget.Flaw.NULL_IN_REQUIRED.error.equals(error)) {
        scoutsRefusals.put(record.origin(), error);
      } else if (error == null && !BufferedTarget.isCorrected(record)) {
        error = scoutsRefusals.get(record.origin());
      }
      if (error != null) {
        scoutUnsound |= !isHarmless(error);
        return new PutFailure(error, i, isHarmless(error));
      }
    }
    scoutsRefusals.clear();
    return isDown() && sim.faultOneIn(3) ? outage() : null;
  }

  @Override
  public void stopScout() {
    scoutUnsound = false;
    scoutsRefusals.clear();
  }

  @Override
  public PreCommit preCommit(Map<TopicPartition, Long> positions) {
    return new PreCommit(Map.of(), null);
  }
}
