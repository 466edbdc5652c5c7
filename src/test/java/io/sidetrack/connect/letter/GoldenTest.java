package io.sidetrack.connect.letter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The files under {@code golden/} are what a release stored. Never edit one: a new format version
 * adds a folder, and every later release must still read the old ones.
 */
class GoldenTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** A Kafka record whose bytes are all text. */
  record Stored(String key, String value, List<List<String>> headers) {
    static Stored of(RecordBytes recordBytes) {
      return new Stored(
          text(recordBytes.key()),
          text(recordBytes.value()),
          recordBytes.headers().stream()
              .map(h -> Arrays.asList(h.key(), text(h.value())))
              .toList());
    }

    RecordBytes wire() {
      return new RecordBytes(
          bytes(key),
          bytes(value),
          headers.stream().<Header>map(h -> new RecordHeader(h.get(0), bytes(h.get(1)))).toList());
    }

    private static String text(byte[] bytes) {
      return bytes == null ? null : new String(bytes, UTF_8);
    }

    private static byte[] bytes(String text) {
      return text == null ? null : text.getBytes(UTF_8);
    }
  }

  record Kind(
      String name, Object value, RecordBytes written, Function<RecordBytes, Object> reader) {
    @Override
    public String toString() {
      return name;
    }
  }

  static List<Kind> kinds() {
    List<Kind> kinds = new ArrayList<>();
    kinds.add(
        new Kind(
            "letter",
            Samples.LETTER,
            FailedRecordSerde.write(Samples.LETTER, 2048),
            FailedRecordSerde::read));
    kinds.add(
        new Kind(
            "replay",
            Samples.REPLAY,
            FailedRecordSerde.write(Samples.REPLAY),
            FailedRecordSerde::readRequest));
    kinds.add(
        new Kind(
            "discard",
            Samples.DISCARD,
            FailedRecordSerde.write(Samples.DISCARD),
            FailedRecordSerde::readRequest));
    kinds.add(
        new Kind(
            "event", Samples.EVENT, Samples.EVENT.toRecordBytes(), w -> Event.read(w.value())));
    kinds.add(
        new Kind(
            "description",
            Samples.DESCRIPTION,
            JournalSerde.write(Samples.DESCRIPTION),
            JournalSerde::readDescription));
    Samples.entries()
        .forEach(
            (name, entry) ->
                kinds.add(
                    new Kind(
                        name,
                        entry,
                        JournalSerde.write(entry),
                        w -> JournalSerde.read(w, source -> true))));
    return kinds;
  }

  private static Stored golden(Kind kind) throws IOException {
    try (InputStream file = GoldenTest.class.getResourceAsStream("/golden/v1/" + kind + ".json")) {
      return JSON.readValue(file, Stored.class);
    }
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void version1IsReadWhole(Kind kind) throws IOException {
    assertThat(kind.reader().apply(golden(kind).wire()))
        .usingRecursiveComparison()
        // A TopicPartition caches its hash in a field, which an earlier test may have filled in.
        .withEqualsForType(TopicPartition::equals, TopicPartition.class)
        .isEqualTo(kind.value());
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void version1IsStillWhatIsWritten(Kind kind) throws IOException {
    assertThat(Stored.of(kind.written())).isEqualTo(golden(kind));
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void aNewerVersionIsRefusedWithTheFix(Kind kind) throws IOException {
    String newer =
        JSON.writeValueAsString(golden(kind))
            .replace("\"__sidetrack.version\",\"1\"", "\"__sidetrack.version\",\"2\"")
            .replace("\\\"version\\\":1", "\\\"version\\\":2");
    RecordBytes recordBytes = JSON.readValue(newer, Stored.class).wire();

    assertThatThrownBy(() -> kind.reader().apply(recordBytes))
        .isInstanceOf(NewerFormatException.class)
        .hasMessageContainingAll("version 2", "Upgrade Sidetrack");
  }

  @Test
  void theHashesThatStoredRecordsDependOnNeverChange() {
    assertThat(Samples.DESCRIPTION.partitionOf(Samples.SOURCE)).isEqualTo(2);
    assertThat(Failure.fingerprintOf("23514", "text")).isEqualTo("4f33d0ec");
  }
}
