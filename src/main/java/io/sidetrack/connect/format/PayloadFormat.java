package io.sidetrack.connect.format;

import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;

/**
 * Reads and writes keys or values in one format. Each entry of the converter's {@code formats}
 * setting has one instance.
 */
public interface PayloadFormat {
  /**
   * Decodes the bytes, or returns a {@link Refusal}. Bytes of another format are refused without an
   * exception, so that a topic of mixed formats is read as fast as a topic of one format.
   *
   * @throws MisfitException if the bytes look like this format but are invalid
   * @throws RegistryUnavailableException if a schema is needed and the registry cannot supply it
   *     now
   */
  ReadResult read(String topic, Headers headers, byte[] bytes);

  /**
   * Whether this format is tried only for records that carry a schema id, either in their first
   * bytes or in a header.
   */
  default boolean needsSchemaId() {
    return false;
  }

  byte[] write(String topic, Headers headers, SchemaAndValue data);

  /**
   * Writes {@code data} in the same form as {@code original}, which this format decoded earlier.
   * Avro keeps the original's schema id, and JSON has an envelope only if the original had an
   * envelope.
   */
  default byte[] writeLikeOriginal(
      String topic, Headers headers, DecodedData original, SchemaAndValue data) {
    return write(topic, headers, data);
  }

  default void close() {}

  /** The result of {@link #read}: either {@link DecodedData} or a {@link Refusal}. */
  sealed interface ReadResult permits DecodedData, Refusal {}

  /**
   * Why a format did not read a payload.
   *
   * @param code the kind of fault, which can become the dead letter's error code
   * @param reason text for the exception's message. It can name fields and map keys, so never log
   *     it.
   */
  record Refusal(String code, String reason) implements ReadResult {
    public static final String UNKNOWN_FORMAT = "unknown-format";

    /** A refusal of bytes that do not look like this format at all. */
    public static Refusal unknownFormat(String reason) {
      return new Refusal(UNKNOWN_FORMAT, reason);
    }

    public boolean isUnknownFormat() {
      return code.equals(UNKNOWN_FORMAT);
    }
  }
}
