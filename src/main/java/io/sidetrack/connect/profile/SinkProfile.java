package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * What Sidetrack knows about one sink connector. To add a sink, implement the methods that apply to
 * it, and list the class in {@link SinkProfiles}. The defaults are right for an unknown sink.
 *
 * <p>A profile has no state. It names the sink's classes as strings, because the CLI runs where the
 * sink is not installed.
 */
public interface SinkProfile {
  /** The sink's name, for the log. */
  String name();

  /** Whether the config is this sink's, by its connector class or an alias that Connect accepts. */
  boolean matches(UnwrappedConfig config);

  /**
   * Whether, with this config, the sink keeps its own offsets and confirms records only when it
   * chooses. Such a sink can be wrapped only if it has a {@link #buffered} profile.
   */
  default boolean ownsOffsets(UnwrappedConfig config) {
    return false;
  }

  /**
   * How to run the sink under {@code sidetrack.mode=buffered}. It is empty unless the sink
   * {@linkplain #ownsOffsets owns its offsets} and that mode is known to be safe for it.
   */
  default Optional<BufferedProfile> buffered(UnwrappedConfig config) {
    return Optional.empty();
  }

  /**
   * Why no mode is safe for a sink that {@linkplain #ownsOffsets owns its offsets} and has no
   * {@link #buffered} profile, in whole sentences.
   */
  default String refusalReason() {
    return "It keeps its own offsets, and Sidetrack does not know when it commits them, or what a"
        + " failure does to the records that it has buffered.";
  }

  /**
   * Why each of the sink's tasks must get all the records of its partitions, in whole sentences.
   * Such a sink is refused a {@code sidetrack.concurrency} above 1. It is empty if several tasks
   * may share a partition.
   */
  default Optional<String> whyTasksNeedWholePartitions(UnwrappedConfig config) {
    return ownsOffsets(config)
        ? Optional.of("This sink keeps an offset for each partition, which its tasks cannot share.")
        : Optional.empty();
  }

  /** The settings that {@code sidetrack wrap} gives the sink. Empty if none are known. */
  default List<RecommendedSetting> recommendedSettings(UnwrappedConfig config) {
    return List.of();
  }

  /** The settings of this config with which the wrapped sink is not safe. */
  default List<UnsafeSetting> unsafeSettings(UnwrappedConfig config) {
    return List.of();
  }

  /** What else {@code sidetrack wrap} tells the user about this sink, in whole sentences. */
  default List<String> wrapNotes(UnwrappedConfig config) {
    return List.of();
  }

  /** What {@code sidetrack unwrap} tells the user about this sink, in whole sentences. */
  default List<String> unwrapNotes(UnwrappedConfig config) {
    return List.of();
  }

  /**
   * Whether a report to the errant-record reporter says only that the sink left the record out, as
   * its config tells it to. Such a record has not failed, and counts as confirmed.
   */
  default boolean isHarmlessReport(SinkRecord record, Throwable error) {
    return false;
  }

  /** What the sink does with each record. Empty if the config does not tell. */
  default Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return Optional.empty();
  }

  /**
   * The class name of the sink's task, which identifies a running sink more surely than the
   * connector's alias does. A profile needs to give it only if the profile changes how the task is
   * run, as {@link #keepsSpareTask} does.
   */
  default Optional<String> taskClass() {
    return Optional.empty();
  }

  /**
   * Whether to keep a spare task running for a while after a failure, so that after the next
   * failure the broken task can be replaced without waiting for a start. A profile that says so
   * should also give {@link #taskClass}, so that it is not applied to another sink with the same
   * alias.
   *
   * <p>This suits a sink whose task is broken by failures, and which can run two tasks side by
   * side. With another sink, the spare task might take the working task's lock, port or
   * transactional id.
   */
  default boolean keepsSpareTask() {
    return false;
  }

  /**
   * Makes a task usable again that would otherwise repeat its last failure for ever, if that is
   * certainly safe. It is called on the task's thread after a failure that is no outage. A task
   * that still fails afterwards is replaced. A profile that does this must also give {@link
   * #taskClass}.
   */
  default void clearStoredFailure(SinkTask task) {}
}
