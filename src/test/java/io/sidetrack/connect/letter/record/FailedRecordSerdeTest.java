package io.sidetrack.connect.letter.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.Samples;
import io.sidetrack.connect.letter.journal.EpochFilter;
import io.sidetrack.connect.letter.journal.JournalEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FailedRecordSerdeTest {
  private static FailedRecord letterOf(RecordBytes recordBytes, Failure failure) {
    return new FailedRecord(
        Samples.RECORD.withBytes(recordBytes), "shop", 0, 1, 0, 1, 0, failure, null, false);
  }

  private static Failure failureSaying(String text) {
    return new Failure("TASK_PUT", text, text, text, text, text, text, text, "0badf00d");
  }

  private static byte[] anyBytes(Random random) {
    byte[] bytes = new byte[random.nextInt(3) * random.nextInt(20)];
    random.nextBytes(bytes);
    return random.nextInt(4) == 0 ? null : bytes;
  }

  @Test
  void anyBytesComeBackAsTheyWereEvenUnderOurOwnHeaderNames() {
    List<String> names =
        List.of(
            "a",
            "",
            HeaderNames.VERSION,
            HeaderNames.ORIGINAL_HEADERS,
            HeaderNames.REQUEST,
            HeaderNames.DUE);
    Random random = new Random(1);
    for (int i = 0; i < 1_000; i++) {
      List<Header> headers = new ArrayList<>();
      for (int h = random.nextInt(5); h > 0; h--) {
        headers.add(new RecordHeader(names.get(random.nextInt(names.size())), anyBytes(random)));
      }
      FailedRecord failedRecord =
          letterOf(new RecordBytes(anyBytes(random), anyBytes(random), headers), Samples.FAILURE);
      RecordBytes written = FailedRecordSerde.write(failedRecord, 2048);

      FailedRecord read = FailedRecordSerde.read(written);
      assertThat(read.record().bytes().key()).isEqualTo(failedRecord.record().bytes().key());
      assertThat(read.record().bytes().value()).isEqualTo(failedRecord.record().bytes().value());
      assertThat(read.record().bytes().headers()).isEqualTo(headers);
      assertThat(read.due()).isZero();
      assertThat(FailedRecordSerde.readRequest(written)).isNull();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1024, 2048, 8192})
  void ourHeadersKeepToTheCapAndCutNoCharacter(int cap) {
    RecordBytes bare = new RecordBytes(null, null, List.of());
    RecordBytes written =
        FailedRecordSerde.write(letterOf(bare, failureSaying("€😀".repeat(9_000))), cap);

    assertThat(written.size()).isBetween(cap - 50, cap);
    assertThat(FailedRecordSerde.read(written).failure().rootCause())
        .startsWith("€😀")
        .doesNotContain("\uFFFD", "?");
  }

  @Test
  void headersDoNotGrowFromHopToHop() {
    RecordBytes first = FailedRecordSerde.write(Samples.LETTER, 2048);
    RecordBytes last = first;
    for (int hop = 0; hop < 20; hop++) {
      last = FailedRecordSerde.write(FailedRecordSerde.read(last), 2048);
    }

    assertThat(last.headers()).isEqualTo(first.headers());
  }

  @Test
  void aDamagedRecordNamesWhatIsMissing() {
    List<Header> headers = new ArrayList<>(FailedRecordSerde.write(Samples.LETTER, 2048).headers());
    headers.removeIf(header -> header.key().equals(HeaderNames.OFFSET));

    assertThatThrownBy(() -> FailedRecordSerde.read(new RecordBytes(null, null, headers)))
        .isInstanceOf(FormatException.class)
        .hasMessageContaining("__connect.errors.offset is missing");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "orders", "orders@1", "-0@1", "orders-x@1", "orders-0@", "orders-0"})
  void aMalformedIdShowsTheRightForm(String id) {
    assertThatThrownBy(() -> RecordAddress.parse(id)).hasMessageContaining("orders-0@42");
  }

  @Test
  void anEntryAfterAHigherEpochIsVoidInItsOwnPartitionOnly() {
    TopicPartition other = new TopicPartition("other", 0);
    EpochFilter epochFilter = new EpochFilter();

    assertThat(
            Stream.of(
                    new JournalEntry.Fence(Samples.SOURCE, 5),
                    new JournalEntry.Fence(Samples.SOURCE, 9),
                    new JournalEntry.CaseEntry(Samples.SOURCE, 5, 1, null),
                    new JournalEntry.CaseEntry(other, 5, 1, null),
                    new JournalEntry.CaseEntry(Samples.SOURCE, 9, 1, null))
                .map(epochFilter::accept))
        .containsExactly(true, true, false, true, true);
  }
}
