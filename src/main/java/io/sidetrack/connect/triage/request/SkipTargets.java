package io.sidetrack.connect.triage.request;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.JournalView;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What an operator can skip, according to the journal: the records that holds name, and the
 * retrying cases.
 */
public final class SkipTargets {
  private static final int IDS_SHOWN = 5;
  private static final String OLD_HOLD = "The hold names no record. " + SkipTracker.OLD_TASK;

  private final JournalView journal;
  private final Map<TopicPartition, Hold> holds;
  private final Set<RecordAddress> held;

  /**
   * The partitions and records that fail with one cause.
   *
   * @param partitions the source partitions that are held with the cause, or have retrying cases
   *     with it
   * @param records the records that are known to fail with the cause. Later records may fail with
   *     it too.
   */
  public record Cause(
      String fingerprint, Set<TopicPartition> partitions, Set<RecordAddress> records) {
    public SortedSet<String> topics() {
      return partitions.stream()
          .map(TopicPartition::topic)
          .collect(Collectors.toCollection(TreeSet::new));
    }
  }

  public SkipTargets(JournalView journal) {
    this.journal = journal;
    this.holds = journal.holdsOfSubscribedTopics();
    this.held = recordsOf(holds.values().stream());
  }

  private static Set<RecordAddress> recordsOf(Stream<Hold> holds) {
    return holds
        .map(Hold::record)
        .filter(Objects::nonNull)
        .sorted(Comparator.comparing(RecordAddress::toString))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  /** Why the record cannot be skipped at present, or null if it can. */
  public @Nullable String refusalReason(RecordAddress id) {
    CaseSummary c = caseOf(id).orElse(null);
    if (c == null) {
      return held.contains(id) ? null : whyNotHeld(id);
    }
    boolean heldWhileWaiting = held.contains(id) && c.state() == OpenCase.State.WAITING;
    return heldWhileWaiting ? null : c.refusalReason(OperatorRequest.Action.SKIP, false);
  }

  private String whyNotHeld(RecordAddress id) {
    Hold hold = holds.get(id.topicPartition());
    return hold != null && isFromReleaseWithoutSkip(hold)
        ? OLD_HOLD
        : "It is neither held nor retrying. " + describeHeldRecords();
  }

  /**
   * Whether a task of release 0.1.0 wrote the hold. That release wrote no fingerprint in its holds.
   */
  private static boolean isFromReleaseWithoutSkip(Hold hold) {
    return hold.fingerprint() == null;
  }

  /** Builds the skip request for a record that has no {@link #refusalReason}. */
  OperatorRequest toRequest(RecordAddress id, Requester requester) {
    return caseOf(id)
        .map(c -> c.toRequest(OperatorRequest.Action.SKIP, requester))
        .orElseGet(() -> OperatorRequest.skip(id, requester));
  }

  /**
   * Finds the record's open case. Replays of a foreign dead letter may have opened several cases
   * under one id. A case that is not dead is then preferred, because a dead case cannot be skipped.
   */
  private Optional<CaseSummary> caseOf(RecordAddress id) {
    return journal.findCases(id).stream()
        .min(Comparator.comparing(c -> c.state() == OpenCase.State.DEAD));
  }

  /**
   * A sentence, with no full stop, that lists the records that the holds name or says why there are
   * none.
   */
  public String describeHeldRecords() {
    if (!held.isEmpty()) {
      return "The connector is held at " + CommaLists.joinFirst(IDS_SHOWN, held);
    }
    if (holds.isEmpty()) {
      return "The connector is not holding";
    }
    if (holds.values().stream().anyMatch(SkipTargets::isFromReleaseWithoutSkip)) {
      return OLD_HOLD;
    }
    return "The connector is holding, but no record has failed alone: see 'sidetrack status'";
  }

  /** The fingerprints of the holds and the retrying cases. */
  public SortedSet<String> fingerprints() {
    return Stream.concat(
            holds.values().stream().map(Hold::fingerprint),
            retryingCases().map(c -> c.entry().fingerprint()))
        .filter(Objects::nonNull)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Finds what fails with a cause, which must be one of the {@link #fingerprints}. */
  public Cause findFailuresWithCause(String fingerprint) {
    Set<TopicPartition> partitions =
        holds.entrySet().stream()
            .filter(entry -> fingerprint.equals(entry.getValue().fingerprint()))
            .map(Map.Entry::getKey)
            .collect(Collectors.toCollection(LinkedHashSet::new));
    Set<RecordAddress> records = recordsOf(partitions.stream().map(holds::get));
    List<CaseSummary> cases =
        retryingCases().filter(c -> fingerprint.equals(c.entry().fingerprint())).toList();
    cases.forEach(c -> records.add(c.id()));
    records.forEach(id -> partitions.add(id.topicPartition()));
    return new Cause(fingerprint, partitions, records);
  }

  private Stream<CaseSummary> retryingCases() {
    return journal.cases().stream().filter(c -> c.state() == OpenCase.State.RETRYING);
  }
}
