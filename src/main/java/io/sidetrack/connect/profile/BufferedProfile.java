package io.sidetrack.connect.profile;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * How to run one sink, with one config, under {@code sidetrack.mode=buffered}. Each default is the
 * choice that assumes least about the sink.
 */
public interface BufferedProfile {
  /**
   * Whether the sink has been run under Sidetrack. If it has only been modelled from its source,
   * the user must opt in.
   */
  boolean hasBeenRun();

  /**
   * Whether the sink commits to the connector's consumer group by itself, through the worker's own
   * context. Such a sink follows a record's original topic, partition and offset. Any other sink is
   * taken to follow {@code topic()}, {@code kafkaPartition()} and {@code kafkaOffset()}, and to
   * give its offsets in {@code preCommit}.
   */
  default boolean commitsToGroup() {
    return false;
  }

  /**
   * Whether a {@code put} may hold several records. That is safe only if the sink can neither move
   * its own offset past a record that it reports before the {@code put} returns, nor object when a
   * failed batch comes again one record at a time.
   */
  default boolean takesBatches() {
    return false;
  }

  /**
   * The longest time for which a healthy sink keeps a record uncommitted, even if no more records
   * come. It is empty if the sink may wait for more records.
   */
  Optional<Duration> commitsWithin();

  /**
   * Whether, after a failure, the task should stop at the failed record until the sink has
   * committed the records before it. That bounds how often they are read, and costs one commit
   * interval for each bad record. It needs {@link #commitsWithin}.
   */
  default boolean awaitsCommitAfterFailure() {
    return commitsWithin().isPresent();
  }

  /**
   * What an exception from {@code put} says about the batch, whose records are of one partition.
   * The batch may be empty.
   */
  default PutDiagnosis diagnose(Throwable error, List<SinkRecord> batch) {
    return new PutDiagnosis.AnyRecord();
  }

  /**
   * Whether the sink's config makes it pass over the record, without ever committing its offset.
   */
  default boolean ignores(SinkRecord record) {
    return false;
  }

  /**
   * The settings to change in a task's config to get a scout: a second task that shows which
   * records the sink refuses, and that can commit nothing. It is empty if there is no safe way to
   * run one. A scout's context throws from {@code assignment()}, and is never the worker's own.
   */
  default Optional<Map<String, String>> scoutSettings(Map<String, String> taskConfig) {
    return Optional.empty();
  }

  /**
   * The settings to change in a task's config for the records of the replay topic. If there are
   * any, those records get a task of their own.
   */
  default Map<String, String> replaySettings() {
    return Map.of();
  }

  /**
   * A consumer group of the sink's own that loses records if it restarts before its first commit,
   * because it then begins at the end of its topic. Sidetrack gives the group a first offset.
   */
  default Optional<ControlGroup> controlGroup() {
    return Optional.empty();
  }

  /** A consumer group of the sink's own, and the topic that it reads. */
  record ControlGroup(String group, String topic) {}

  /** What an exception from {@code put} says about the batch. */
  sealed interface PutDiagnosis {
    /** Any record of the batch may be the cause, or none. The sink's task is unsound. */
    record AnyRecord() implements PutDiagnosis {}

    /**
     * No record can be the cause, as when the sink's own commit failed. The sink's task is unsound.
     */
    record NoRecord() implements PutDiagnosis {}

    /**
     * The sink took the records before this one, failed on this one, and never saw the rest.
     *
     * @param harmless whether the task is certainly sound, and has kept nothing of the record
     */
    record OneRecord(int index, boolean harmless) implements PutDiagnosis {}

    /**
     * The sink refused the batch's only record, because its own offset is past it. The sink's task
     * is sound, and the record counts as taken.
     */
    record AlreadyWritten() implements PutDiagnosis {}

    /**
     * The sink has lost records that it cannot name. The connector's task must fail, as it would
     * unwrapped, because a fresh task of the sink would go on as if nothing had happened.
     *
     * @param advice what has happened and what to do, in whole sentences
     */
    record Fatal(String advice) implements PutDiagnosis {}
  }
}
