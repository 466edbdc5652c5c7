package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.OpenCase;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The errors of one topic that probes have shown to be single records' own. While the sink keeps
 * confirming records, the next record with such an error is set aside with no hold.
 *
 * <p>An error that has lately passed by itself is never kept as proven. Otherwise one unlucky proof
 * against a target that fails at random would send most records to a retry topic.
 */
final class ProvenCauses {
  /** A proof lapses when the sink has confirmed nothing for this long. */
  private static final long LAPSE_MS = 60_000;

  private static final int MOST_CAUSES = 1_000;

  private record Key(String fingerprint, String target) {}

  private final DeliveryContext context;
  private final FailureHistory history;
  private final Map<Key, OpenCase.Probed> proven = new HashMap<>();
  private final Map<String, Long> passedAt = new HashMap<>();

  ProvenCauses(DeliveryContext context, FailureHistory history) {
    this.context = context;
    this.history = history;
  }

  void add(OpenCase.Probed cause, String target) {
    if (proven.size() >= MOST_CAUSES) {
      proven.clear();
    }
    passedAt.values().removeIf(this::hasLapsed);
    if (!cause.mayBeLoad() || !passedAt.containsKey(cause.fingerprint())) {
      proven.put(new Key(cause.fingerprint(), target), cause);
    }
  }

  /** What was proven of this error for records with this target, or null. */
  OpenCase.@Nullable Probed find(String fingerprint, String target) {
    dropIfLapsed();
    return proven.get(new Key(fingerprint, target));
  }

  /** Call it before each confirmation is noted too, so that a lapsed proof does not come back. */
  void dropIfLapsed() {
    if (!proven.isEmpty() && hasLapsed(history.confirmedAt())) {
      proven.clear();
    }
  }

  /** Notes that a record which had failed with this error has landed unchanged. */
  void passedByItself(String fingerprint) {
    passedAt.values().removeIf(this::hasLapsed);
    passedAt.put(fingerprint, context.now());
    proven.keySet().removeIf(key -> key.fingerprint().equals(fingerprint));
  }

  private boolean hasLapsed(long time) {
    return context.now() - time > LAPSE_MS;
  }
}
