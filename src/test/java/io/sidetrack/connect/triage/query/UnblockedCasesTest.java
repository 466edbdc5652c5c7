package io.sidetrack.connect.triage.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnblockedCasesTest {
  /** Each case is written as its state's initial and its key, with a star if it is selected. */
  @ParameterizedTest
  @CsvSource({
    "STRICT, D1* W1 D2 W2 W1, 1 4",
    "STRICT, D1* W1* W1, 2",
    "STRICT, D1 W1* W1, ''",
    "STRICT, D1* W1 D1 W1, 1",
    "STRICT, D1* D1* W1, 2",
    "STRICT, D1* R1 W1, 1",
    "KEY, D1* R1 W1, ''",
    "KEY, D1 R1* W1, 2",
    "NONE, R1* R1, ''"
  })
  void findsWhatWaitsOnlyForTheSelection(Ordering ordering, String cases, String offsets) {
    List<CaseSummary> open = new ArrayList<>();
    List<CaseSummary> selected = new ArrayList<>();
    for (String text : cases.split(" ")) {
      CaseSummary c = openCase(0, open.size(), text.charAt(0), text.charAt(1), false);
      open.add(c);
      if (text.endsWith("*")) {
        selected.add(c);
      }
    }

    assertThat(
            UnblockedCases.without(selected, open, ordering).examples().stream()
                .map(id -> Long.toString(id.offset()))
                .collect(Collectors.joining(" ")))
        .isEqualTo(offsets);
  }

  @Test
  void keepsPartitionsApartAndIgnoresNullKeys() {
    List<CaseSummary> selected =
        List.of(openCase(0, 0, 'D', 1, false), openCase(0, 1, 'R', OpenCase.NO_KEY, false));
    List<CaseSummary> open = new ArrayList<>(selected);
    open.add(openCase(1, 2, 'W', 1, false));
    open.add(openCase(0, 2, 'R', OpenCase.NO_KEY, false));

    assertThat(UnblockedCases.without(selected, open, Ordering.STRICT))
        .isEqualTo(UnblockedCases.NONE);
  }

  @Test
  void countsALargeSelectionAndItsTombstones() {
    int keys = 100_000;
    List<CaseSummary> open =
        IntStream.range(0, 2 * keys)
            .mapToObj(i -> openCase(0, i, i < keys ? 'D' : 'W', 1 + i % keys, i % 10 == 0))
            .toList();

    UnblockedCases unblocked = UnblockedCases.without(open.subList(0, keys), open, Ordering.STRICT);

    assertThat(unblocked.total()).isEqualTo(keys);
    assertThat(unblocked.tombstones()).isEqualTo(keys / 10);
    assertThat(unblocked.examples()).hasSize(5);
  }

  private static CaseSummary openCase(
      int partition, long offset, char initial, long key, boolean tombstone) {
    OpenCase.State state =
        switch (initial) {
          case 'D' -> OpenCase.State.DEAD;
          case 'R' -> OpenCase.State.RETRYING;
          default -> OpenCase.State.WAITING;
        };
    RecordAddress at = new RecordAddress("dlq", 0, offset);
    return new CaseSummary(
        new TopicPartition("orders", partition),
        offset,
        new OpenCase(offset, state, key, at, 0, 0, null, false, false, tombstone, null, null));
  }
}
