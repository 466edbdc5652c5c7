package io.sidetrack.connect.triage.health;

import static io.sidetrack.connect.triage.health.DeliveryState.BEHIND;
import static io.sidetrack.connect.triage.health.DeliveryState.DEGRADED;
import static io.sidetrack.connect.triage.health.DeliveryState.DELETED;
import static io.sidetrack.connect.triage.health.DeliveryState.FAILED;
import static io.sidetrack.connect.triage.health.DeliveryState.FLOWING;
import static io.sidetrack.connect.triage.health.DeliveryState.IDLE;
import static io.sidetrack.connect.triage.health.DeliveryState.NOT_RUNNING;
import static io.sidetrack.connect.triage.health.DeliveryState.REPLACED;
import static io.sidetrack.connect.triage.health.DeliveryState.STALLED;
import static io.sidetrack.connect.triage.health.DeliveryState.UNCLAIMED;
import static io.sidetrack.connect.triage.health.DeliveryState.UNWRAPPED;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.config.WrapperClass;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.triage.health.ConnectorHealth.Wrapping;
import io.sidetrack.connect.triage.query.PartitionActivity;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** The rules, for the histories that would take minutes to make on a real worker. */
class HealthRulesTest {
  private static final long NOW = 1_800_000_000_000L;
  private static final long EPOCH = 7;
  private static final WrappedConnector SHOP =
      new WrappedConnector(
          "shop-journal",
          new ConnectorDescription(
              "shop",
              "connect-shop",
              List.of("orders"),
              null,
              1,
              List.of("shop-retry-1"),
              "shop-dlq",
              "shop-events",
              "key",
              Map.of()));

  private final List<Partition> partitions = new ArrayList<>();
  private final List<HealthSample.Member> members = new ArrayList<>();
  private final Map<Integer, Event> failures = new HashMap<>();
  private ConnectView connect = ConnectView.NOT_ASKED;

  /** A partition that was claimed an hour ago. Times are given in seconds before now. */
  private final class Partition {
    final TopicPartition source = new TopicPartition("orders", partitions.size());
    PartitionActivity activity =
        PartitionActivity.NONE.after(new JournalEntry.Claim(source), ago(3600));
    SourcePartition.Lag lag = SourcePartition.Lag.NONE;
    String metadata = "sidetrack:" + EPOCH + ":1";
    long retryDueAt;

    Partition() {
      checkpoint(3600, 0);
      partitions.add(this);
    }

    Partition checkpoint(int seconds, long offset) {
      JournalEntry.Progress progress = new JournalEntry.Progress("id", offset, 0, true, 0, null);
      activity = activity.after(new JournalEntry.Checkpoint(source, EPOCH, progress), ago(seconds));
      return this;
    }

    Partition unread(long records, int seconds) {
      lag = new SourcePartition.Lag(records, ago(seconds), NOW, false);
      return this;
    }
  }

  private static long ago(int seconds) {
    return NOW - 1000L * seconds;
  }

  private void task(Integer id, Partition... assigned) {
    Set<TopicPartition> sources = new HashSet<>();
    List.of(assigned).forEach(partition -> sources.add(partition.source));
    members.add(new HealthSample.Member(id, sources));
  }

  private void failure(int task, int seconds) {
    failures.put(
        task,
        Event.builder(Event.Type.HOLD_BEGAN, ago(seconds), "shop", task)
            .cause(Failure.of(HoldEvents.TASK_FAILED, "why"))
            .build());
  }

  private void inConnect(String prefix, ConnectorInfo.State... tasks) {
    ConnectorInfo info =
        new ConnectorInfo(
            "shop",
            "sink",
            Map.of("connector.class", WrapperClass.NAME, "sidetrack.topic.prefix", prefix),
            ConnectorInfo.State.RUNNING,
            null,
            IntStream.range(0, tasks.length)
                .mapToObj(id -> new ConnectorInfo.Task(id, tasks[id], "w:1", "first\n\tat second"))
                .toList());
    connect = new ConnectView(Map.of("shop", info), null);
  }

  private HealthSample sample() {
    return new HealthSample(
        NOW,
        SHOP,
        true,
        members,
        partitions.stream()
            .map(
                p ->
                    new SourcePartition(
                        p.source, p.lag, p.metadata, p.activity, p.retryDueAt, null))
            .toList(),
        partitions.stream().collect(Collectors.toMap(p -> p.source, p -> p.activity)),
        Map.of(),
        failures,
        null);
  }

  private ConnectorHealth health() {
    return new HealthRules(sample(), connect).health();
  }

  private long secondsToWatch() {
    HealthRules rules = new HealthRules(sample(), connect);
    long certainAt = Watch.UNTIL_CERTAIN.certainAt(sample(), rules, rules.health(), NOW);
    return Math.max(0, certainAt - NOW) / 1000;
  }

  @Test
  void aWaitCountsFromTheLaterOfTheArrivalAndTheLastProgress() {
    Partition partition = new Partition();
    task(0, partition);

    partition.unread(1, 44);
    assertThat(health().state()).isEqualTo(FLOWING);
    partition.unread(1, 45);
    assertThat(health().state()).isEqualTo(STALLED);
    partition.checkpoint(44, 1);
    assertThat(health().state()).isEqualTo(FLOWING);
  }

  @Test
  void aRestartThatWritesTheSameOffsetIsNoProgress() {
    task(0, new Partition().checkpoint(600, 5).checkpoint(2, 5).unread(1, 500));

    assertThat(health().state()).isEqualTo(STALLED);
    assertThat(health().waitingSince()).isEqualTo(ago(500));
  }

  @Test
  void aBusyPartitionDoesNotHideOneThatWaits() {
    task(0, new Partition().checkpoint(1, 100), new Partition().unread(1, 60));
    task(1, new Partition().unread(1, 60));

    assertThat(health().tasks()).map(ConnectorHealth.Task::state).containsExactly(BEHIND, STALLED);
  }

  @Test
  void aRetryThatIsOverdueIsARecordThatWaits() {
    Partition partition = new Partition();
    task(0, partition);

    partition.retryDueAt = ago(-60);
    assertThat(health().state()).isEqualTo(IDLE);
    partition.retryDueAt = ago(60);
    assertThat(health().state()).isEqualTo(STALLED);
  }

  @Test
  void aPartitionWithNoCommitAndNoTaskWaitsToo() {
    task(0, new Partition());
    Partition added = new Partition();
    added.activity = PartitionActivity.NONE;
    added.metadata = null;

    assertThat(health().state()).isEqualTo(IDLE);
    added.unread(1, 60);
    assertThat(health().state()).isEqualTo(STALLED);
  }

  @Test
  void aFastTasksUncommittedRecordsAreNoBacklogAndDoNotHideASlowTasks() {
    task(0, new Partition().checkpoint(29, 750_000).checkpoint(14, 1_500_000).unread(700_000, 14));
    assertThat(health().state()).isEqualTo(FLOWING);
    assertThat(secondsToWatch()).isZero();

    task(1, new Partition().checkpoint(29, 1_000).checkpoint(14, 2_000).unread(24_000, 40));
    assertThat(health().tasks()).map(ConnectorHealth.Task::state).containsExactly(FLOWING, BEHIND);
    assertThat(secondsToWatch()).as("the backlog has outlasted a commit").isZero();
  }

  @Test
  void aBurstWithOldTimestampsIsWatchedUntilTheNextCommitIsOverdue() {
    task(0, new Partition().checkpoint(3, 500).unread(29_500, 3000));

    assertThat(secondsToWatch()).isEqualTo(12 + 5);
  }

  @Test
  void aGapAmongTheTaskIdsShowsAMissingTask() {
    task(0, new Partition());
    task(2, new Partition());
    assertThat(health().coarseState()).isEqualTo(DEGRADED);

    failure(1, 100);
    assertThat(health().tasks())
        .map(ConnectorHealth.Task::state)
        .containsExactly(IDLE, FAILED, IDLE);

    task(1);
    assertThat(health().state()).isEqualTo(IDLE);
  }

  @Test
  void anEmptyGroupHasFailedOnlyIfNoTaskHasRunSince() {
    Partition partition = new Partition();
    failure(0, 100);
    assertThat(health().state()).isEqualTo(FAILED);
    assertThat(health().coarseState()).isEqualTo(NOT_RUNNING);

    partition.activity =
        partition.activity.after(new JournalEntry.Claim(partition.source), ago(50));
    assertThat(health().state()).isEqualTo(NOT_RUNNING);
    assertThat(health().wrapping()).isEqualTo(Wrapping.UNKNOWN);
  }

  @Test
  void connectNamesAFailedTaskEvenIfTheClientIdsAreOverridden() {
    task(null, new Partition());
    inConnect("shop", ConnectorInfo.State.RUNNING, ConnectorInfo.State.FAILED);

    assertThat(health().tasks()).map(ConnectorHealth.Task::state).containsExactly(FAILED, IDLE);
    assertThat(health().tasks().get(0).error()).isEqualTo("first");
  }

  @Test
  void aConnectorOfAnotherConnectClusterIsNotDeleted() {
    connect = new ConnectView(Map.of(), null);
    Partition partition = new Partition();
    assertThat(health().state()).isEqualTo(DELETED);

    task(0, partition);
    assertThat(health().state()).isEqualTo(IDLE);
    assertThat(health().wrapping()).isEqualTo(Wrapping.WRAPPED);
  }

  @Test
  void aClaimOutweighsAnotherConnectClustersPlainConnectorOfTheSameName() {
    ConnectorInfo plain =
        new ConnectorInfo("shop", "sink", Map.of(), ConnectorInfo.State.RUNNING, null, List.of());
    connect = new ConnectView(Map.of("shop", plain), null);
    task(0, new Partition());

    assertThat(health().wrapping()).isEqualTo(Wrapping.WRAPPED);
  }

  @Test
  void theCommitsMetadataSaysWhoReadsThePartition() {
    Partition partition = new Partition();
    task(0, partition);

    partition.metadata = "sidetrack:held:1";
    assertThat(health().state()).isEqualTo(UNCLAIMED);
    assertThat(health().wrapping()).isEqualTo(Wrapping.UNKNOWN);

    partition.metadata = "";
    assertThat(health().state()).isEqualTo(UNWRAPPED);
    assertThat(health().wrapping()).isEqualTo(Wrapping.NOT_WRAPPED);

    partition.metadata = "sidetrack:0:1";
    inConnect("shop2", ConnectorInfo.State.RUNNING);
    assertThat(health().state()).isEqualTo(REPLACED);
    assertThat(health().details()).anyMatch(text -> text.endsWith("sidetrack forget shop-journal"));
  }
}
