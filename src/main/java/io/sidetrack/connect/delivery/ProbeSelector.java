package io.sidetrack.connect.delivery;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Chooses which record to probe next. Probes come in sweeps, one after each back-off.
 *
 * <p>The first sweep goes 1, 2, 4, 8 ... records ahead in the suspect's partition, and to its last
 * one. Every sweep then tries a few records of any partition: the newest ones, and some at random.
 * So a long outage costs the target little, and yet every record that could land is tried in the
 * end.
 *
 * <pre>
 * suspect  x x . x . . . x . . . . . . . o     x failed, o landed
 *                        x . . . x . o . o     halving back to where the run ends
 * </pre>
 */
final class ProbeSelector<R> {
  /** How many records a sweep tries in any partition, unless one lands. */
  private static final int SCATTERED_PROBES = 4;

  private final TopicContext<R> topic;
  private final ProbeCandidates<R> candidates;
  private final PartitionState<R> home;

  /** For each record that has failed as a probe, the number of the last sweep in which it did. */
  private final Map<PendingRecord<R>, Integer> failedIn = new HashMap<>();

  /** The partitions in which a probe of this sweep has failed, and the suspect's own. */
  private final Set<PartitionState<R>> failing = new LinkedHashSet<>();

  /** For each partition, the lowest offset at which a probe of this sweep has landed. */
  private final Map<PartitionState<R>, Long> lowestLanded = new HashMap<>();

  private @Nullable PendingRecord<R> lastLanded;
  private int sweep;
  private int scatteredLeft;

  ProbeSelector(TopicContext<R> topic, ProbeCandidates<R> candidates, PartitionState<R> home) {
    this.topic = topic;
    this.candidates = candidates;
    this.home = home;
    failing.add(home);
  }

  void beginSweep() {
    sweep++;
    scatteredLeft = SCATTERED_PROBES;
    failing.retainAll(Set.of(home));
    lowestLanded.clear();
    lastLanded = null;
    failedIn.keySet().removeIf(pending -> pending.done || pending.partition.closed());
  }

  /** Notes a failed probe, and says whether that record had not failed as a probe before. */
  boolean failed(PendingRecord<R> probe) {
    failing.add(probe.partition);
    lastLanded = null;
    return failedIn.put(probe, sweep) == null;
  }

  void landed(PendingRecord<R> probe) {
    lowestLanded.merge(probe.partition, probe.slot(), Math::min);
    lastLanded = probe;
    scatteredLeft = SCATTERED_PROBES;
  }

  /** The next record to try in the search for one that lands, or null if the sweep is over. */
  @Nullable PendingRecord<R> next() {
    PendingRecord<R> next = lastLanded == null ? null : untriedNeighbour(lastLanded);
    if (next == null && sweep == 1) {
      next = nextInRun(home);
    }
    return next == null && scatteredLeft > 0 ? scattered() : next;
  }

  /** Good records tend to lie together, and a round needs its probe to land at the first try. */
  private @Nullable PendingRecord<R> untriedNeighbour(PendingRecord<R> landed) {
    PendingRecord<R> neighbour = null;
    for (PendingRecord<R> candidate : candidates.in(landed.partition)) {
      if (!failedIn.containsKey(candidate)) {
        neighbour = candidate;
        if (candidate.slot() > landed.slot()) {
          break;
        }
      }
    }
    return neighbour;
  }

  private @Nullable PendingRecord<R> scattered() {
    scatteredLeft--;
    List<PendingRecord<R>> newest = new ArrayList<>();
    List<PendingRecord<R>> untried = new ArrayList<>();
    List<PendingRecord<R>> triedEarlier = new ArrayList<>();
    for (PartitionState<R> partition : topic.partitions()) {
      List<PendingRecord<R>> all = candidates.in(partition);
      for (PendingRecord<R> candidate : all) {
        if (!failedIn.containsKey(candidate)) {
          (candidate.equals(all.get(all.size() - 1)) ? newest : untried).add(candidate);
        } else if (!failedInThisSweep(candidate)) {
          triedEarlier.add(candidate);
        }
      }
    }
    // The last two probes of a sweep are kept for older records, or steady traffic would starve
    // them.
    List<List<PendingRecord<R>>> preferred =
        switch (scatteredLeft) {
          case 0 -> List.of(triedEarlier, untried, newest);
          case 1 -> List.of(untried, newest, triedEarlier);
          default -> List.of(newest, untried, triedEarlier);
        };
    return preferred.stream()
        .filter(some -> !some.isEmpty())
        .findFirst()
        .map(some -> some.get(topic.task().random(some.size())))
        .orElse(null);
  }

  /** The next record to try in the search for the ends of the runs, or null if all are found. */
  @Nullable PendingRecord<R> nextInAnyRun() {
    return failing.stream().map(this::nextInRun).filter(Objects::nonNull).findFirst().orElse(null);
  }

  private @Nullable PendingRecord<R> nextInRun(PartitionState<R> partition) {
    List<PendingRecord<R>> run = belowLowestLanded(partition);
    int lastFailed = lastFailedAmong(run);
    int last = run.size() - 1;
    if (lastFailed == last) {
      return null;
    }
    int doubled = Math.max(0, 2 * lastFailed + 1);
    return run.get(Math.min(doubled, hasLanded(partition) ? (lastFailed + 1 + last) / 2 : last));
  }

  /** The last record of each run of failures. */
  List<PendingRecord<R>> endsOfRuns() {
    List<PendingRecord<R>> ends = new ArrayList<>();
    for (PartitionState<R> partition : failing) {
      List<PendingRecord<R>> run = belowLowestLanded(partition);
      int lastFailed = lastFailedAmong(run);
      if (lastFailed >= 0) {
        ends.add(run.get(lastFailed));
      }
    }
    return ends;
  }

  /** Whether a probe of this sweep has landed in the partition, behind its run of failures. */
  boolean hasLanded(PartitionState<R> partition) {
    return lowestLanded.containsKey(partition);
  }

  private List<PendingRecord<R>> belowLowestLanded(PartitionState<R> partition) {
    long landed = lowestLanded.getOrDefault(partition, Long.MAX_VALUE);
    return candidates.in(partition).stream()
        .filter(pending -> pending.slot() < landed && !pending.inPlace())
        .toList();
  }

  private int lastFailedAmong(List<PendingRecord<R>> records) {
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
