package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.fleet.ConnectorControl.Condition;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry.Progress;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.JournalView;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Judges a connector that has just been wrapped, since Connect calls a task RUNNING while it holds.
 * The connector runs well once its tasks own every partition, none holds, and any records that wait
 * have begun to move. Create the check while the connector is stopped.
 *
 * <p>A sink that keeps its own offsets may not commit for minutes, so for such a sink it is enough
 * that it has taken records.
 */
final class WrappedStartCheck implements Condition {
  /** A hold may end by itself, as when probes show that one record is at fault. */
  private static final Duration LONGEST_HOLD = Duration.ofSeconds(15);

  /** These holds name no error, so the sink has until the command's timeout to get past them. */
  private static final Set<String> SLOW_SINK_CODES =
      Set.of(HoldEvents.STARTING, HoldEvents.BLOCKED);

  /** This many cases with no delivery point at the config, such as a wrong converter. */
  private static final int MAX_CASES_WITHOUT_DELIVERY = 100;

  private final ConnectorInKafka kafka;
  private final Map<TopicPartition, OffsetAndMetadata> commitsAtStart;
  private final Map<TopicPartition, Long> positionsAtStart;
  private final long deliveredAtStart;
  private final boolean heldAtStart;
  private final List<String> missingTopics;
  private @Nullable Long firstSawHoldAt;
  private boolean delivered;
  private boolean buffers;
  private long newCases;

  WrappedStartCheck(ConnectorInKafka kafka, UnfinishedChange change) {
    this.kafka = kafka;
    positionsAtStart = change.offsets();
    deliveredAtStart = change.lastDeliveryAt();
    heldAtStart = kafka.readJournal().filter(journal -> !journal.holds().isEmpty()).isPresent();
    List<String> existing = kafka.sourceTopics();
    missingTopics =
        kafka.settings().layout().withoutReplayTopic(kafka.settings().topics()).stream()
            .filter(topic -> !existing.contains(topic) && !topic.contains("${"))
            .toList();
    commitsAtStart = kafka.commits();
  }

  @Override
  public Optional<String> get() {
    Optional<JournalView> journal = kafka.readJournal();
    List<TopicPartition> partitions = kafka.sourcePartitions();
    if (journal.isEmpty()) {
      return Condition.unless(partitions.isEmpty(), "no task has written the journal");
    }
    Map<TopicPartition, Progress> checkpoints = new HashMap<>(journal.get().checkpoints());
    delivered =
        checkpoints.values().stream().anyMatch(each -> each.lastDeliveryAt() > deliveredAtStart);
    checkpoints.keySet().removeIf(each -> kafka.settings().layout().isReplayTopic(each.topic()));
    StartProgress progress =
        StartProgress.since(positionsAtStart, checkpoints, journal.get().cases());
    newCases = progress.newCases();
    buffers = kafka.isBuffered() && progress.hasGivenSinkRecords();
    // A checkpoint can lag behind the cases, so only those below it show that the sink got nothing.
    long evidence = kafka.isBuffered() ? progress.casesBelowCheckpoints() : newCases;
    if (!delivered && !buffers && evidence >= MAX_CASES_WITHOUT_DELIVERY) {
      throw new ConnectException(
          "It set %s aside and delivered none. Check the converters in --worker-config."
              .formatted(HumanFormat.countWithNoun(newCases, "record")));
    }
    boolean moved = progress.offsetsRead() > 0;
    Optional<String> unclaimed = findUnclaimed(partitions, checkpoints);
    // A hold that an earlier attempt left in the journal stays until the new tasks have started.
    if (heldAtStart && unclaimed.isPresent()) {
      firstSawHoldAt = null;
    }
    return findHold(journal.get(), partitions)
        .or(() -> unclaimed)
        .or(
            () ->
                Condition.unless(moved || !hasRecords(partitions), "no waiting record has moved"));
  }

  /** One offset alone may be a transaction's marker, which no sink commits past. */
  private boolean hasRecords(List<TopicPartition> partitions) {
    return kafka.cluster().lastStableOffsets(partitions).entrySet().stream()
        .anyMatch(end -> end.getValue() - startOf(end.getKey()) > 1);
  }

  private Optional<String> findHold(JournalView journal, List<TopicPartition> partitions) {
    // A subscribed topic that does not exist was missing before the change too.
    Hold hold =
        journal.holdsOfSubscribedTopics().entrySet().stream()
            .filter(held -> partitions.contains(held.getKey()))
            .map(Map.Entry::getValue)
            .findFirst()
            .orElse(null);
    if (hold == null) {
      firstSawHoldAt = null;
      return Optional.empty();
    }
    if (firstSawHoldAt == null) {
      firstSawHoldAt = System.nanoTime();
    }
    String error = HumanFormat.withCode(hold.code(), hold.error()).replaceFirst("\\.$", "");
    if (System.nanoTime() - firstSawHoldAt > LONGEST_HOLD.toNanos()
        && !SLOW_SINK_CODES.contains(hold.code())) {
      throw new ConnectException("It held: " + error + ". " + hold.advice());
    }
    return Optional.of("it holds: " + error);
  }

  /** A task claims a partition with a commit, whose metadata no earlier commit had. */
  private Optional<String> findUnclaimed(
      List<TopicPartition> partitions, Map<TopicPartition, Progress> checkpoints) {
    Map<TopicPartition, OffsetAndMetadata> commits = kafka.commits();
    return partitions.stream()
        .filter(
            source -> {
              OffsetAndMetadata commit = commits.get(source);
              Progress checkpoint = checkpoints.get(source);
              return commit == null
                  || commit.equals(commitsAtStart.get(source))
                  || checkpoint == null
                  || checkpoint.handover() != null;
            })
        .findFirst()
        .map(source -> "no task has claimed " + source);
  }

  /** Whether the case is of a record that a sink at these positions has yet to read. */
  static boolean isAtOrAfter(Map<TopicPartition, Long> positions, CaseSummary open) {
    return !open.openedByReplay()
        && open.id().offset() >= positions.getOrDefault(open.source(), 0L);
  }

  /** What the last look showed, for the closing table. */
  String summary() {
    if (!missingTopics.isEmpty()) {
      return "It runs, and reports a hold for each topic that does not exist: "
          + String.join(", ", missingTopics)
          + '.';
    }
    if (newCases > 0) {
      return "It has set %s aside: see sidetrack status."
          .formatted(HumanFormat.countWithNoun(newCases, "record"));
    }
    if (buffers && !delivered) {
      return "It runs, and waits for the sink's commit.";
    }
    return delivered ? "It delivers." : "It runs, and has not delivered a record yet.";
  }

  private long startOf(TopicPartition source) {
    return positionsAtStart.getOrDefault(source, 0L);
  }
}
