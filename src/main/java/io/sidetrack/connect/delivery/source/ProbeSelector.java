package io.sidetrack.connect.delivery.source;

import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Chooses which record to probe next. The probes between two back-offs are called a sweep.
 *
 * <p>A sweep first tries the records that have arrived since the previous sweep: those 1, 2, 4, 8
 * ... records ahead, and the last of each partition. It then tries the middle of the widest
 * stretches that are still untried, and ends with a record that failed earlier. So every record
 * that could succeed is tried in the end, and yet a long outage costs the target only a few probes
 * in each sweep.
 *
 * <pre>
 * suspect  x x . x . . . x . . . . . . . o     x failed, o succeeded
 *                        x . . . x . o . o     halving back to where the run of failures ends
 * </pre>
 */
final class ProbeSelector<R> {
  /** How many failed probes a sweep spends on new records. The first sweep has twice as many. */
  private static final int NEW_RECORD_BUDGET = 16;

  /** How many failed probes a sweep spends on older records, until the hold has become long. */
  private static final int OLDER_RECORD_BUDGET_AT_FIRST = 16;

  /** How many failed probes a sweep spends on older records in a long hold. */
  private static final int OLDER_RECORD_BUDGET = 4;

  /** A hold is long once this many records have failed as probes. */
  private static final int LONG_HOLD = 128;

  private final TopicContext<R> topic;
  private final ProbeCandidates<R> candidates;
  private final PartitionState<R> suspectPartition;

  /** For each record that has failed as a probe, the number of the last sweep in which it did. */
  private final Map<PendingRecord<R>, Integer> failedIn = new LinkedHashMap<>();

  /** The partitions in which a probe of this sweep has failed, and the suspect's own. */
  private final Set<PartitionState<R>> failing = new LinkedHashSet<>();

  /** For each partition, the lowest offset of a probe that the sink has confirmed in this sweep. */
  private final Map<PartitionState<R>, Long> lowestConfirmed = new HashMap<>();

  private final Deque<PendingRecord<R>> newRecords = new ArrayDeque<>();
  private @Nullable PendingRecord<R> lastConfirmed;
  private int sweep;
  private int leftForNew;
  private int leftForOlder;

  ProbeSelector(TopicContext<R> topic, ProbeCandidates<R> candidates, PartitionState<R> home) {
    this.topic = topic;
    this.candidates = candidates;
    this.suspectPartition = home;
    failing.add(home);
  }

  void beginSweep() {
    sweep++;
    failing.retainAll(Set.of(suspectPartition));
    lowestConfirmed.clear();
    lastConfirmed = null;
    failedIn.keySet().removeIf(pending -> pending.done() || pending.partition().closed());
    renewBudgets();
    planNewRecords();
  }

  private void renewBudgets() {
    leftForNew = sweep == 1 ? 2 * NEW_RECORD_BUDGET : NEW_RECORD_BUDGET;
    leftForOlder = failedIn.size() < LONG_HOLD ? OLDER_RECORD_BUDGET_AT_FIRST : OLDER_RECORD_BUDGET;
  }

  /**
   * Lists the newly arrived records that this sweep will probe. The partitions take turns, so that
   * a partition with many new records cannot use up the sweep.
   */
  private void planNewRecords() {
    newRecords.clear();
    List<Deque<PendingRecord<R>>> plans = new ArrayList<>();
    for (PartitionState<R> partition : topic.partitions()) {
      Deque<PendingRecord<R>> plan = atDoublingDistances(untriedAtEnd(candidates.scan(partition)));
      if (sweep == 1 && partition.equals(suspectPartition)) {
        newRecords.addAll(plan);
      } else if (!plan.isEmpty()) {
        plan.addFirst(plan.removeLast());
        plans.add(topic.task().random(plans.size() + 1), plan);
      }
    }
    while (!plans.isEmpty()) {
      plans.forEach(plan -> newRecords.add(plan.remove()));
      plans.removeIf(Deque::isEmpty);
    }
  }

  private List<PendingRecord<R>> untriedAtEnd(List<PendingRecord<R>> all) {
    int from = all.size();
    while (from > 0 && !failedIn.containsKey(all.get(from - 1))) {
      from--;
    }
    return all.subList(from, all.size());
  }

  /** The first, second, fourth ... of the records, and the last. */
  private static <T> Deque<T> atDoublingDistances(List<T> records) {
    Deque<T> chosen = new ArrayDeque<>();
    for (int ahead = 1; ahead < records.size(); ahead *= 2) {
      chosen.add(records.get(ahead - 1));
    }
    if (!records.isEmpty()) {
      chosen.add(records.get(records.size() - 1));
    }
    return chosen;
  }

  /** Notes a failed probe, and says whether that record had not failed as a probe before. */
  boolean noteFailed(PendingRecord<R> probe) {
    if (leftForNew > 0) {
      leftForNew--;
    } else {
      leftForOlder--;
    }
    failing.add(probe.partition());
    lastConfirmed = null;
    // Removing and adding the record moves it to the end of the map. The map thus starts with the
    // record that was tried longest ago.
    boolean first = failedIn.remove(probe) == null;
    failedIn.put(probe, sweep);
    return first;
  }

  void noteConfirmed(PendingRecord<R> probe) {
    lowestConfirmed.merge(probe.partition(), probe.slot(), Math::min);
    lastConfirmed = probe;
    renewBudgets();
  }

  /**
   * The next record to try in the search for a probe that succeeds, or null if the sweep is over.
   */
  @Nullable PendingRecord<R> next() {
    PendingRecord<R> next = lastConfirmed == null ? null : untriedNeighbour(lastConfirmed);
    if (next == null) {
      next = nextNewRecord();
    }
    if (next == null) {
      leftForNew = 0;
      next = leftForOlder > 0 ? nextOlderRecord() : null;
    }
    return next;
  }

  /**
   * An untried record next to a confirmed probe, or null. Good records tend to lie together, so
   * this record is likely to succeed. That matters because a failed probe resets the count of
   * rounds in a row in {@link ProbeRounds}.
   */
  private @Nullable PendingRecord<R> untriedNeighbour(PendingRecord<R> landed) {
    PendingRecord<R> neighbour = null;
    for (PendingRecord<R> candidate : candidates.scan(landed.partition())) {
      if (!failedIn.containsKey(candidate)) {
        neighbour = candidate;
        if (candidate.slot() > landed.slot()) {
          break;
        }
      }
    }
    return neighbour;
  }

  private @Nullable PendingRecord<R> nextNewRecord() {
    while (leftForNew > 0 && !newRecords.isEmpty()) {
      PendingRecord<R> planned = newRecords.remove();
      if (!failedIn.containsKey(planned)
          && candidates.scan(planned.partition()).contains(planned)) {
        return planned;
      }
    }
    return null;
  }

  private @Nullable PendingRecord<R> nextOlderRecord() {
    Set<PendingRecord<R>> tried = new HashSet<>();
    List<PendingRecord<R>> widest = List.of();
    for (PartitionState<R> partition : topic.partitions()) {
      List<PendingRecord<R>> all = candidates.scan(partition);
      int from = 0;
      for (int i = 0; i < all.size(); i++) {
        if (failedIn.containsKey(all.get(i))) {
          tried.add(all.get(i));
          from = i + 1;
        } else if (i + 1 - from > widest.size()) {
          widest = all.subList(from, i + 1);
        }
      }
    }
    PendingRecord<R> untried = widest.isEmpty() ? null : widest.get(widest.size() / 2);
    if (untried != null && leftForOlder > 1) {
      return untried;
    }
    // A record that failed during an outage may succeed now, even though the suspect still fails.
    leftForOlder = Math.min(leftForOlder, OLDER_RECORD_BUDGET);
    return failedIn.keySet().stream()
        .filter(each -> tried.contains(each) && !failedInThisSweep(each))
        .findFirst()
        .orElse(untried);
  }

  /**
   * The next record to probe in order to find where a partition's run of consecutive failing
   * records ends. It is null once the end is known in every partition that has such a run.
   */
  @Nullable PendingRecord<R> nextToFindEndOfAnyRun() {
    return failing.stream()
        .map(this::nextToFindEndOfRun)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private @Nullable PendingRecord<R> nextToFindEndOfRun(PartitionState<R> partition) {
    List<PendingRecord<R>> run = belowLowestConfirmed(partition);
    int lastFailed = indexOfLastFailed(run);
    int last = run.size() - 1;
    if (lastFailed == last) {
      return null;
    }
    int doubled = Math.max(0, 2 * lastFailed + 1);
    return run.get(
        Math.min(doubled, hasConfirmedProbe(partition) ? (lastFailed + 1 + last) / 2 : last));
  }

  /** For each partition with a run of consecutive failing records, the last record of that run. */
  List<PendingRecord<R>> endsOfRuns() {
    List<PendingRecord<R>> ends = new ArrayList<>();
    for (PartitionState<R> partition : failing) {
      List<PendingRecord<R>> run = belowLowestConfirmed(partition);
      int lastFailed = indexOfLastFailed(run);
      if (lastFailed >= 0) {
        ends.add(run.get(lastFailed));
      }
    }
    return ends;
  }

  /**
   * Whether the sink has confirmed a probe of this sweep in the partition, after its run of
   * failures.
   */
  boolean hasConfirmedProbe(PartitionState<R> partition) {
    return lowestConfirmed.containsKey(partition);
  }

  private List<PendingRecord<R>> belowLowestConfirmed(PartitionState<R> partition) {
    long landed = lowestConfirmed.getOrDefault(partition, Long.MAX_VALUE);
    return candidates.scan(partition).stream()
        .filter(pending -> pending.slot() < landed && !pending.mustKeepPlace())
        .toList();
  }

  private int indexOfLastFailed(List<PendingRecord<R>> records) {
    int index = records.size() - 1;
    while (index >= 0 && !failedInThisSweep(records.get(index))) {
      index--;
    }
    return index;
  }

  private boolean failedInThisSweep(PendingRecord<R> pending) {
    return failedIn.getOrDefault(pending, -1) == sweep;
  }
}
