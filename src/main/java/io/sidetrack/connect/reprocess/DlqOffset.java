package io.sidetrack.connect.reprocess;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * The reprocessor's place in one partition of a DLQ, as Connect stores it and its offsets REST API
 * shows it.
 *
 * @param offset the next letter to read
 * @param run null unless the reprocessor runs once
 */
public record DlqOffset(long offset, @Nullable Run run) {
  private static final String TOPIC = "kafka_topic";
  private static final String PARTITION = "kafka_partition";
  private static final String OFFSET = "kafka_offset";
  private static final String END = "run_end";
  private static final String STARTED = "run_started";

  /**
   * A single run, which a restart carries on and does not extend.
   *
   * @param end the partition's end when the run started
   * @param started epoch milliseconds
   */
  record Run(long end, long started) {}

  /**
   * Connect looks an offset up by its key's bytes, so the order of the fields matters. The REST API
   * writes them in a HashMap's order, and that of {@code Map.of} changes with each JVM.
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

  static DlqOffset fromSourceOffset(Map<String, ?> stored) {
    if (!stored.keySet().equals(Set.of(OFFSET))
        && !stored.keySet().equals(Set.of(OFFSET, END, STARTED))) {
      throw new ConnectException(
          "An offset is {\"%s\": NUMBER}, and not %s.".formatted(OFFSET, stored));
    }
    return new DlqOffset(
        requireNumber(stored, OFFSET),
        stored.containsKey(END)
            ? new Run(requireNumber(stored, END), requireNumber(stored, STARTED))
            : null);
  }

  /** Refuses offsets that the task would not find or understand. Any offset may be deleted. */
  public static void validate(Map<Map<String, ?>, Map<String, ?>> offsets) {
    offsets.forEach(
        (key, stored) -> {
          if (stored != null) {
            validateSourcePartition(key);
            fromSourceOffset(stored);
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
