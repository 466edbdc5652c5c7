package io.sidetrack.connect.simulation;

import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * ClickHouse's sink 1.5 with {@code exactlyOnce}, given one record at a time, as its source reads.
 * It has not been run. It stores each offset before and after its insert, passes over older
 * offsets, and inserts the same offset again only if that insert may not have ended. It takes
 * offset 0 for a re-created topic.
 */
final class ClickHouseModel extends BufferedSinkModel {
  ClickHouseModel(BufferedWorkerTask task) {
    super(task);
  }

  @Override
  void reset(Set<TopicPartition> assigned) {}

  @Override
  PutFailure write(List<Converted> batch) {
    if (batch.isEmpty()) {
      return null;
    } else if (isDown()) {
      return outage();
    }
    Converted record = batch.get(0);
    TopicPartition partition = record.at().topicPartition();
    long offset = record.at().offset();
    long stored = target.storedOffsets.getOrDefault(partition, -1L);
    if (offset == 0 && stored > 0) {
      target.stateResets++;
    } else if (offset < stored
        || (offset == stored && !target.unfinishedInserts.contains(partition))) {
      return null;
    }
    target.storedOffsets.put(partition, offset);
    target.unfinishedInserts.add(partition);
    task.step();
    ClassifiedError error = target.errorOf(record.record());
    if (error != null) {
      return new PutFailure(error, 0, true);
    }
    if (target.insertTokens.add(record.at())) {
      target.rows.add(new BufferedTarget.Row(record.record(), false));
    }
    task.step();
    if (sim.faultOneIn(40)) {
      // The insert has landed, and its answer is lost.
      return outage();
    }
    target.storedOffsets.put(partition, offset);
    target.unfinishedInserts.remove(partition);
    return null;
  }

  @Override
  public PreCommit preCommit(Map<TopicPartition, Long> positions) {
    task.step();
    return new PreCommit(positions, null);
  }
}
