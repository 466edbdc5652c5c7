package io.sidetrack.connect.triage.health;

import static io.sidetrack.connect.triage.health.DeliveryState.BEHIND;
import static io.sidetrack.connect.triage.health.DeliveryState.FLOWING;
import static io.sidetrack.connect.triage.health.DeliveryState.IDLE;
import static io.sidetrack.connect.triage.health.DeliveryState.STALLED;
import static io.sidetrack.connect.triage.health.DeliveryState.STARTING;
import static io.sidetrack.connect.triage.health.DeliveryState.UNWRAPPED;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.config.WrapperClass;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.triage.health.ConnectorHealth.Wrapping;
import io.sidetrack.connect.triage.query.PartitionActivity;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The health of a connector in buffered mode, whose sink commits by itself every five minutes.
 * Times are given in seconds before now.
 */
class BufferedHealthTest {
  private static final long NOW = 1_800_000_000_000L;
  private static final TopicPartition ORDERS = new TopicPartition("orders", 0);
  private static final WrappedConnector LAKE =
      new WrappedConnector(
          "lake-journal",
          new ConnectorDescription(
              "lake",
              "connect-lake",
              List.of(),
              "orders|lake-replay",
              1,
              List.of("lake-retry-1"),
              "lake-dlq-${topic}",
              "lake-events",
              "none",
              Map.of(),
              null,
              "lake-replay"));

  private PartitionActivity activity = PartitionActivity.NONE;
  private long groupOffset = 100;
  private long end = 100;
  private Long commitsWithinMs = 300_000L;
  private boolean awaitsCommit;
  private JournalEntry.Handover handover;
  private boolean groupReadsReplayTopic = true;

  @BeforeEach
  void claimAnHourAgo() {
    activity = activity.after(new JournalEntry.Claim(ORDERS), ago(3600));
    checkpoint(3600, 100, 100);
  }

  @Test
  void recordsThatWaitForTheSinksCommitAreNoLagAndNoStall() {
    checkpoint(280, 100, 500_100);

    ConnectorHealth health = health();
    assertThat(health.state()).isEqualTo(FLOWING);
    assertThat(health.wrapping()).isEqualTo(Wrapping.WRAPPED);
    assertThat(health.lag()).isZero();
    assertThat(health.waitingSince()).isZero();
    assertThat(health.uncommitted()).isEqualTo(new ConnectorHealth.Uncommitted(500_000, ago(280)));
  }

  @Test
  void trailingDeadLettersAreNoLag() {
    checkpoint(3000, 103, 103);

    assertThat(health().state()).isEqualTo(IDLE);
    assertThat(health().lag()).isZero();
  }

  @Test
  void aTaskThatStopsReadingIsStalledUnlessItAwaitsTheSinksCommit() {
    checkpoint(200, 100, 150);
    end = 160;
    assertThat(health().state()).isEqualTo(STALLED);

    awaitsCommit = true;
    checkpoint(199, 100, 150);
    assertThat(health().state()).isEqualTo(FLOWING);
  }

  @Test
  void aSinkWhoseCommitIsOverdueIsNotFlowingEvenIfItTakesRecords() {
    checkpoint(700, 100, 150);
    assertThat(health().state()).isEqualTo(STALLED);
    assertThat(health().details()).anyMatch(text -> text.contains("commit of them is overdue"));

    checkpoint(5, 100, 200);
    assertThat(health().state()).isEqualTo(BEHIND);

    checkpoint(1, 190, 200);
    assertThat(health().state()).isEqualTo(FLOWING);
  }

  @Test
  void aSinkThatMayWaitForMoreRecordsIsIdleAndItsRecordsAreCounted() {
    commitsWithinMs = null;
    checkpoint(3000, 100, 150);

    assertThat(health().state()).isEqualTo(IDLE);
    assertThat(health().uncommitted().records()).isEqualTo(50);
  }

  @Test
  void theSinksCommitMayBeAheadOfTheCheckpoint() {
    checkpoint(10, 100, 150);
    groupOffset = end = 170;

    assertThat(health().state()).isEqualTo(FLOWING);
    assertThat(health().lag()).isZero();
  }

  @Test
  void aCommitWithoutMetadataShowsAPlainSinkOnlyOnceItPassesWhatTheWrapperRead() {
    handover = new JournalEntry.Handover(150, 0);
    checkpoint(10, 100, 150);
    assertThat(health().state()).isEqualTo(STARTING);
    assertThat(health().lag()).as("the uncommitted records are read again").isEqualTo(50);

    groupOffset = end = 151;
    assertThat(health().state()).isEqualTo(UNWRAPPED);
  }

  @Test
  void aPlainSinkThatFollowsACrashShowsByNotReadingTheReplayTopic() {
    groupOffset = end = 151;
    groupReadsReplayTopic = false;

    assertThat(health().state()).isEqualTo(UNWRAPPED);
  }

  @Test
  void anOffsetThatWasMovedBackIsWhereTheLagStarts() {
    OffsetAndMetadata reset = new OffsetAndMetadata(7);

    assertThat(BufferedPosition.of(activity, reset, false, false, 0).firstUnread()).isEqualTo(7);
  }

  @Test
  void theReplayTopicIsNoSourceTopicEvenIfTheRegexMatchesIt() {
    assertThat(LAKE.subscribesTo("lake-replay")).isFalse();
    assertThat(LAKE.dlqsAmong(Set.of("lake-replay", "lake-dlq-lake-replay"))).isEmpty();
  }

  @Test
  void theModeOfAConnectorWithoutAJournalComesFromItsConfig() {
    Map<String, String> config =
        Map.of(
            "connector.class", WrapperClass.NAME,
            "sidetrack.mode", "buffered",
            "topics", "orders, lake-replay");
    ConnectorInfo info =
        new ConnectorInfo("lake", "sink", config, ConnectorInfo.State.RUNNING, null, List.of());

    WrappedConnector lake =
        new ConnectView(Map.of("lake", info), null).wrappedExcept(List.of()).get(0);

    assertThat(lake.mode()).isEqualTo("buffered");
    assertThat(lake.description().topics()).containsExactly("orders");
  }

  private static long ago(int seconds) {
    return NOW - 1000L * seconds;
  }

  private void checkpoint(int seconds, long offset, long readBelow) {
    end = Math.max(end, readBelow);
    JournalEntry.BufferedProgress buffered =
        new JournalEntry.BufferedProgress(groupOffset, readBelow, commitsWithinMs, awaitsCommit);
    JournalEntry.Progress progress =
        new JournalEntry.Progress(
            "id", offset, 0, false, 0, null, handover, 0L, 1, false, buffered);
    activity = activity.after(new JournalEntry.Checkpoint(ORDERS, 7, progress), ago(seconds));
  }

  /** Any unread records arrived half an hour ago. */
  private ConnectorHealth health() {
    JournalEntry.Progress last = activity.checkpoint().progress();
    BufferedPosition buffered =
        BufferedPosition.of(
            activity,
            new OffsetAndMetadata(groupOffset),
            true,
            groupReadsReplayTopic,
            last.buffered().readBelow() - last.offset());
    SourcePartition.Lag lag =
        new SourcePartition.Lag(end - buffered.firstUnread(), ago(1800), NOW, false);
    HealthSample sample =
        new HealthSample(
            NOW,
            LAKE,
            true,
            List.of(new HealthSample.Member(0, Set.of(ORDERS))),
            List.of(new SourcePartition(ORDERS, lag, "", activity, 0, buffered)),
            Map.of(ORDERS, activity),
            Map.of(),
            Map.of(),
            null);
    return new HealthRules(sample, ConnectView.NOT_ASKED).health();
  }
}
