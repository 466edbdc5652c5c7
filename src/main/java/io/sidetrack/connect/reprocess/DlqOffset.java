package io.sidetrack.connect.reprocess;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * The reprocessor's position in one partition of a DLQ. Connect stores it as a source offset, and
 * shows it in the offsets REST API.
 *
 * @param offset the offset of the next dead letter to read
 * @param run the bounds of the run if {@code reprocess.mode} is {@code once}; otherwise null
 */
public record DlqOffset(long offset, @Nullable Run run) {
  private static final String TOPIC = "kafka_topic";
  private static final String PARTITION = "kafka_partition";
  private static final String OFFSET = "kafka_offset";
  private static final String END = "run_end";
  private static final String STARTED = "run_started";

  /**
   * The bounds of a run, which is the one pass over the DLQ that {@code reprocess.mode=once} makes.
   * They are stored so that a restarted task finishes the same pass, and does not take in dead
   * letters that arrived later.
   *
   * @param end the partition's end offset when the run started
   * @param started when the run started, in epoch milliseconds
   */
  record Run(long end, long started) {}

  /**
   * The source partition under which Connect stores the offset. It must be a HashMap, so that its
   * fields are in the same order as in an offset that is set through the REST API. The order
   * matters because Connect looks an offset up by the serialized bytes of this map. The order of
   * {@code Map.of} would differ from one JVM run to the next.
   */
  static Map<String, Object> sourcePartitionOf(TopicPartition partition) {
    Map<String, Object> key = new HashMap<>();
    key.put(TOPIC, partition.topic());
    key.put(PARTITION, partition.partition());
    return key;
  }

  Map<String, Object> toSourceOffset() {
    return run == null
        ? Map.of(OFFSET, offset)
        : Map.of(OFFSET, offset, END, run.end(), STARTED, run.started());
  }

  static DlqOffset fromSourceOffset(Map<String, ?> sourceOffset) {
    if (!sourceOffset.keySet().equals(Set.of(OFFSET))
        && !sourceOffset.keySet().equals(Set.of(OFFSET, END, STARTED))) {
      throw new ConnectException(
          "An offset is {\"%s\": NUMBER}, and not %s.".formatted(OFFSET, sourceOffset));
    }
    return new DlqOffset(
        requireNumber(sourceOffset, OFFSET),
        sourceOffset.containsKey(END)
            ? new Run(requireNumber(sourceOffset, END), requireNumber(sourceOffset, STARTED))
            : null);
  }

  /**
   * Checks offsets that a user sets through the REST API, and refuses those that the task would not
   * find or understand. Deleting an offset is always allowed.
   */
  public static void validate(Map<Map<String, ?>, Map<String, ?>> offsets) {
    offsets.forEach(
        (key, sourceOffset) -> {
          if (sourceOffset != null) {
            validateSourcePartition(key);
            fromSourceOffset(sourceOffset);
          }
        });
  }

  private static void validateSourcePartition(@Nullable Map<String, ?> key) {
    if (key == null
        || !key.keySet().equals(Set.of(TOPIC, PARTITION))
        || !(key.get(TOPIC) instanceof String)) {
      throw new ConnectException(
          "A partition is {\"%s\": \"DLQ\", \"%s\": NUMBER}, and not %s."
              .formatted(TOPIC, PARTITION, key));
    }
    requireNumber(key, PARTITION);
  }

  private static long requireNumber(Map<String, ?> fields, String name) {
    Object value = fields.get(name);
    if ((value instanceof Long || value instanceof Integer) && ((Number) value).longValue() >= 0) {
      return ((Number) value).longValue();
    }
    throw new ConnectException(
        "%s must be a whole number from 0, with no quotes, and not %s.".formatted(name, value));
  }
}
