package io.sidetrack.connect.simulation;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * Confluent's S3 sink with files of a fixed number of records, in which case it is exactly-once:
 * the same records give the same files again, which replace the old. It answers {@code preCommit}
 * once for each file. After a failed upload it seeks back, and for a while only buffers what it
 * gets, so that a report or an exception may be about a record of an earlier put.
 */
final class S3Model extends BufferedSinkModel {
  static final int FLUSH_SIZE = 4;

  private static final long RETRY_BACKOFF_MS = 500;

  private static final class Writer {
    final Deque<Converted> buffer = new ArrayDeque<>();
    final List<Converted> file = new ArrayList<>();
    Long offsetToCommit;
    long notBefore;
  }

  private final Map<TopicPartition, Writer> writers = new LinkedHashMap<>();

  S3Model(BufferedWorkerTask task) {
    super(task);
  }

  @Override
  void reset(Set<TopicPartition> assigned) {
    writers.clear();
  }

  @Override
  PutFailure write(List<Converted> batch) {
    for (int i = 0; i < batch.size(); i++) {
      Converted record = batch.get(i);
      // This flaw stands for a null value, which the sink refuses before it buffers the record.
      if (target.flawOf(record.record()) == BufferedTarget.Flaw.TEXT_IN_NUMBER) {
        return new PutFailure(BufferedTarget.Flaw.TEXT_IN_NUMBER.error, i, true);
      }
      writers
          .computeIfAbsent(record.at().topicPartition(), same -> new Writer())
          .buffer
          .add(record);
    }
    for (TopicPartition partition : List.copyOf(writers.keySet())) {
      ClassifiedError error = writeBuffered(partition, writers.get(partition));
      if (error != null) {
        return batch.isEmpty() ? outage() : new PutFailure(error, PutFailure.UNKNOWN, false);
      }
    }
    return null;
  }

  private ClassifiedError writeBuffered(TopicPartition partition, Writer writer) {
    while (sim.now() >= writer.notBefore && !writer.buffer.isEmpty()) {
      Converted record = writer.buffer.element();
      ClassifiedError error = target.errorOf(record.record());
      if (error == null) {
        writer.file.add(record);
      } else if (error.equals(BufferedTarget.Flaw.REPORTED.error)
          || error.verdict() == Verdict.FAIL) {
        reports.add(new Report(record.at(), record.record(), error));
      } else {
        return error;
      }
      writer.buffer.remove();
      if (writer.file.size() == (isForReplays(partition) ? 1 : FLUSH_SIZE)
          && !upload(partition, writer)) {
        break;
      }
    }
    paused.remove(partition);
    if (writers.get(partition).buffer.size() >= FLUSH_SIZE) {
      paused.add(partition);
    }
    return null;
  }

  private boolean upload(TopicPartition partition, Writer writer) {
    task.step();
    RecordAddress first = writer.file.get(0).at();
    if (isDown() || sim.faultOneIn(30)) {
      seeks.put(partition, first.offset());
      Writer fresh = new Writer();
      fresh.notBefore = sim.now() + RETRY_BACKOFF_MS;
      writers.put(partition, fresh);
      return false;
    }
    List<BufferedTarget.Row> rows =
        writer.file.stream().map(each -> new BufferedTarget.Row(each.record(), false)).toList();
    List<BufferedTarget.Row> replaced = target.objects.put(first, rows);
    if (task.zombie && replaced != null && !replaced.equals(rows)) {
      Stream.concat(replaced.stream(), rows.stream())
          .forEach(row -> target.inLateUploads.add(row.record().origin()));
    }
    writer.offsetToCommit = writer.file.get(writer.file.size() - 1).at().offset() + 1;
    writer.file.clear();
    return true;
  }

  @Override
  public PreCommit preCommit(Map<TopicPartition, Long> positions) {
    task.step();
    Map<TopicPartition, Long> offsets = new HashMap<>();
    writers.forEach(
        (partition, writer) -> {
          offsets.compute(partition, (same, none) -> writer.offsetToCommit);
          writer.offsetToCommit = null;
        });
    return new PreCommit(offsets, null);
  }
}
