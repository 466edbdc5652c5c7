package io.sidetrack.connect.delegate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.classifier.Errors;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

/** What counts as confirmed, for each way in which a sink can fail. */
class PutAttemptTest extends WithSink {
  private static final SQLException BAD = new SQLException("Refused", "23514");

  @Test
  void aBatchIsConfirmedByPutPreCommitAndAnEmptyPut() {
    script.onPreCommit =
        offsets -> {
          assertThat(offsets).containsOnlyKeys(FIRST, SECOND);
          assertThat(offsets.get(FIRST).offset()).isEqualTo(2);
          return offsets;
        };

    assertThat(deliver("a", "b")).isEqualTo(BatchResult.CONFIRMED);
    assertThat(script.calls)
        .startsWith("1 start", "1 open [0, 1]", "1 put [a, b]", "1 preCommit", "1 put []");
  }

  @Test
  void anErrorThatOnlyTheNextPutThrowsFailsThisBatch() {
    script.onPut =
        (task, records) -> {
          if (records.isEmpty()) {
            throw new ConnectException(
                new BatchUpdateException("Batch entry 1 INSERT", "23514", new int[0]));
          }
        };

    BatchResult.Failed failed = (BatchResult.Failed) deliver("a", "b");

    assertThat(failed.classifiedError().verdict()).isEqualTo(Verdict.DEAD_LETTER);
    assertThat(failed.hint()).isEqualTo(1);
  }

  @Test
  void aShortAnswerIsAskedAgainWithoutASecondPut() {
    deliver("a");
    script.onPreCommit = offsets -> Map.of(FIRST, new OffsetAndMetadata(2));
    assertThat(subtask().deliver(window("b", "c"))).isEqualTo(BatchResult.UNCONFIRMED);
    script.onPreCommit = offsets -> null;
    assertThat(subtask().putOrPollConfirmation()).isEqualTo(BatchResult.UNCONFIRMED);
    int calls = script.calls.size();
    sink().putEmptyIfIdle();
    assertThat(script.calls).hasSize(calls);

    script.onPreCommit = offsets -> Map.of(FIRST, new OffsetAndMetadata(3));
    assertThat(subtask().putOrPollConfirmation()).isEqualTo(BatchResult.CONFIRMED);
    assertThat(script.calls).containsOnlyOnce("1 put [b, c]");
  }

  @Test
  void reportedRecordsAreNamedAndNeedNoConfirmation() {
    script.onPreCommit = offsets -> Map.of(FIRST, new OffsetAndMetadata(1));
    script.onPut =
        (task, records) -> {
          if (!records.isEmpty()) {
            SinkRecord copy = records.get(1).newRecord("t", 7, null, null, null, null, null);
            task.context().errantRecordReporter().report(copy, BAD);
            task.context()
                .errantRecordReporter()
                .report(records.get(2), new Errors.WriteSkippedException());
          }
        };

    BatchResult.Reported reported = (BatchResult.Reported) deliver("a", "b", "c");

    assertThat(reported.failures()).containsOnlyKeys(1);
    assertThat(reported.failures().get(1).failure().code()).isEqualTo("23514");
    assertThat(reported.skipped()).containsExactly(2);
    assertThat(sink().restarts()).isZero();
  }

  @Test
  void aReportThatNamesNoKnownRecordFailsTheBatch() {
    SinkRecord stranger = new SinkRecord("table", 0, null, null, null, null, 0);
    script.onPut =
        (task, records) ->
            records.forEach(r -> task.context().errantRecordReporter().report(stranger, BAD));

    assertThat(deliver("a", "b")).isInstanceOf(BatchResult.Failed.class);
  }

  @Test
  void aLateReportFailsNoRecordOfTheNextBatch() {
    List<SinkRecord> earlier = window("a");
    settle(subtask().deliver(earlier));
    script.onPut =
        (task, records) -> task.context().errantRecordReporter().report(earlier.get(0), BAD);

    assertThat(deliver("b")).isEqualTo(BatchResult.CONFIRMED);
    assertThat(sink().takeLateReports())
        .extracting(late -> late.origin().offset())
        .containsOnly(0L);
  }

  @Test
  void aRewindIntoTheBatchFailsIt() {
    script.onPut = (task, records) -> task.context().offset(FIRST, 1);

    assertThat(deliver("a")).isEqualTo(BatchResult.CONFIRMED);
    assertThat(((BatchResult.Failed) deliver("b")).classifiedError().verdict())
        .isEqualTo(Verdict.RETRY);
  }

  @Test
  void aRewindKeepsTheSummaryThatItsFingerprintIsMadeFrom() {
    script.onPut = (task, records) -> task.context().offset(FIRST, 0);

    assertThat(((BatchResult.Failed) deliver("a")).classifiedError().failure().summary())
        .isEqualTo("Unknown error: RewindException in Attempt.run:70");
  }

  @Test
  void aReportWithNoErrorKeepsTheSummaryThatItsFingerprintIsMadeFrom() {
    script.onPut =
        (task, records) ->
            records.forEach(record -> task.context().errantRecordReporter().report(record, null));

    assertThat(((BatchResult.Reported) deliver("a")).failures().get(0).failure().summary())
        .isEqualTo(
            "Unknown error: ConnectException in DelegateContext.lambda$errantRecordReporter$2:129");
  }

  @Test
  void aPartitionIsReopenedBeforeAnOlderOffset() {
    List<SinkRecord> older = window("old");
    deliver("a");
    script.calls.clear();
    deliver("b");
    assertThat(script.calls).noneMatch(call -> call.contains("close"));

    subtask().deliver(older);

    assertThat(script.calls).containsSequence("1 close [0]", "1 open [0]", "1 put [old]");
  }

  @Test
  void theSinksPausesAndTimeoutArePassedOn() {
    List<Object> assignment = new ArrayList<>();
    script.onPut =
        (task, records) -> {
          assignment.addAll(task.context().assignment());
          task.context().pause(SECOND);
          task.context().timeout(40);
        };
    deliver("a");

    assertThat(assignment).containsOnly(FIRST, SECOND);
    assertThat(sink().pausedPartitions()).containsExactly(SECOND);
    assertThat(sink().takeRequestedTimeoutMs()).isEqualTo(40);
    assertThat(sink().takeRequestedTimeoutMs()).isEqualTo(Long.MAX_VALUE);

    script.onPut = (task, records) -> task.context().resume(SECOND);
    sink().putEmptyIfIdle();
    assertThat(sink().pausedPartitions()).isEmpty();
  }

  @Test
  void runningOutOfMemoryIsNotTheRecordsFault() {
    script.onPut =
        (task, records) -> {
          throw new OutOfMemoryError();
        };

    assertThatThrownBy(() -> deliver("a")).isInstanceOf(OutOfMemoryError.class);
  }
}
