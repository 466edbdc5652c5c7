package io.sidetrack.connect.triage;

import io.sidetrack.connect.letter.Address;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The outcomes of a run of requests, as they come in. It is thread-safe. */
public final class Outcomes {
  private final List<Outcome> all = new ArrayList<>();
  private final Map<Outcome.Kind, Long> counts = new EnumMap<>(Outcome.Kind.class);

  /** Returns the outcome's number. */
  public synchronized int add(Outcome outcome) {
    all.add(outcome);
    counts.merge(outcome.kind(), 1L, Long::sum);
    return all.size() - 1;
  }

  synchronized Outcome get(int number) {
    return all.get(number);
  }

  synchronized void set(int number, Outcome outcome) {
    counts.merge(all.set(number, outcome).kind(), -1L, Long::sum);
    counts.merge(outcome.kind(), 1L, Long::sum);
  }

  public synchronized long count(Outcome.Kind kind) {
    return counts.getOrDefault(kind, 0L);
  }

  public synchronized int size() {
    return all.size();
  }

  /** The records that had this outcome. */
  public synchronized List<Address> ids(Outcome.Kind kind) {
    return all.stream()
        .filter(each -> each.kind() == kind)
        .map(Outcome::id)
        .filter(Objects::nonNull)
        .toList();
  }

  /** In the order of the requests. */
  public synchronized List<Outcome> list() {
    return List.copyOf(all);
  }
}
