package io.sidetrack.connect.util;

import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Creates Kafka's {@link Headers} and {@link Header} without naming the internal classes that
 * implement them.
 *
 * <p>The instances come from a {@link ProducerRecord}, which is public. They are therefore of the
 * same classes that a worker gives to a converter, and equal to the headers that a consumer reads.
 */
public final class KafkaHeaders {
  private KafkaHeaders() {}

  /** Returns new headers that the caller may change. */
  public static Headers empty() {
    return new ProducerRecord<>("", null).headers();
  }

  /** Returns a copy that the caller may change, even if the original is read-only. */
  public static Headers copyOf(Iterable<Header> headers) {
    return new ProducerRecord<>("", null, null, null, null, headers).headers();
  }

  public static Header header(String name, byte @Nullable [] value) {
    return empty().add(name, value).lastHeader(name);
  }
}
