package io.sidetrack.connect.cli.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.JournalEntry.BufferedProgress;
import io.sidetrack.connect.letter.journal.JournalEntry.Progress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.triage.query.CaseSummary;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** The connector was wrapped at offset 10, and its sink has committed nothing since. */
class StartProgressTest {
  private static final TopicPartition SOURCE = new TopicPartition("t", 0);

  private static StartProgress progress(long readBelow, LongStream cases) {
    Progress checkpoint =
        new Progress(
            "id",
            10,
            0,
            false,
            0,
            null,
            null,
            0L,
            1,
            false,
            new BufferedProgress(10, readBelow, null, false));
    return StartProgress.since(
        Map.of(SOURCE, 10L),
        Map.of(SOURCE, checkpoint),
        cases.mapToObj(StartProgressTest::dead).toList());
  }

  private static CaseSummary dead(long offset) {
    RecordAddress at = new RecordAddress("dlq", 0, offset);
    return new CaseSummary(
        SOURCE,
        offset,
        new OpenCase(
            offset, OpenCase.State.DEAD, 1, at, 0, 0, null, false, false, false, null, null));
  }

  @Test
  void manyDeadLettersAmongBufferedRecordsAreNoSignOfAWrongConfig() {
    StartProgress progress = progress(1010, LongStream.range(1, 201).map(n -> 5 * n + 6));

    assertThat(progress).isEqualTo(new StartProgress(1000, 200, 200));
    assertThat(progress.hasGivenSinkRecords()).isTrue();
  }

  @Test
  void aSinkThatGetsNothingShowsOnceTheCheckpointHasCaughtUp() {
    assertThat(progress(10, LongStream.range(0, 210))).isEqualTo(new StartProgress(0, 200, 0));

    StartProgress later = progress(160, LongStream.range(0, 210));
    assertThat(later.casesBelowCheckpoints()).isEqualTo(150);
    assertThat(later.hasGivenSinkRecords()).isFalse();
  }
}
