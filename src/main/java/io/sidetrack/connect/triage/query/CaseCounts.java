package io.sidetrack.connect.triage.query;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.Failure;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Counts open cases by state and by cause. It can also count the dead letters of a DLQ that has no
 * journal, such as another tool's. It is not thread-safe.
 */
public final class CaseCounts {
  private final Map<String, CauseCounts> byFingerprint = new HashMap<>();
  private final Map<OpenCase.State, Long> byState = new EnumMap<>(OpenCase.State.class);
  private long oldestSetAsideAt;
  private long oldestWaiting;
  private long pendingRequests;
  private long parked;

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

  /** Counts the cases, which must be in offset order within each source partition. */
  public static CaseCounts of(List<CaseSummary> cases, String orderingName) {
    CaseCounts counts = new CaseCounts();
    cases.forEach(counts::add);
    BlockingCauses blocking = BlockingCauses.of(cases, orderingName);
    for (CaseSummary c : cases) {
      String cause = blocking.causeBlocking(c);
      CauseCounts group = cause == null ? null : counts.byFingerprint.get(cause);
      if (group != null) {
        group.behind++;
      }
    }
    return counts;
  }

  private void add(CaseSummary c) {
    OpenCase open = c.entry();
    addToStateCounts(open.state(), open.since());
    pendingRequests += open.requests().pending() == null ? 0 : 1;
    parked += c.parked() ? 1 : 0;
    if (open.fingerprint() != null) {
      CauseCounts group = addToCauseCounts(open.fingerprint(), c.id(), open.state(), open.since());
      group.overtaken += open.overtaken() ? 1 : 0;
      // Prefer a dead case as the cause's example. A retrying case may be a replay, and its stored
      // record is then the replay request, which has no headers that describe the failure.
      if (group.exampleCase == null || (group.dead == 1 && c.state() == OpenCase.State.DEAD)) {
        group.exampleCase = c;
        group.example = c.id();
      }
    }
  }

  /**
   * Counts a skip that a task has accepted as a pending request, if the skip is for a single
   * record. A skip of all the records with one cause is not counted.
   */
  public void add(AcceptedSkip skip) {
    pendingRequests += skip.cause() == null ? 1 : 0;
  }

  /** Counts a record that was read from a DLQ as a dead letter. */
  public void add(StoredRecord stored) {
    addToStateCounts(OpenCase.State.DEAD, stored.setAsideAt());
    Failure failure = stored.failedRecord().failure();
    if (failure != null) {
      CauseCounts group =
          addToCauseCounts(
              failure.fingerprint(), stored.id(), OpenCase.State.DEAD, stored.setAsideAt());
      group.failure = requireNonNullElse(group.failure, failure);
    }
  }

  private void addToStateCounts(OpenCase.State state, long since) {
    byState.merge(state, 1L, Long::sum);
    oldestSetAsideAt = earlierTime(oldestSetAsideAt, since);
    if (state == OpenCase.State.WAITING) {
      oldestWaiting = earlierTime(oldestWaiting, since);
    }
  }

  private CauseCounts addToCauseCounts(
      String fingerprint, RecordAddress id, OpenCase.State state, long since) {
    CauseCounts group =
        byFingerprint.computeIfAbsent(fingerprint, same -> new CauseCounts(fingerprint, id));
    group.dead += state == OpenCase.State.DEAD ? 1 : 0;
    group.retrying += state == OpenCase.State.DEAD ? 0 : 1;
    group.oldest = earlierTime(group.oldest, since);
    return group;
  }

  private static long earlierTime(long known, long time) {
    return known == 0 ? time : Math.min(known, time);
  }

  /** One example case for each of the largest causes. */
  public List<CaseSummary> exampleCases(int limit) {
    return causesLargestFirst()
        .limit(limit)
        .flatMap(g -> Stream.ofNullable(g.exampleCase))
        .toList();
  }

  /**
   * Stores a failure, which was read from an example record, as the details of the cause that has
   * the same fingerprint.
   */
  public void attachFailure(Failure failure) {
    CauseCounts group = byFingerprint.get(failure.fingerprint());
    if (group != null) {
      group.failure = failure;
    }
  }

  /** The causes, largest first. */
  public List<ConnectorStatus.Cause> causes() {
    return causesLargestFirst().map(CauseCounts::toCause).toList();
  }

  private Stream<CauseCounts> causesLargestFirst() {
    return byFingerprint.values().stream()
        .sorted(
            Comparator.comparingLong((CauseCounts group) -> -(group.dead + group.retrying))
                .thenComparing(group -> group.fingerprint));
  }

  public long count(OpenCase.State state) {
    return byState.getOrDefault(state, 0L);
  }

  /** When the oldest counted record was set aside, in epoch milliseconds; 0 if none was counted. */
  public long oldestSetAsideAt() {
    return oldestSetAsideAt;
  }

  public ConnectorStatus toStatus(
      ConnectorDescription description,
      List<ConnectorStatus.HoldGroup> holds,
      List<ConnectorStatus.SkippedCause> skippedCauses) {
    return new ConnectorStatus(
        description.connector(),
        description.ordering(),
        holds,
        skippedCauses,
        count(OpenCase.State.WAITING),
        parked,
        count(OpenCase.State.RETRYING),
        count(OpenCase.State.DEAD),
        oldestSetAsideAt,
        oldestWaiting,
        pendingRequests,
        causes());
  }
}
