package io.sidetrack.connect.triage;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Description;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Skip;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Counts cases, or the letters of a DLQ that has no cases, by state and by cause. */
public final class Census {
  private final Map<String, Group> byFingerprint = new HashMap<>();
  private final Map<OpenCase.State, Long> byState = new EnumMap<>(OpenCase.State.class);
  private long oldest;
  private long oldestWaiting;
  private long pendingRequests;
  private long parked;

  private record Key(TopicPartition source, long hash) {
    Key(Case c) {
      this(c.source(), c.entry().keyHash());
    }
  }

  private static final class Group {
    final String fingerprint;
    Address example;
    @Nullable Case exampleCase;
    @Nullable Failure failure;
    long retrying;
    long dead;
    long overtaken;
    long behind;
    long oldest;

    Group(String fingerprint, Address example) {
      this.fingerprint = fingerprint;
      this.example = example;
    }

    Status.Cause toCause() {
      return new Status.Cause(
          fingerprint, retrying, dead, overtaken, behind, oldest, example, failure);
    }
  }

  /** Counts cases that are in offset order within each source partition. */
  static Census of(List<Case> cases, String ordering) {
    Census counts = new Census();
    cases.forEach(counts::add);
    // A waiting record counts once, for the first case in its key's line.
    Map<Key, long[]> waiting = new HashMap<>();
    for (Case c : cases) {
      if (c.state() == OpenCase.State.WAITING) {
        waiting.computeIfAbsent(new Key(c), key -> new long[1])[0]++;
      }
    }
    for (Case c : cases) {
      long[] line = waiting.isEmpty() || !c.blocksKey(ordering) ? null : waiting.remove(new Key(c));
      Group group = line == null ? null : counts.byFingerprint.get(c.entry().fingerprint());
      if (line != null && group != null) {
        group.behind += line[0];
      }
    }
    return counts;
  }

  private void add(Case c) {
    OpenCase open = c.entry();
    count(open.state(), open.since());
    pendingRequests += open.note() == null ? 0 : 1;
    parked += c.parked() ? 1 : 0;
    if (open.fingerprint() != null) {
      Group group = count(open.fingerprint(), c.id(), open.state(), open.since());
      group.overtaken += open.overtaken() ? 1 : 0;
      // A case that is being replayed has its request's letter, which names no failure.
      if (group.exampleCase == null || (group.dead == 1 && c.state() == OpenCase.State.DEAD)) {
        group.exampleCase = c;
        group.example = c.id();
      }
    }
  }

  /** Counts the accepted skip of one record as a request that is not yet carried out. */
  void add(Skip skip) {
    pendingRequests += skip.cause() == null ? 1 : 0;
  }

  /** Counts a letter as dead. */
  public void add(Item stored) {
    count(OpenCase.State.DEAD, stored.since());
    Failure failure = stored.failedRecord().failure();
    if (failure != null) {
      Group group = count(failure.fingerprint(), stored.id(), OpenCase.State.DEAD, stored.since());
      group.failure = requireNonNullElse(group.failure, failure);
    }
  }

  private void count(OpenCase.State state, long since) {
    byState.merge(state, 1L, Long::sum);
    oldest = earlier(oldest, since);
    if (state == OpenCase.State.WAITING) {
      oldestWaiting = earlier(oldestWaiting, since);
    }
  }

  private Group count(String fingerprint, Address id, OpenCase.State state, long since) {
    Group group = byFingerprint.computeIfAbsent(fingerprint, same -> new Group(fingerprint, id));
    group.dead += state == OpenCase.State.DEAD ? 1 : 0;
    group.retrying += state == OpenCase.State.DEAD ? 0 : 1;
    group.oldest = earlier(group.oldest, since);
    return group;
  }

  private static long earlier(long known, long time) {
    return known == 0 ? time : Math.min(known, time);
  }

  /** A case of each of the largest causes. */
  List<Case> exampleCases(int limit) {
    return largestFirst().limit(limit).flatMap(g -> Stream.ofNullable(g.exampleCase)).toList();
  }

  void attachFailure(Failure failure) {
    Group group = byFingerprint.get(failure.fingerprint());
    if (group != null) {
      group.failure = failure;
    }
  }

  /** Largest first. */
  public List<Status.Cause> causes() {
    return largestFirst().map(Group::toCause).toList();
  }

  private Stream<Group> largestFirst() {
    return byFingerprint.values().stream()
        .sorted(
            Comparator.comparingLong((Group group) -> -(group.dead + group.retrying))
                .thenComparing(group -> group.fingerprint));
  }

  public long count(OpenCase.State state) {
    return byState.getOrDefault(state, 0L);
  }

  /** When the oldest was set aside; 0 if there is none. */
  public long oldest() {
    return oldest;
  }

  Status toStatus(
      Description description,
      boolean running,
      List<Status.Held> holds,
      List<Status.SkippedCause> skippedCauses) {
    Status.Flow flow = holds.isEmpty() ? Status.Flow.FLOWING : Status.Flow.HOLDING;
    return new Status(
        description.connector(),
        running ? flow : Status.Flow.NOT_RUNNING,
        description.ordering(),
        holds,
        skippedCauses,
        count(OpenCase.State.WAITING),
        parked,
        count(OpenCase.State.RETRYING),
        count(OpenCase.State.DEAD),
        oldest,
        oldestWaiting,
        pendingRequests,
        causes());
  }
}
