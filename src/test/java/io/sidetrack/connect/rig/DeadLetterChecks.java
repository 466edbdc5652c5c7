package io.sidetrack.connect.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;

/**
 * Reads and checks dead letters by their header names, as another tool would, and not with
 * Sidetrack's own reader.
 */
public final class DeadLetterChecks {
  private DeadLetterChecks() {}

  /**
   * Returns the id of the source record that a dead letter holds: {@code topic-partition@offset}.
   */
  public static String origin(ConsumerRecord<byte[], byte[]> deadLetter) {
    return "%s-%s@%s"
        .formatted(
            KafkaTestClient.header(deadLetter, "__connect.errors.topic"),
            KafkaTestClient.header(deadLetter, "__connect.errors.partition"),
            KafkaTestClient.header(deadLetter, "__connect.errors.offset"));
  }

  public static String stage(ConsumerRecord<byte[], byte[]> deadLetter) {
    return KafkaTestClient.header(deadLetter, "__connect.errors.stage");
  }

  public static String code(ConsumerRecord<byte[], byte[]> deadLetter) {
    return KafkaTestClient.header(deadLetter, "__sidetrack.error.code");
  }

  public static String rootCause(ConsumerRecord<byte[], byte[]> deadLetter) {
    return KafkaTestClient.header(deadLetter, "__sidetrack.root.cause");
  }

  /**
   * Asserts that each source record has exactly one dead letter, which holds it byte for byte, and
   * that there are no other dead letters.
   */
  public static void assertAreCopies(
      List<ConsumerRecord<byte[], byte[]>> deadLetters,
      List<ConsumerRecord<byte[], byte[]>> sources) {
    List<String> ids =
        sources.stream().map(s -> s.topic() + "-" + s.partition() + "@" + s.offset()).toList();
    assertThat(deadLetters).map(DeadLetterChecks::origin).containsExactlyInAnyOrderElementsOf(ids);
    deadLetters.forEach(
        deadLetter -> assertIsCopy(deadLetter, sources.get(ids.indexOf(origin(deadLetter)))));
  }

  private static void assertIsCopy(
      ConsumerRecord<byte[], byte[]> deadLetter, ConsumerRecord<byte[], byte[]> source) {
    List<Header> original = Arrays.asList(source.headers().toArray());
    List<Header> all = Arrays.asList(deadLetter.headers().toArray());
    assertThat(deadLetter.key()).as("key of " + origin(deadLetter)).isEqualTo(source.key());
    assertThat(deadLetter.value()).as("value of " + origin(deadLetter)).isEqualTo(source.value());
    assertThat(all.subList(0, original.size())).isEqualTo(original);
    assertThat(all.subList(original.size(), all.size()))
        .map(Header::key)
        .doesNotHaveDuplicates()
        .allMatch(key -> key.startsWith("__connect.errors.") || key.startsWith("__sidetrack."));
    assertThat(KafkaTestClient.header(deadLetter, "__sidetrack.original.headers"))
        .isEqualTo(Integer.toString(original.size()));
    assertThat(KafkaTestClient.header(deadLetter, "__sidetrack.timestamp"))
        .isEqualTo(Long.toString(source.timestamp()));
  }
}
