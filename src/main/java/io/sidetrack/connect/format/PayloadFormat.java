package io.sidetrack.connect.format;

import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;

/** One entry of {@code formats}. */
public interface PayloadFormat {
  /**
   * Reads the bytes or refuses them. Bytes of another format are refused without an exception, so
   * that a mixed topic is as fast as a pure one.
   *
   * @throws MisfitException if the bytes look like this format but are not sound
   * @throws RegistryUnavailableException if there is no telling yet
   */
  ReadResult read(String topic, Headers headers, byte[] bytes);

  /** Whether it is offered only records that carry a schema id, in front or in a header. */
  default boolean needsSchemaId() {
    return false;
  }

  byte[] write(String topic, Headers headers, SchemaAndValue data);

  /** Writes {@code data} in the form in which this format read {@code original}. */
  default byte[] rewrite(String topic, Headers headers, DecodedData original, SchemaAndValue data) {
    return write(topic, headers, data);
  }

  default void close() {}

  /** Either {@link DecodedData} or a {@link Refusal}. */
  sealed interface ReadResult permits DecodedData, Refusal {}

  record Refusal(String code, String reason) implements ReadResult {
    public static final String UNKNOWN_FORMAT = "unknown-format";

    /** The bytes do not even look like the format. */
    public static Refusal unknownFormat(String reason) {
      return new Refusal(UNKNOWN_FORMAT, reason);
    }
  }
}
