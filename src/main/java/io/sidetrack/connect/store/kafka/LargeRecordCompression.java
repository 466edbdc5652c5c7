package io.sidetrack.connect.store.kafka;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.RecordTooLargeException;

/**
 * The ways to compress a large record, in the order in which they are tried. Kafka's size limits
 * apply after compression, so a record may have fitted in its source topic only under one codec.
 * For example, zstd finds repetitions that lie megabytes apart, and gzip only those within 32 KiB.
 */
final class LargeRecordCompression {
  private LargeRecordCompression() {}

  /**
   * Returns the producer settings of each way. The user's codec is the first, because their cluster
   * may support no other. Kafka clients before 3.8 ignore the level.
   */
  static List<Map<String, Object>> producerSettings(KafkaClientFactory clients) {
    return Stream.of(
            settings(clients.chosenCompression().orElse("gzip"), 3),
            settings("gzip", 3),
            settings("zstd", 3),
            settings("zstd", 19))
        .distinct()
        .toList();
  }

  private static Map<String, Object> settings(String codec, int zstdLevel) {
    return Map.of(
        "compression.type",
        codec,
        "compression.zstd.level",
        zstdLevel,
        "max.request.size",
        KafkaClientFactory.MAX_RECORD_BYTES);
  }

  /**
   * Whether the error may mean that the record was too large. A broker answers a request over its
   * {@code socket.request.max.bytes} only by closing the connection.
   */
  static boolean mayBeTooLarge(Throwable error) {
    return error instanceof RecordTooLargeException || error instanceof NetworkException;
  }
}
