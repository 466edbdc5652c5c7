package io.sidetrack.connect.cli.wrap;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;

/** The offsets from which a sink must start once it runs without Sidetrack. */
public interface PlainSinkOffsets {
  /** The body of {@code PATCH /connectors/NAME/offsets}. */
  Map<String, Object> requestBody();

  /** The new offsets of the partitions whose offsets have to change. */
  Map<TopicPartition, Long> changes();

  /** Why the connector should not be unwrapped yet, and what to do about it, in sentences. */
  Optional<String> obstacle();

  /** What becomes of the records that are set aside. The notes also tell of any obstacle. */
  List<String> notes();
}
