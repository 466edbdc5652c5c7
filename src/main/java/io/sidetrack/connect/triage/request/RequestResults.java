package io.sidetrack.connect.triage.request;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.text.Quoting;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The results of a session's requests, which are updated as the answers arrive. It is thread-safe.
 */
public final class RequestResults {
  private static final Logger log = LoggerFactory.getLogger(RequestResults.class);
  private final List<RequestResult> all = new ArrayList<>();
  private final Map<RequestResult.Kind, Long> counts = new EnumMap<>(RequestResult.Kind.class);

  /** Returns the index under which the result can later be read or replaced. */
  public synchronized int add(RequestResult result) {
    all.add(result);
    counts.merge(result.kind(), 1L, Long::sum);
    return all.size() - 1;
  }

  synchronized RequestResult get(int index) {
    return all.get(index);
  }

  synchronized void set(int index, RequestResult result) {
    log.debug(
        "The result of the request about {} is: {}", Quoting.forLog(result.id()), result.kind());
    counts.merge(all.set(index, result).kind(), -1L, Long::sum);
    counts.merge(result.kind(), 1L, Long::sum);
  }

  public synchronized long count(RequestResult.Kind kind) {
    return counts.getOrDefault(kind, 0L);
  }

  public synchronized int size() {
    return all.size();
  }

  /** The ids of the records whose result is of this kind. */
  public synchronized List<RecordAddress> ids(RequestResult.Kind kind) {
    return all.stream()
        .filter(each -> each.kind() == kind)
        .map(RequestResult::id)
        .filter(Objects::nonNull)
        .toList();
  }

  /** A copy of all the results, in the order of the requests. */
  public synchronized List<RequestResult> list() {
    return List.copyOf(all);
  }
}
