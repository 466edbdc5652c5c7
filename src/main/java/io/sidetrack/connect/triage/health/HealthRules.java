package io.sidetrack.connect.triage.health;

import static java.util.Comparator.naturalOrder;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.triage.health.ConnectorHealth.Task;
import io.sidetrack.connect.triage.health.ConnectorHealth.Wrapping;
import io.sidetrack.connect.triage.query.PartitionActivity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Derives a connector's health from one sample of Kafka, and from what Connect says. It does no
 * I/O. Connect is believed where it says that something does not run. That a task runs proves
 * nothing, so the rest is judged from Kafka.
 */
public final class HealthRules {
  /** Records that wait this long with no progress in their partition are never flowing. */
  public static final Duration STALL = Duration.ofSeconds(45);

  static final long STALL_MS = STALL.toMillis();

  /** A task commits within this time after its position has moved. */
  static final long COMMIT_INTERVAL_MS = 15_000;

  /**
   * A task that moves all the time has committed at least once, and usually twice, in this time.
   */
  static final long RECENT_MS = 2 * COMMIT_INTERVAL_MS;

  /** A connector with a larger backlog is behind. */
  static final long MAX_BACKLOG = 10_000;

  private final HealthSample sample;
  private final ConnectView connect;
  private final @Nullable ConnectorInfo info;
  private final long now;
  private final boolean isBehind;
  private final Map<Integer, Event> failures;

  HealthRules(HealthSample sample, ConnectView connect) {
    this.sample = sample;
    this.connect = connect;
    this.info = connect.find(sample.connector().name());
    this.now = sample.time();
    this.isBehind = backlogOf(sample.partitions()) > MAX_BACKLOG;
    this.failures = currentFailures();
  }

  ConnectorHealth health() {
    Optional<DeliveryState> retired = retiredState();
    List<Task> tasks = retired.isPresent() ? List.of() : tasks();
    DeliveryState state = retired.orElseGet(() -> connectorState(tasks));
    boolean hasLag = retired.isEmpty() && sample.lagError() == null;
    return new ConnectorHealth(
        now,
        state,
        wrapping(state),
        info != null,
        !sample.members().isEmpty(),
        !sample.holds().isEmpty(),
        isBehind,
        hasLag ? sample.partitions().stream().mapToLong(each -> each.lag().records()).sum() : null,
        sample.connector().mode(),
        hasLag && sample.connector().description().hasReplayTopic() ? uncommitted() : null,
        sample.activity().values().stream()
            .mapToLong(PartitionActivity::lastDeliveryAt)
            .max()
            .orElse(0),
        tasks,
        new HealthDetails(sample, connect).explain(state, isBehind, connectorError()),
        Stream.of(connect.warning(), retired.isPresent() ? null : sample.lagError())
            .filter(Objects::nonNull)
            .toList());
  }

  private ConnectorHealth.Uncommitted uncommitted() {
    List<SourcePartition> waiting =
        sample.partitions().stream().filter(each -> each.uncommitted() > 0).toList();
    return new ConnectorHealth.Uncommitted(
        waiting.stream().mapToLong(SourcePartition::uncommitted).sum(),
        waiting.stream().mapToLong(each -> each.activity().uncommittedSince()).min().orElse(0));
  }

  /**
   * The lag of those partitions in which it exceeds the recent progress. A fast task has a large
   * lag too, of records that it has delivered and not yet committed, but never that large.
   */
  private long backlogOf(List<SourcePartition> partitions) {
    return partitions.stream()
        .filter(each -> each.lag().records() > each.activity().advanceSince(now - RECENT_MS))
        .mapToLong(each -> each.lag().records())
        .sum();
  }

  /** Whether the connector is behind, and this partition is part of the reason. */
  boolean countsAsBehind(SourcePartition partition) {
    return isBehind && backlogOf(List.of(partition)) > 0;
  }

  private Optional<DeliveryState> retiredState() {
    if (info != null) {
      return !info.isWrapped()
          ? Optional.of(DeliveryState.UNWRAPPED)
          : Optional.of(DeliveryState.REPLACED).filter(state -> usesAnotherJournal(info));
    } else if (sample.members().isEmpty()) {
      return Optional.of(DeliveryState.DELETED).filter(state -> connect.hasAnswered());
    }
    return sample.assignedPartitions().anyMatch(this::isReadByPlainSink)
        ? Optional.of(DeliveryState.UNWRAPPED)
        : Optional.empty();
  }

  private boolean usesAnotherJournal(ConnectorInfo wrapped) {
    String journal = ConnectView.journalOf(wrapped);
    return !journal.equals(sample.connector().journal())
        && !journal.contains("${")
        && sample.assignedPartitions().noneMatch(SourcePartition::isClaimed);
  }

  /**
   * A foreign commit may also be left from before the connector was wrapped, if a task of release
   * 0.1.0 holds at start. Such a task has written no checkpoint, or a hold after the handover.
   */
  private boolean isReadByPlainSink(SourcePartition partition) {
    PartitionActivity activity = partition.activity();
    Hold hold = sample.holds().get(partition.source());
    boolean heldSinceHandover =
        hold != null && activity.handedOverAt() > 0 && hold.since() > activity.handedOverAt();
    return partition.hasForeignCommit()
        && (sample.connector().description().pendingTopics() != null
            || (activity.checkpoint() != null && !heldSinceHandover));
  }

  /** A claim outweighs Connect's word, which may be about another cluster's connector. */
  private Wrapping wrapping(DeliveryState state) {
    if (sample.assignedPartitions().anyMatch(SourcePartition::isClaimed)) {
      return Wrapping.WRAPPED;
    } else if (state.isRetired()) {
      return Wrapping.NOT_WRAPPED;
    }
    return info == null ? Wrapping.UNKNOWN : Wrapping.WRAPPED;
  }

  private DeliveryState connectorState(List<Task> tasks) {
    List<DeliveryState> states = new ArrayList<>(tasks.stream().map(Task::state).toList());
    if (connectorError() != null) {
      states.add(DeliveryState.FAILED);
    } else if (info != null) {
      notRunningState(info.state()).ifPresent(states::add);
    }
    if (!sample.members().isEmpty()) {
      states.replaceAll(
          state -> state == DeliveryState.NOT_RUNNING ? DeliveryState.DEGRADED : state);
      if (!sample.holds().isEmpty()) {
        states.add(DeliveryState.HOLDING);
      }
    }
    return states.stream()
        .max(naturalOrder())
        .orElse(info == null ? DeliveryState.NOT_RUNNING : DeliveryState.STARTING);
  }

  /** Why the connector itself, as opposed to a task, has failed. */
  private @Nullable String connectorError() {
    if (info != null) {
      return info.error();
    }
    Event failure = failures.get(HoldEvents.CONNECTOR);
    return failure == null ? null : summaryOf(failure);
  }

  private static Optional<DeliveryState> notRunningState(ConnectorInfo.State state) {
    return switch (state) {
      case FAILED -> Optional.of(DeliveryState.FAILED);
      case PAUSED -> Optional.of(DeliveryState.PAUSED);
      case STOPPED -> Optional.of(DeliveryState.STOPPED);
      case RUNNING, RESTARTING, UNASSIGNED -> Optional.empty();
    };
  }

  /**
   * The failures that still stand. No event ends a failure if the task next starts on another
   * worker, so the group and the journal have to show that.
   */
  private Map<Integer, Event> currentFailures() {
    long lastClaimAt = sample.lastClaimAt();
    Map<Integer, Event> current = new TreeMap<>(sample.failures());
    boolean hasRunSince = current.values().stream().allMatch(event -> event.time() < lastClaimAt);
    if (sample.members().isEmpty() && hasRunSince) {
      return Map.of();
    }
    current
        .values()
        .removeIf(
            event ->
                event.task() == HoldEvents.CONNECTOR
                    ? event.time() < lastClaimAt
                    : sample.hasMember(event.task()) || event.task() >= sample.tasksMax());
    return current;
  }

  private List<Task> tasks() {
    List<Task> tasks = new ArrayList<>();
    for (HealthSample.Member member : sample.members()) {
      List<SourcePartition> partitions = sample.partitionsOf(member);
      tasks.add(task(member.task(), stateOfMember(member, partitions), partitions));
    }
    absentTasks().forEach((id, state) -> tasks.add(task(id, state, List.of())));
    tasks.sort(Comparator.comparing(Task::id, Comparator.nullsLast(naturalOrder())));
    List<SourcePartition> unassigned = sample.unassignedPartitions();
    if (!sample.members().isEmpty() && unassigned.stream().anyMatch(p -> p.waitingSince(now) > 0)) {
      tasks.add(task(null, stateByProgress(unassigned), unassigned));
    }
    return tasks;
  }

  /** The tasks that should be in the consumer group and are not. */
  private Map<Integer, DeliveryState> absentTasks() {
    Map<Integer, DeliveryState> absent = new TreeMap<>();
    boolean idsKnown = sample.members().stream().allMatch(member -> member.task() != null);
    if (info != null) {
      for (ConnectorInfo.Task task : info.tasks()) {
        if (task.state() == ConnectorInfo.State.UNASSIGNED) {
          absent.put(task.id(), DeliveryState.NOT_RUNNING);
        } else if (idsKnown || task.state() != ConnectorInfo.State.RUNNING) {
          absent.put(
              task.id(),
              sample.lagError() == null ? DeliveryState.STARTING : DeliveryState.UNKNOWN);
        }
      }
    } else if (idsKnown) {
      int highest =
          sample.members().stream()
              .map(HealthSample.Member::task)
              .filter(Objects::nonNull)
              .max(naturalOrder())
              .orElse(0);
      for (int id = 0; id < highest; id++) {
        absent.put(id, DeliveryState.NOT_RUNNING);
      }
    }
    failures.keySet().forEach(id -> absent.put(id, DeliveryState.FAILED));
    absent.keySet().removeIf(id -> id == HoldEvents.CONNECTOR || sample.hasMember(id));
    return absent;
  }

  /** Builds a task's health. What Connect says about the task overrides the state from Kafka. */
  private Task task(@Nullable Integer id, DeliveryState inKafka, List<SourcePartition> partitions) {
    List<ConnectorHealth.Partition> shown =
        partitions.stream()
            .map(
                each ->
                    new ConnectorHealth.Partition(
                        each.source(),
                        each.lag().records(),
                        each.activity().lastDeliveryAt(),
                        each.waitingSince(now)))
            .toList();
    ConnectorInfo.Task inConnect =
        info == null
            ? null
            : info.tasks().stream().filter(t -> Objects.equals(t.id(), id)).findAny().orElse(null);
    if (inConnect == null) {
      Event failure = id == null ? null : failures.get(id);
      boolean paused = info != null && info.state() == ConnectorInfo.State.PAUSED;
      return new Task(
          id,
          paused ? DeliveryState.PAUSED : inKafka,
          null,
          failure == null ? null : summaryOf(failure),
          shown);
    }
    DeliveryState state = notRunningState(inConnect.state()).orElse(inKafka);
    return new Task(id, state, inConnect.workerId(), inConnect.error(), shown);
  }

  private DeliveryState stateOfMember(
      HealthSample.Member member, List<SourcePartition> partitions) {
    if (member.assignment().stream().anyMatch(sample.holds()::containsKey)) {
      return DeliveryState.HOLDING;
    } else if (partitions.stream().anyMatch(SourcePartition::isHeldAtStart)) {
      return DeliveryState.UNCLAIMED;
    } else if (!sample.hasJournal()) {
      return DeliveryState.STARTING;
    } else if (sample.lagError() != null) {
      return DeliveryState.UNKNOWN;
    } else if (!partitions.stream().allMatch(SourcePartition::isClaimed)) {
      return now - sample.lastChangeOfOwnerAt() < STALL_MS
          ? DeliveryState.STARTING
          : DeliveryState.UNCLAIMED;
    }
    // A group shows no assignment at all while it rebalances.
    boolean rebalancing =
        !sample.partitions().isEmpty() && sample.assignedPartitions().findAny().isEmpty();
    boolean topicsUnchecked = sample.connector().description().pendingTopics() != null;
    return rebalancing || topicsUnchecked ? DeliveryState.STARTING : stateByProgress(partitions);
  }

  /**
   * A slow task may work on one partition for minutes while its others wait. That task is behind,
   * not stalled.
   */
  private DeliveryState stateByProgress(List<SourcePartition> partitions) {
    if (partitions.stream().anyMatch(each -> each.hasWaitedFor(STALL_MS, now))) {
      return partitions.stream().anyMatch(each -> now - each.lastWorkAt() < STALL_MS)
          ? DeliveryState.BEHIND
          : DeliveryState.STALLED;
    }
    // If the connector is behind, at least one task has more than its share of the backlog.
    if (isBehind && backlogOf(partitions) > MAX_BACKLOG / (sample.members().size() + 1)) {
      return DeliveryState.BEHIND;
    }
    return partitions.stream().anyMatch(this::isActive)
        ? DeliveryState.FLOWING
        : DeliveryState.IDLE;
  }

  private boolean isActive(SourcePartition partition) {
    return partition.waitingSince(now) > 0
        || partition.sinksCommitDueAt() > 0
        || partition.activity().advanceSince(now - RECENT_MS) > 0
        || now - partition.activity().lastDeliveryAt() < RECENT_MS;
  }

  private static String summaryOf(Event failure) {
    return Objects.requireNonNull(failure.cause()).summary();
  }
}
