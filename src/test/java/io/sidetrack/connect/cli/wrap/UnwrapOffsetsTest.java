package io.sidetrack.connect.cli.wrap;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static io.sidetrack.connect.letter.journal.OpenCase.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.triage.query.CaseSummary;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class UnwrapOffsetsTest {
  private static final TopicPartition FIRST = new TopicPartition("t", 0);
  private static final TopicPartition SECOND = new TopicPartition("t", 1);

  private static CaseSummary open(long slot, long offset, OpenCase.State state) {
    RecordAddress at = new RecordAddress("shelf", 0, 0);
    return new CaseSummary(
        FIRST,
        slot,
        new OpenCase(offset, state, 1, at, 0, 0, null, false, false, false, null, null));
  }

  private static CaseSummary open(long offset, OpenCase.State state) {
    return open(offset, offset, state);
  }

  /** The first partition starts at 10 and is committed at 100. */
  private static UnwrapOffsets rewind(CaseSummary... cases) {
    return new UnwrapOffsets(Map.of(FIRST, 100L, SECOND, 50L), List.of(cases), Map.of(FIRST, 10L));
  }

  private static List<String> offsets(UnwrapOffsets rewind) {
    return new ObjectMapper().valueToTree(rewind.requestBody()).findValuesAsText("kafka_offset");
  }

  @Test
  void goesBackToTheFirstLiveCaseAndNamesTheDeadOnEitherSide() {
    UnwrapOffsets rewind =
        rewind(open(20, DEAD), open(30, WAITING), open(40, RETRYING), open(50, DEAD));
    assertThat(offsets(rewind)).containsExactly("30", "50");
    assertThat(rewind.coversAllRetryingAndWaiting()).isTrue();
    assertThat(rewind.notes())
        .satisfiesExactly(
            note -> assertThat(note).contains("t-0@30, t-0@40", "70 offsets"),
            note -> assertThat(note).contains("will meet", "t-0@50"),
            note -> assertThat(note).contains("stay in the DLQ", "t-0@20"));
  }

  @Test
  void neverSkipsAheadToACaseThatIsNotYetCommitted() {
    assertThat(offsets(rewind(open(120, RETRYING)))).containsExactly("100", "50");
  }

  @Test
  void ownsUpToRecordsThatTheSourceCannotGiveAgain() {
    UnwrapOffsets rewind =
        rewind(
            open(9, RETRYING),
            open(60, WAITING),
            open(JournalEntry.CaseEntry.REPLAY_SLOT_BASE, 15, RETRYING));
    assertThat(offsets(rewind)).containsExactly("60", "50");
    assertThat(rewind.coversAllRetryingAndWaiting()).isFalse();
    assertThat(rewind.notes()).last().asString().contains("no rewind reaches", "t-0@9, t-0@15");
  }
}
