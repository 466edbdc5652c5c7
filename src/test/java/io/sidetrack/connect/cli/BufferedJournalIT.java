package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.journal.ReplayAttempt;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.OperatorRequest.Action;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.RequestStatus;
import io.sidetrack.connect.triage.query.RequestStatuses;
import io.sidetrack.connect.triage.query.WrappedConnector;
import io.sidetrack.connect.triage.request.RequestResult;
import io.sidetrack.connect.triage.request.RequestSession;
import io.sidetrack.connect.triage.request.SkipTargets;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the tools make of the topics that a connector in buffered mode has left. */
@OnRig
class BufferedJournalIT {
  private static final Instant LAST_WEEK = Instant.now().minus(Duration.ofDays(7));

  private Sandbox box;
  private Cli cli;
  private StoppedConnectorFixture sink;
  private TopicPartition source;
  private TopicPartition replay;

  /**
   * Of ten source records, the first four are dead letters. Record 0 is being replayed, and the
   * replay topic holds its copy at offset 2 of four.
   */
  @BeforeEach
  void createCases(Sandbox sandbox) {
    box = sandbox;
    cli = Cli.of(box);
    sink = StoppedConnectorFixture.buffered(box.kafka(), box.name("sink"));
    source = sink.id(0).topicPartition();
    replay = new TopicPartition(sink.name() + "-replay", 0);
    sink.badOrders(4, LAST_WEEK);
    RecordBytes letter = RecordBytes.of(box.kafka().read(sink.dlq()).get(0));
    sink.write(firstRequest().topic(), Instant.now(), List.of(letter));
    sink.write(sink.source(), LAST_WEEK, Collections.nCopies(10, letter));
    sink.write(replay.topic(), LAST_WEEK, Collections.nCopies(4, letter));
    OpenCase.Note request =
        new OpenCase.Note(
            Action.REPLAY, firstRequest(), false, false, Requester.typed("on-call", ""));
    OpenCase.BeforeReplay before =
        new OpenCase.BeforeReplay(
            OpenCase.State.DEAD, new RecordAddress(sink.dlq(), 0, 0), 0, false);
    retrying(0, null, new OpenCase.UntriedReplay(request, before), new RecordAddress(replay, 2));
    sink.journal(new JournalEntry.PermitEntry(replay, 2, new JournalEntry.Permit(sink.id(0), 0)));
    sink.journal(
        new JournalEntry.AttemptEntry(
            replay, 0, 2, new ReplayAttempt(sink.id(0), ReplayAttempt.State.ADMITTED, null)));
    checkpoint(replay, 2, 2, 4);
  }

  @Test
  void aCopyInTheReplayTopicIsNoRecordOfItsOwnAndCannotBeCalledBack() {
    checkpoint(source, 0, 4, 10);
    commit(Map.of(source, 0L, replay, 2L));

    JsonNode status = cli.run("status", sink.name(), "--json").ok().json();
    assertThat(status.path("mode").asText()).isEqualTo("buffered");
    assertThat(status.path("open").asInt()).isEqualTo(4);
    assertThat(status.path("unreadableJournalRecords").asInt()).isZero();
    assertThat(status.path("lag").asInt())
        .as("what the next owners will read, without the trailing dead letters")
        .isEqualTo(6 + 2);
    assertThat(cli.run("withdraw", sink.name(), sink.id(0), "-y").expect(ExitCode.ATTENTION).out())
        .contains("too late to withdraw");
    assertThat(
            cli.run("discard", sink.name(), sink.id(0), "--replace", "-y")
                .expect(ExitCode.ATTENTION)
                .out())
        .contains("too late to withdraw or replace");
    assertThat(cli.run("replay", sink.name(), sink.id(1), "-y").expect(ExitCode.PENDING).out())
        .contains("safe in Kafka", "two of the sink's commits", "--wait 13m");
  }

  @Test
  void eachRequestAndRetrySaysWhichCommitItWaitsFor() {
    retrying(1, null, null, new RecordAddress(replay, 3));
    retrying(3, null, null, null);
    OpenCase.Note discard = new OpenCase.Note(Action.DISCARD, firstRequest(), false, false, null);
    retrying(2, discard, null, null);
    checkpoint(source, 2, 2, 10);
    DlqAdmin admin = openAdmin();
    List<CaseSummary> cases = admin.journal().cases();
    RequestStatuses running = new RequestStatuses(admin.journal(), () -> true);

    assertThat(running.of(cases.get(0)).waitsFor()).isEqualTo(RequestStatus.Wait.REPLAY_TOPIC);
    assertThat(running.retryWaitOf(cases.get(1))).contains("from the replay topic");
    assertThat(running.of(cases.get(2)).waitsFor()).isEqualTo(RequestStatus.Wait.COMMIT);
    assertThat(running.retryWaitOf(cases.get(3))).contains("commit the records before it");
    assertThat(admin.journal().firstRetryDueAt(source)).as("no retry is overdue").isZero();
    assertThat(admin.journal().countUncommitted(source)).isEqualTo(6);
    assertThat(admin.journal().countUncommitted(replay)).isEqualTo(2);
    assertThat(cli.run("show", sink.name(), sink.id(3)).ok().out())
        .contains("Waits for the sink to commit the records before it");
    assertThat(cli.run("discard", sink.name(), sink.id(1), "--dry-run").err())
        .contains("carried out only if that try fails");
  }

  @Test
  void purgeStopsAtTheCommittedOffsetOrAtACasesCopyAndForgetDeletesTheRest() {
    checkpoint(source, 10, 10, 10);
    commit(Map.of(replay, 1L));
    assertThat(cli.run("purge", sink.name(), "-y").ok().out()).contains("commit has not passed");
    assertThat(offsetsInReplayTopic()).containsExactly(1L, 2L, 3L);

    commit(Map.of(replay, 4L));
    assertThat(cli.run("purge", sink.name(), "-y").ok().out()).contains("pinned by " + sink.id(0));
    assertThat(offsetsInReplayTopic()).containsExactly(2L, 3L);

    cli.run("forget", sink.name(), "--no-export", "-y").ok();
    assertThat(box.kafka().exists(replay.topic())).isFalse();
  }

  @Test
  void theSkipOfACauseReachesAHeldReplayPartitionAndReportsTheRecordsOwnId() {
    Failure failure = Failure.of("io-error", "The warehouse cannot be written");
    String cause = failure.fingerprint();
    checkpoint(source, 10, 10, 10);
    sink.journal(
        new JournalEntry.HoldEntry(
            replay, new Hold(1, 0, "io-error", "No space", "", null, cause, null)));
    DlqAdmin admin = openAdmin();
    assertThat(new RequestStatuses(admin.journal(), () -> true).of(admin.journal().cases().get(0)))
        .extracting(RequestStatus::waitsFor)
        .isEqualTo(RequestStatus.Wait.HOLD);
    SkipTargets.Cause held = admin.skipTargets().findFailuresWithCause(cause);
    assertThat(held.partitions()).containsExactly(replay);

    try (RequestSession session = admin.openRequestSession(Requester.typed("on-call", ""), 0)) {
      session.skip(held);
      session.flush();
      Event deadLetter =
          Event.builder(Event.Type.DEAD_LETTER, System.currentTimeMillis(), sink.name(), 0)
              .about(sink.id(0))
              .cause(failure)
              .build();
      sink.write(sink.name() + "-events", Instant.now(), List.of(deadLetter.toRecordBytes()));

      Wait.patiently()
          .untilAsserted(
              () -> {
                session.pollAnswers();
                assertThat(session.results().list())
                    .containsExactly(new RequestResult(sink.id(0), RequestResult.Kind.SKIPPED, ""));
              });
    }
  }

  private DlqAdmin openAdmin() {
    ClusterClient cluster = box.own(ClusterClient.connect(box.broker().clientSettings(), "test"));
    return box.own(DlqAdmin.open(cluster, WrappedConnector.find(cluster, sink.name()), Map.of()));
  }

  private List<Long> offsetsInReplayTopic() {
    return box.kafka().read(replay.topic()).stream().map(ConsumerRecord::offset).toList();
  }

  private RecordAddress firstRequest() {
    return new RecordAddress(sink.name() + "-retry-1", 0, 0);
  }

  private void retrying(
      long offset, OpenCase.Note note, OpenCase.UntriedReplay untried, RecordAddress copy) {
    long time = LAST_WEEK.toEpochMilli();
    sink.journal(
        new JournalEntry.CaseEntry(
            source,
            0,
            offset,
            new OpenCase(
                offset,
                OpenCase.State.RETRYING,
                OpenCase.NO_KEY,
                new RecordAddress(sink.dlq(), 0, offset),
                time,
                time,
                null,
                false,
                false,
                false,
                note,
                null,
                untried,
                null,
                copy)));
  }

  private void checkpoint(TopicPartition partition, long groupOffset, long offset, long readBelow) {
    sink.journal(
        new JournalEntry.Checkpoint(
            partition,
            0,
            new JournalEntry.Progress(
                "topic-id",
                offset,
                1,
                false,
                0,
                null,
                null,
                0L,
                1,
                false,
                new JournalEntry.BufferedProgress(groupOffset, readBelow, 330_000L, false))));
  }

  private void commit(Map<TopicPartition, Long> offsets) {
    box.own(ClusterClient.connect(box.broker().clientSettings(), "test"))
        .commitUnlessGroupHasMembers("connect-" + sink.name(), offsets);
  }
}
