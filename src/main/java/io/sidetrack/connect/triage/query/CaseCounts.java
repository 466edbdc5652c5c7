package io.sidetrack.connect.triage.query;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.Failure;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Counts cases, or the letters of a DLQ that has no cases, by state and by cause. */
public final class CaseCounts {
  private final Map<String, CauseCounts> byFingerprint = new HashMap<>();
  private final Map<OpenCase.State, Long> byState = new EnumMap<>(OpenCase.State.class);
  private long oldest;
  private long oldestWaiting;
  private long pendingRequests;
  private long parked;

  private record Key(TopicPartition source, long hash) {
    Key(CaseSummary c) {
      this(c.source(), c.entry().keyHash());
    }
  }

  private static final class CauseCounts {
    final String fingerprint;
    RecordAddress example;
    @Nullable CaseSummary exampleCase;
    @Nullable Failure failure;
    long retrying;
    long dead;
    long overtaken;
    long behind;
    long oldest;

    CauseCounts(String fingerprint, RecordAddress example) {
      this.fingerprint = fingerprint;
      this.example = example;
    }

    ConnectorStatus.Cause toCause() {
      return new ConnectorStatus.Cause(
          fingerprint, retrying, dead, overtaken, behind, oldest, example, failure);
    }
  }

  /** Counts cases that are in offset order within each source partition. */
  public static CaseCounts of(List<CaseSummary> cases, String orderingName) {
    Ordering ordering = Ordering.fromJournal(orderingName);
    CaseCounts counts = new CaseCounts();
    cases.forEach(counts::add);
    // A waiting record counts once, for the first case in its key's line.
    Map<Key, long[]> waiting = new HashMap<>();
    for (CaseSummary c : cases) {
      if (c.state() == OpenCase.State.WAITING) {
        waiting.computeIfAbsent(new Key(c), key -> new long[1])[0]++;
      }
    }
    for (CaseSummary c : cases) {
      long[] line = waiting.isEmpty() || !c.blocksKey(ordering) ? null : waiting.remove(new Key(c));
      CauseCounts group = line == null ? null : counts.byFingerprint.get(c.entry().fingerprint());
      if (line != null && group != null) {
        group.behind += line[0];
      }
    }
    return counts;
  }

  private void add(CaseSummary c) {
    OpenCase open = c.entry();
    count(open.state(), open.since());
    pendingRequests += open.note() == null ? 0 : 1;
    parked += c.parked() ? 1 : 0;
    if (open.fingerprint() != null) {
      CauseCounts group = count(open.fingerprint(), c.id(), open.state(), open.since());
      group.overtaken += open.overtaken() ? 1 : 0;
      // A case that is being replayed has its request's letter, which names no failure.
      if (group.exampleCase == null || (group.dead == 1 && c.state() == OpenCase.State.DEAD)) {
        group.exampleCase = c;
        group.example = c.id();
      }
    }
  }

  /** Counts the accepted skip of one record as a request that is not yet carried out. */
  public void add(AcceptedSkip skip) {
    pendingRequests += skip.cause() == null ? 1 : 0;
  }

  /** Counts a letter as dead. */
  public void add(StoredRecord stored) {
    count(OpenCase.State.DEAD, stored.since());
    Failure failure = stored.failedRecord().failure();
    if (failure != null) {
      CauseCounts group =
          count(failure.fingerprint(), stored.id(), OpenCase.State.DEAD, stored.since());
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

  private CauseCounts count(
      String fingerprint, RecordAddress id, OpenCase.State state, long since) {
    CauseCounts group =
        byFingerprint.computeIfAbsent(fingerprint, same -> new CauseCounts(fingerprint, id));
    group.dead += state == OpenCase.State.DEAD ? 1 : 0;
    group.retrying += state == OpenCase.State.DEAD ? 0 : 1;
    group.oldest = earlier(group.oldest, since);
    return group;
  }

  private static long earlier(long known, long time) {
    return known == 0 ? time : Math.min(known, time);
  }

  /** A case of each of the largest causes. */
  public List<CaseSummary> exampleCases(int limit) {
    return largestFirst().limit(limit).flatMap(g -> Stream.ofNullable(g.exampleCase)).toList();
  }

  public void attachFailure(Failure failure) {
    CauseCounts group = byFingerprint.get(failure.fingerprint());
    if (group != null) {
      group.failure = failure;
    }
  }

  /** Largest first. */
  public List<ConnectorStatus.Cause> causes() {
    return largestFirst().map(CauseCounts::toCause).toList();
  }

  private Stream<CauseCounts> largestFirst() {
    return byFingerprint.values().stream()
        .sorted(
            Comparator.comparingLong((CauseCounts group) -> -(group.dead + group.retrying))
                .thenComparing(group -> group.fingerprint));
  }

  public long count(OpenCase.State state) {
    return byState.getOrDefault(state, 0L);
  }

  /** When the oldest was set aside; 0 if there is none. */
  public long oldest() {
    return oldest;
  }

  public ConnectorStatus toStatus(
      ConnectorDescription description,
      boolean running,
      List<ConnectorStatus.HoldGroup> holds,
      List<ConnectorStatus.SkippedCause> skippedCauses) {
    ConnectorStatus.Flow flow =
        holds.isEmpty() ? ConnectorStatus.Flow.FLOWING : ConnectorStatus.Flow.HOLDING;
    return new ConnectorStatus(
        description.connector(),
        running ? flow : ConnectorStatus.Flow.NOT_RUNNING,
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
