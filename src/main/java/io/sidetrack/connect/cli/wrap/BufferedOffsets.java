package io.sidetrack.connect.cli.wrap;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.JournalEntry.Progress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.rest.ConnectRestClient;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.JournalView;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * The offsets from which the plain sink must start after it has run with {@code
 * sidetrack.mode=buffered}. They hold only while the connector is stopped.
 *
 * <p>Such a sink may write each record exactly once, so it cannot be rewound to an open case: it
 * would get the records after that case again. Instead its offsets move up, past the records that
 * were set aside after its last commit. Those may have been replayed since, or would stop it.
 */
public final class BufferedOffsets implements PlainSinkOffsets {
  private static final int IDS_SHOWN = 5;

  /** What unwrapping would mean for an open case. */
  private enum Fate {
    IN_DOUBT(
        "These records are in the replay topic, and it is not known yet whether the sink has them:"
            + " %s. Let the connector run until the sink's next commit."),
    UNCOMMITTED(
        "These records are set aside among others that the sink has not committed, so the plain"
            + " sink would read them again, and may stop at them: %s. Let the connector run until"
            + " the sink's next commit."),
    NEVER_DELIVERED(
        "These records wait for a retry or a replay, which the plain sink would never get: %s. Let"
            + " the connector run until they are delivered or dead, or use 'sidetrack skip' or"
            + " 'sidetrack withdraw'."),
    STAYS_DEAD(
        "These dead letters stay in the DLQ, and the plain sink will not see them: %s. Replay them"
            + " before you unwrap, if the sink is to have them.");

    private final String sentences;

    Fate(String sentences) {
      this.sentences = sentences;
    }
  }

  private final Map<TopicPartition, Long> committed;
  private final List<CaseSummary> cases;
  private final boolean mayHaveReplayed;
  private final SortedMap<TopicPartition, Long> offsets =
      new TreeMap<>(comparing(TopicPartition::topic).thenComparing(TopicPartition::partition));

  /**
   * Works out the offsets.
   *
   * @param committed the consumer group's offsets, the replay topic's among them
   * @param checkpoints the last checkpoint of each partition, unless its topic was recreated since
   */
  BufferedOffsets(
      String replayTopic,
      Map<TopicPartition, Long> committed,
      Map<TopicPartition, Progress> checkpoints,
      List<CaseSummary> cases) {
    this.committed = Maps.filterKeys(committed, source -> !source.topic().equals(replayTopic));
    this.cases = cases;
    this.committed.forEach(
        (source, offset) -> {
          Progress checkpoint = checkpoints.get(source);
          offsets.put(
              source,
              checkpoint != null && checkpoint.hasOnlySetAsideRecordsFrom(offset)
                  ? checkpoint.offset()
                  : offset);
        });
    mayHaveReplayed =
        hasMoved(replayTopic, committed)
            || hasMoved(replayTopic, Maps.transformValues(checkpoints, Progress::offset));
  }

  /** Reads the group's offsets once no transaction can change them, and then the journal. */
  public static BufferedOffsets read(ClusterClient cluster, JournalView journal) {
    String group = journal.connector().description().group();
    Map<TopicPartition, Long> committed =
        Maps.transformValues(
            cluster.stableCommittedOffsets(group, cluster.committedOffsets(group).keySet()),
            OffsetAndMetadata::offset);
    journal.refresh();
    Map<TopicPartition, Progress> checkpoints = new HashMap<>(journal.checkpoints());
    Map<String, String> topicIds =
        cluster.topicIds(checkpoints.keySet().stream().map(TopicPartition::topic).collect(toSet()));
    checkpoints
        .entrySet()
        .removeIf(each -> !each.getValue().topicId().equals(topicIds.get(each.getKey().topic())));
    String replayTopic = requireNonNull(journal.connector().description().replayTopic());
    return new BufferedOffsets(replayTopic, committed, checkpoints, journal.cases());
  }

  private static boolean hasMoved(String topic, Map<TopicPartition, Long> offsets) {
    return offsets.entrySet().stream()
        .anyMatch(each -> each.getKey().topic().equals(topic) && each.getValue() > 0);
  }

  @Override
  public Map<String, Object> requestBody() {
    return ConnectRestClient.offsetsRequest(offsets);
  }

  @Override
  public Map<TopicPartition, Long> changes() {
    return changesTo(offsets);
  }

  private Map<TopicPartition, Long> changesTo(Map<TopicPartition, Long> wanted) {
    Map<TopicPartition, Long> changes = new LinkedHashMap<>(wanted);
    changes.entrySet().removeIf(each -> each.getValue().equals(committed.get(each.getKey())));
    return changes;
  }

  @Override
  public Optional<String> obstacle() {
    Map<Fate, String> described = describeFates();
    described.remove(Fate.STAYS_DEAD);
    return described.isEmpty()
        ? Optional.empty()
        : Optional.of(String.join(" ", described.values()) + " Then unwrap again.");
  }

  @Override
  public List<String> notes() {
    List<String> notes = new ArrayList<>();
    List<RecordAddress> moved =
        changes().entrySet().stream()
            .map(to -> new RecordAddress(to.getKey(), to.getValue()))
            .toList();
    if (offsets.isEmpty()) {
      notes.add("The connector has committed no offsets, so there is no request to send.");
    } else if (moved.isEmpty()) {
      notes.add("The offsets stay where they are. A rewind would make this sink repeat records.");
    } else {
      notes.add(
          "Moves the offsets up, past the records that were set aside after the sink's last commit, to: %s."
              .formatted(CommaLists.joinFirst(IDS_SHOWN, moved)));
    }
    describeFates()
        .forEach((fate, text) -> notes.add(fate == Fate.STAYS_DEAD ? text : "Warning: " + text));
    return notes;
  }

  private Map<Fate, String> describeFates() {
    Map<Fate, List<RecordAddress>> ids = new EnumMap<>(Fate.class);
    cases.forEach(open -> ids.computeIfAbsent(fateOf(open), f -> new ArrayList<>()).add(open.id()));
    Map<Fate, String> described = new EnumMap<>(Fate.class);
    ids.forEach(
        (fate, some) ->
            described.put(fate, fate.sentences.formatted(CommaLists.joinFirst(IDS_SHOWN, some))));
    return described;
  }

  private Fate fateOf(CaseSummary open) {
    if (open.isInReplayTopic()) {
      return Fate.IN_DOUBT;
    }
    if (isReadFrom(offsets, open)) {
      return Fate.UNCOMMITTED;
    }
    return awaitsDelivery(open) ? Fate.NEVER_DELIVERED : Fate.STAYS_DEAD;
  }

  /** Whether a running connector would deliver the record with no further request. */
  public static boolean awaitsDelivery(CaseSummary open) {
    OpenCase.Note request = open.pendingRequest();
    return !open.isDead() || (request != null && request.action() == OperatorRequest.Action.REPLAY);
  }

  /** A partition with no offset is no longer subscribed to, since a task's claim commits one. */
  private static boolean isReadFrom(Map<TopicPartition, Long> start, CaseSummary open) {
    return !open.openedByReplay()
        && open.id().offset() >= start.getOrDefault(open.source(), Long.MAX_VALUE);
  }

  /**
   * How to undo a wrap that has failed.
   *
   * @param changes the new offsets of the partitions whose offsets have to change
   * @param leftBehind the records that were set aside since the wrap, and that the plain sink will
   *     not read
   * @param readsCasesAgain whether the plain sink will read any record that has an open case
   */
  public record Rollback(
      Map<TopicPartition, Long> changes, List<RecordAddress> leftBehind, boolean readsCasesAgain) {}

  /**
   * Gives the plain sink as many of the records that were set aside as it can get with no repeat.
   * They are the unbroken run of open cases that ends at its offset.
   *
   * @param positions the first record of each partition that the sink had not read before the wrap
   */
  public Rollback rollBackTo(Map<TopicPartition, Long> positions) {
    List<CaseSummary> sinceWrap = cases.stream().filter(c -> isReadFrom(positions, c)).toList();
    Set<RecordAddress> notInSink =
        sinceWrap.stream()
            .filter(open -> !open.isInReplayTopic())
            .map(CaseSummary::id)
            .collect(toSet());
    // The group's offset is the better start, because it also lies below transaction markers.
    boolean mayRepeat = mayHaveReplayed || notInSink.size() < sinceWrap.size();
    Map<TopicPartition, Long> start = new HashMap<>(mayRepeat ? offsets : committed);
    start.replaceAll(
        (source, offset) -> {
          long first = offset;
          while (notInSink.contains(new RecordAddress(source, first - 1))) {
            first--;
          }
          return first;
        });
    return new Rollback(
        changesTo(start),
        sinceWrap.stream().filter(c -> !isReadFrom(start, c)).map(CaseSummary::id).toList(),
        sinceWrap.stream().anyMatch(open -> isReadFrom(start, open)));
  }
}
