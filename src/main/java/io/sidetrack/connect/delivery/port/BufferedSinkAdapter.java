package io.sidetrack.connect.delivery.port;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A sink that keeps its own offsets, as delivery sees it. Every call runs on the worker's poll
 * thread. No method throws when the sink fails: the error is classified and returned.
 *
 * <p>The sink knows each record by a <em>sink address</em>. That is the record's own address for a
 * source record. For a record of the replay topic it has that topic's offset, and a partition that
 * no source record has.
 *
 * @param <R> a record that has been converted and transformed for the sink
 */
public interface BufferedSinkAdapter<R> extends RecordConversion<R> {
  /** Starts the sink's task and opens the assigned partitions. Returns the error if that fails. */
  @Nullable ClassifiedError start(Set<TopicPartition> assigned);

  /** Stops the sink's task without a commit. It does nothing if no task is running. */
  void stop();

  /**
   * Gives a record, converted under its origin, the sink address of its copy in the replay topic.
   *
   * @param topicId the id of the replay topic, whose offsets begin again if it is re-created
   */
  R withReplayAddress(R record, RecordAddress copy, String topicId);

  RecordAddress sinkAddressOf(R record);

  /** Whether the sink would pass over the record, and never commit its offset. */
  boolean ignores(R record);

  /**
   * Puts records of one sink partition in rising order of offset, or none. Returns null if the sink
   * took them all. The sink may commit in any such call.
   */
  @Nullable PutFailure put(List<R> batch);

  /**
   * Like {@link #put}, but into the scout: a second task that cannot commit. It starts the scout if
   * none is running.
   */
  @Nullable PutFailure putToScout(List<R> batch);

  void stopScout();

  /**
   * Asks the sink which offsets it has committed.
   *
   * @param positions for each sink partition, the offset after the last record that was put
   */
  PreCommit preCommit(Map<TopicPartition, Long> positions);

  /** What the sink has told or asked its context since the last call of this method. */
  Signals takeSignals();

  boolean isPausedBySink(TopicPartition sinkPartition);

  /**
   * An exception from {@code put}. If no record can be its cause, the error has the trait {@code
   * WHOLE_SINK}.
   *
   * @param index the record that the sink failed on, or {@link #UNKNOWN}. The sink took the records
   *     before that one, and never saw the rest.
   * @param harmless whether the task is still sound, and has kept nothing of that record
   */
  record PutFailure(ClassifiedError classifiedError, int index, boolean harmless) {
    public static final int UNKNOWN = -1;
  }

  /** The answer of the sink's {@code preCommit}, by sink partition, or its error. */
  record PreCommit(Map<TopicPartition, Long> offsets, @Nullable ClassifiedError error) {}

  /**
   * The sink's calls of its context.
   *
   * @param seeks the offset from which the sink wants each sink partition
   */
  record Signals(List<Report> reports, Map<TopicPartition, Long> seeks, boolean commitRequested) {}

  /**
   * A record that the sink gave to its {@code ErrantRecordReporter}.
   *
   * @param record the record as the converters got it
   * @param classifiedError null if the report says only that the sink's config leaves the record
   *     out
   */
  record Report(
      RecordAddress sinkAddress, RawRecord record, @Nullable ClassifiedError classifiedError) {}
}
