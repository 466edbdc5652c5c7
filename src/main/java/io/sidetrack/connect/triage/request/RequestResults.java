package io.sidetrack.connect.triage.request;

import io.sidetrack.connect.letter.RecordAddress;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The outcomes of a run of requests, as they come in. It is thread-safe. */
public final class RequestResults {
  private final List<RequestResult> all = new ArrayList<>();
  private final Map<RequestResult.Kind, Long> counts = new EnumMap<>(RequestResult.Kind.class);

  /** Returns the outcome's number. */
  public synchronized int add(RequestResult outcome) {
    all.add(outcome);
    counts.merge(outcome.kind(), 1L, Long::sum);
    return all.size() - 1;
  }

  synchronized RequestResult get(int number) {
    return all.get(number);
  }

  synchronized void set(int number, RequestResult outcome) {
    counts.merge(all.set(number, outcome).kind(), -1L, Long::sum);
    counts.merge(outcome.kind(), 1L, Long::sum);
  }

  public synchronized long count(RequestResult.Kind kind) {
    return counts.getOrDefault(kind, 0L);
  }

  public synchronized int size() {
    return all.size();
  }

  /** The records that had this outcome. */
  public synchronized List<RecordAddress> ids(RequestResult.Kind kind) {
    return all.stream()
        .filter(each -> each.kind() == kind)
        .map(RequestResult::id)
        .filter(Objects::nonNull)
        .toList();
  }

  /** In the order of the requests. */
  public synchronized List<RequestResult> list() {
    return List.copyOf(all);
  }
}
