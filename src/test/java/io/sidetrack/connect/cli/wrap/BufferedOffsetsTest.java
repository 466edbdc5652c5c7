package io.sidetrack.connect.cli.wrap;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.JournalEntry.BufferedProgress;
import io.sidetrack.connect.letter.journal.JournalEntry.Progress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.query.CaseSummary;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The sink has committed up to 100, records 100 to 102 are set aside, and it has read to 150. */
class BufferedOffsetsTest {
  private static final TopicPartition SOURCE = new TopicPartition("t", 0);
  private static final TopicPartition REPLAY = new TopicPartition("s-replay", 0);
  private static final RecordAddress SOMEWHERE = new RecordAddress("s-dlq", 0, 0);
  private static final Progress CHECKPOINT =
      new Progress(
          "id",
          103,
          0,
          false,
          0,
          null,
          null,
          0L,
          1,
          false,
          new BufferedProgress(100, 150, null, false));

  private final Map<TopicPartition, Long> committed =
      new HashMap<>(Map.of(SOURCE, 100L, REPLAY, 0L));
  private final List<CaseSummary> cases = new ArrayList<>();

  private void open(long offset, OpenCase.State state, OpenCase.Note note, RecordAddress copy) {
    OpenCase entry =
        new OpenCase(
            offset, state, 1, SOMEWHERE, 0, 0, null, false, false, false, note, null, null, null,
            copy);
    cases.add(new CaseSummary(SOURCE, offset, entry));
  }

  private void dead(long... offsets) {
    for (long offset : offsets) {
      open(offset, DEAD, null, null);
    }
  }

  private BufferedOffsets offsets() {
    return new BufferedOffsets(REPLAY.topic(), committed, Map.of(SOURCE, CHECKPOINT), cases);
  }

  @ParameterizedTest
  @CsvSource({"100, 103", "102, 103", "103, 103", "140, 140", "99, 99"})
  void movesUpOnlyFromAmongTheRecordsThatAreSetAside(long groupOffset, String start) {
    committed.put(SOURCE, groupOffset);

    assertThat(
            new ObjectMapper()
                .valueToTree(offsets().requestBody())
                .findValuesAsText("kafka_offset"))
        .containsExactly(start);
  }

  @Test
  void deadLettersBelowTheStartAreNoObstacle() {
    dead(20, 102);

    assertThat(offsets().changes()).isEqualTo(Map.of(SOURCE, 103L));
    assertThat(offsets().obstacle()).isEmpty();
    assertThat(offsets().notes())
        .satisfiesExactly(
            note -> assertThat(note).contains("Moves the offsets up", "t-0@103"),
            note -> assertThat(note).contains("stay in the DLQ", "t-0@20, t-0@102"));
  }

  @Test
  void neverGoesBackToARecordThatWaitsForARetryOrAReplay() {
    open(20, RETRYING, null, null);
    open(
        30,
        DEAD,
        new OpenCase.Note(OperatorRequest.Action.REPLAY, SOMEWHERE, false, false, null),
        null);

    assertThat(offsets().changes()).isEqualTo(Map.of(SOURCE, 103L));
    assertThat(offsets().obstacle().orElseThrow()).contains("would never get: t-0@20, t-0@30");
  }

  @Test
  void aCaseAmongUncommittedRecordsIsAnObstacleUntilTheSinkCommits() {
    dead(103, 120);
    assertThat(offsets().obstacle().orElseThrow()).contains("t-0@103, t-0@120", "next commit");

    committed.put(SOURCE, 150L);
    assertThat(offsets().obstacle()).isEmpty();
    assertThat(offsets().changes()).isEmpty();
  }

  @Test
  void aRecordInTheReplayTopicIsNotLeftInDoubtSilently() {
    open(101, RETRYING, null, new RecordAddress(REPLAY, 0));

    assertThat(offsets().obstacle().orElseThrow()).contains("not known yet", "t-0@101");
    assertThat(offsets().notes()).anyMatch(note -> note.matches("Warning.*not known yet.*"));
  }

  @Test
  void aRollbackGoesBackOverTheRecordsThatTheSinkNeverGot() {
    committed.put(SOURCE, 103L);
    dead(5, 60, 100, 101, 102, 120);

    BufferedOffsets.Rollback rollback = offsets().rollBackTo(Map.of(SOURCE, 50L));

    assertThat(rollback.changes()).isEqualTo(Map.of(SOURCE, 100L));
    assertThat(rollback.leftBehind()).containsExactly(new RecordAddress(SOURCE, 60));
    assertThat(rollback.readsCasesAgain()).isTrue();
    assertThat(offsets().rollBackTo(Map.of(SOURCE, 101L)).changes()).containsEntry(SOURCE, 101L);
  }

  @Test
  void aRollbackPassesAGapAmongTheCasesOnlyIfNothingWasReplayed() {
    dead(100, 102);
    assertThat(offsets().rollBackTo(Map.of(SOURCE, 50L)).changes()).isEmpty();

    committed.put(REPLAY, 1L);
    BufferedOffsets.Rollback rollback = offsets().rollBackTo(Map.of(SOURCE, 50L));
    assertThat(rollback.changes()).isEqualTo(Map.of(SOURCE, 102L));
    assertThat(rollback.leftBehind()).containsExactly(new RecordAddress(SOURCE, 100));
  }

  @Test
  void aRollbackDoesNotRepeatARecordThatIsInTheReplayTopic() {
    dead(100, 102);
    open(101, RETRYING, null, new RecordAddress(REPLAY, 0));

    assertThat(offsets().rollBackTo(Map.of(SOURCE, 50L)).changes()).containsEntry(SOURCE, 102L);
  }
}
