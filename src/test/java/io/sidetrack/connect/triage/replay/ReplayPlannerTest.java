package io.sidetrack.connect.triage.replay;

import static io.sidetrack.connect.triage.replay.ReplayRecipient.PLAIN_TOPIC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.foreign.DeadLetterParser.ParsedDeadLetter;
import io.sidetrack.connect.letter.foreign.DlqHeaderFormat;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.journal.OpenCase.State;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.StoredRecord.CopyStatus;
import io.sidetrack.connect.triage.query.WrappedConnector;
import io.sidetrack.connect.triage.replay.ReplayDecision.LeftOut;
import io.sidetrack.connect.triage.replay.ReplayDecision.Reason;
import io.sidetrack.connect.triage.replay.ReplayDecision.Replay;
import io.sidetrack.connect.triage.replay.SourceScan.Finding;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplayPlannerTest {
  private static final RecordAddress ID = new RecordAddress("orders", 2, 5);
  private static final RecordAddress LOCATION = new RecordAddress("dlq", 0, 77);
  private static final RecordBytes ORIGINAL = new RecordBytes(null, new byte[] {1}, List.of());
  private static final RecordBytes CORRECTED = new RecordBytes(null, new byte[] {2}, List.of());
  private static final ReplayCorrection UNCHANGED = stored -> Optional.of(stored.record().bytes());

  private static final ReplayPlanner OPERATOR = ReplayPlanner.forOperator(PLAIN_TOPIC, false);
  private static final ReplayPlanner REPROCESSOR =
      ReplayPlanner.forReprocessor(PLAIN_TOPIC, false, 3);
  private static final CaseSummary DEAD = openCase(State.DEAD, false, null);
  private static final CaseSummary OVERTAKEN = openCase(State.DEAD, true, null);

  private static CaseSummary openCase(
      State state, boolean overtaken, OpenCase.@Nullable Note note) {
    OpenCase entry =
        new OpenCase(
            ID.offset(), state, 7, LOCATION, 1, 0, "0000000a", overtaken, false, false, note, null);
    return new CaseSummary(ID.topicPartition(), ID.offset(), entry);
  }

  private static StoredRecord stored(@Nullable CaseSummary openCase) {
    return stored(openCase, CopyStatus.CURRENT, 0);
  }

  private static StoredRecord stored(
      @Nullable CaseSummary openCase, CopyStatus status, int replays) {
    RawRecord record = new RawRecord(ID, 1, TimestampType.CREATE_TIME, ORIGINAL);
    FailedRecord failed = new FailedRecord(record, "sink", 0, 1, replays, 1, 0, null, null, false);
    return new StoredRecord(
        LOCATION,
        new ParsedDeadLetter(failed, DlqHeaderFormat.SIDETRACK, true, true),
        openCase,
        status);
  }

  private static ConnectorRecipient connector(String topic, int partitions) {
    ConnectorDescription description =
        new ConnectorDescription(
            "sink",
            "group",
            List.of(topic),
            null,
            1,
            List.of("retry-1"),
            "dlq",
            "events",
            "key",
            Map.of());
    return new ConnectorRecipient(new WrappedConnector("journal", description), any -> partitions);
  }

  private static ReplayCorrection throwing(RuntimeException error) {
    return stored -> {
      throw error;
    };
  }

  /** Null for a replay. */
  private static @Nullable Reason reasonOf(@Nullable ReplayDecision decision) {
    return decision instanceof LeftOut leftOut ? leftOut.reason() : null;
  }

  private static @Nullable Reason reasonOf(ReplayPlanner planner, StoredRecord stored) {
    return reasonOf(planner.plan(stored, null, UNCHANGED));
  }

  @Test
  void aDeadLetterIsReplayedWithItsOwnBytesOrTheirCorrection() {
    assertThat(OPERATOR.plan(stored(DEAD), null, UNCHANGED)).isEqualTo(new Replay(ORIGINAL, false));
    assertThat(REPROCESSOR.plan(stored(DEAD), null, any -> Optional.of(CORRECTED)))
        .isEqualTo(new Replay(CORRECTED, false));
  }

  @Test
  void aRecordThatMayBeOvertakenNeedsAllowStale() {
    ReplayPlanner allowing = ReplayPlanner.forOperator(PLAIN_TOPIC, true);

    assertThat(reasonOf(OPERATOR, stored(OVERTAKEN))).isEqualTo(Reason.STALE);
    assertThat(reasonOf(REPROCESSOR, stored(OVERTAKEN))).isEqualTo(Reason.STALE);
    assertThat(reasonOf(OPERATOR, stored(null))).isEqualTo(Reason.POSSIBLY_STALE);
    assertThat(allowing.plan(stored(OVERTAKEN), null, UNCHANGED))
        .isEqualTo(new Replay(ORIGINAL, true));
    assertThat(allowing.plan(stored(null), null, UNCHANGED)).isEqualTo(new Replay(ORIGINAL, true));
  }

  @Test
  void onlyTheCurrentCopyIsReplayed() {
    assertThat(reasonOf(OPERATOR, stored(DEAD, CopyStatus.GONE, 0))).isEqualTo(Reason.BYTES_GONE);
    assertThat(reasonOf(OPERATOR, stored(null, CopyStatus.OUTDATED, 0)))
        .isEqualTo(Reason.OUTDATED_COPY);
  }

  @Test
  void aPendingRequestIsReportedBeforeStaleness() {
    OpenCase.Note note =
        new OpenCase.Note(OperatorRequest.Action.DISCARD, LOCATION, false, false, null);

    assertThat(reasonOf(OPERATOR, stored(openCase(State.DEAD, true, note))))
        .isEqualTo(Reason.REQUEST_PENDING);
  }

  @ParameterizedTest
  @CsvSource(
      useHeadersInDisplayName = true,
      nullValues = "replay",
      textBlock =
          """
      finding,           allowStale, operator,               reprocessor
      NO_LATER_RECORD,   false,      replay,                 replay
      NO_LATER_RECORD,   true,       replay,                 replay
      LATER_RECORD,      false,      LATER_RECORD_IN_SOURCE, LATER_RECORD_IN_SOURCE
      LATER_RECORD,      true,       LATER_RECORD_IN_SOURCE, LATER_RECORD_IN_SOURCE
      SOURCE_INCOMPLETE, false,      SOURCE_INCOMPLETE,      SOURCE_INCOMPLETE
      SOURCE_INCOMPLETE, true,       replay,                 SOURCE_INCOMPLETE
      TOPIC_UNKNOWN,     false,      TOPIC_UNKNOWN,          TOPIC_UNKNOWN
      TOPIC_UNKNOWN,     true,       replay,                 TOPIC_UNKNOWN
      """)
  void aSourceScanDecidesAboutARecordWithNoCase(
      Finding finding,
      boolean allowStale,
      @Nullable Reason operator,
      @Nullable Reason reprocessor) {
    assertThat(
            List.of(
                ReplayPlanner.forOperator(PLAIN_TOPIC, allowStale),
                ReplayPlanner.forReprocessor(PLAIN_TOPIC, allowStale, 3)))
        .map(planner -> reasonOf(planner.plan(stored(null), any -> finding, UNCHANGED)))
        .containsExactly(operator, reprocessor);
  }

  @Test
  void aRecordThatTheScanClearsIsSentAsStaleBecauseTheTaskCannotCheckIt() {
    assertThat(OPERATOR.plan(stored(null), any -> Finding.NO_LATER_RECORD, UNCHANGED))
        .isEqualTo(new Replay(ORIGINAL, true));
  }

  @Test
  void aSourceScanHasNoSayAboutAnOpenCase() {
    assertThat(reasonOf(OPERATOR.plan(stored(DEAD), any -> Finding.LATER_RECORD, UNCHANGED)))
        .isNull();
    assertThat(
            reasonOf(OPERATOR.plan(stored(OVERTAKEN), any -> Finding.NO_LATER_RECORD, UNCHANGED)))
        .isEqualTo(Reason.STALE);
  }

  @Test
  void aConnectorTakesOnlyRecordsOfPartitionsThatItReads() {
    assertThat(List.of(connector("orders", 3), connector("orders", 2), connector("payments", 3)))
        .map(target -> reasonOf(ReplayPlanner.forOperator(target, false), stored(DEAD)))
        .containsExactly(null, Reason.NO_SOURCE_PARTITION, Reason.TOPIC_NOT_SUBSCRIBED);
  }

  @Test
  void eachModeHasItsOwnOrderOfReasons() {
    ReplayPlanner operator = ReplayPlanner.forOperator(connector("payments", 3), false);
    ReplayPlanner reprocessor = ReplayPlanner.forReprocessor(connector("payments", 3), false, 3);
    SourceScan scan = any -> Finding.LATER_RECORD;

    assertThat(reasonOf(operator, stored(OVERTAKEN))).isEqualTo(Reason.TOPIC_NOT_SUBSCRIBED);
    assertThat(reasonOf(reprocessor, stored(OVERTAKEN))).isEqualTo(Reason.STALE);
    assertThat(reasonOf(operator.plan(stored(null), scan, UNCHANGED)))
        .isEqualTo(Reason.LATER_RECORD_IN_SOURCE);
    assertThat(reasonOf(reprocessor.plan(stored(null), scan, UNCHANGED)))
        .isEqualTo(Reason.TOPIC_NOT_SUBSCRIBED);
  }

  @Test
  void onlyTheReprocessorLimitsReplays() {
    assertThat(reasonOf(REPROCESSOR, stored(DEAD, CopyStatus.CURRENT, 2))).isNull();
    assertThat(reasonOf(REPROCESSOR, stored(DEAD, CopyStatus.CURRENT, 3)))
        .isEqualTo(Reason.REPLAY_LIMIT_REACHED);
    assertThat(reasonOf(OPERATOR, stored(DEAD, CopyStatus.CURRENT, 3))).isNull();
  }

  @Test
  void aCorrectionThatDoesNotFitLeavesTheRecordOutAndAnOutageIsThrown() {
    DataException misfit = new DataException("no field amount");
    RetriableException outage = new RetriableException("the registry is down");

    for (ReplayPlanner planner : List.of(OPERATOR, REPROCESSOR)) {
      assertThat(planner.plan(stored(DEAD), null, throwing(misfit)))
          .isEqualTo(new LeftOut(Reason.CORRECTION_FAILED, "no field amount", misfit));
      assertThatThrownBy(() -> planner.plan(stored(DEAD), null, throwing(outage))).isSameAs(outage);
    }
  }

  @Test
  void onlyTheReprocessorSurvivesAnUnexpectedException() {
    IllegalStateException bug = new IllegalStateException();

    assertThat(reasonOf(REPROCESSOR.plan(stored(DEAD), null, throwing(bug))))
        .isEqualTo(Reason.CORRECTION_FAILED);
    assertThatThrownBy(() -> OPERATOR.plan(stored(DEAD), null, throwing(bug))).isSameAs(bug);
  }

  @Test
  void aCorrectionMayDropTheRecord() {
    assertThat(reasonOf(REPROCESSOR.plan(stored(DEAD), null, any -> Optional.empty())))
        .isEqualTo(Reason.DROPPED_BY_CORRECTION);
  }

  @Test
  void aRecordThatIsLeftOutIsNotCorrected() {
    assertThat(
            reasonOf(OPERATOR.plan(stored(OVERTAKEN), null, throwing(new IllegalStateException()))))
        .isEqualTo(Reason.STALE);
  }

  @Test
  void thePrecheckNeedsOnlyTheCase() {
    CaseSummary retrying = openCase(State.RETRYING, false, null);

    assertThat(reasonOf(ReplayPlanner.checkFromJournalOnly(retrying, true, true)))
        .isEqualTo(Reason.NOT_DEAD);
    assertThat(ReplayPlanner.checkFromJournalOnly(retrying, false, false)).isNull();
    assertThat(reasonOf(ReplayPlanner.checkFromJournalOnly(OVERTAKEN, true, false)))
        .isEqualTo(Reason.STALE);
    assertThat(ReplayPlanner.checkFromJournalOnly(OVERTAKEN, true, true)).isNull();
  }
}
