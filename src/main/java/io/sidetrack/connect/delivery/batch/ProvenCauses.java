package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.partition.FailureHistory;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.journal.OpenCase;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the errors that probes have shown to come from single records of one topic, and not
 * from an outage. While the sink keeps confirming records, the next record with such an error is
 * set aside at once, with no hold.
 *
 * <p>An error that may come from load is not remembered if a record has lately failed with it and
 * then succeeded. Otherwise one unlucky round of probes against a target that fails at random would
 * send most records to a retry topic.
 */
public final class ProvenCauses {
  /** A proof lapses when the sink has confirmed nothing for this long. */
  private static final long LAPSE_MS = 60_000;

  private static final int MAX_CAUSES = 1_000;

  private record Key(String fingerprint, String target) {}

  private final DeliveryContext context;
  private final FailureHistory history;
  private final Map<Key, OpenCase.Probed> proven = new HashMap<>();
  private final Map<String, Long> clearedAt = new HashMap<>();

  public ProvenCauses(DeliveryContext context, FailureHistory history) {
    this.context = context;
    this.history = history;
  }

  public void add(OpenCase.Probed cause, String target) {
    if (proven.size() >= MAX_CAUSES) {
      proven.clear();
    }
    clearedAt.values().removeIf(this::hasLapsed);
    if (!cause.mayBeLoad() || !clearedAt.containsKey(cause.fingerprint())) {
      proven.put(new Key(cause.fingerprint(), target), cause);
    }
  }

  /** What was proven of this error for records with this target, or null. */
  public OpenCase.@Nullable Probed find(String fingerprint, String target) {
    dropLapsed();
    return proven.get(new Key(fingerprint, target));
  }

  /**
   * Forgets the lapsed proofs. Call it before noting a confirmation too, because the new
   * confirmation would make a lapsed proof look current.
   */
  void dropLapsed() {
    if (!proven.isEmpty()) {
      proven
          .entrySet()
          .removeIf(
              each ->
                  hasLapsed(
                      history.confirmedAt(targetToWatch(each.getValue(), each.getKey().target()))));
    }
  }

  /**
   * The target whose confirmations count as evidence about a proven error, or an empty string for
   * any target. A confirmed record of another target shows only that the sink is not overloaded, so
   * it counts only if the error may come from load.
   */
  static String targetToWatch(OpenCase.Probed cause, String target) {
    return cause.mayBeLoad() ? "" : target;
  }

  /** Notes that a record which had failed with this error has been delivered unchanged. */
  public void noteCleared(String fingerprint) {
    clearedAt.values().removeIf(this::hasLapsed);
    clearedAt.put(fingerprint, context.now());
    proven.keySet().removeIf(key -> key.fingerprint().equals(fingerprint));
  }

  private boolean hasLapsed(long time) {
    return context.now() - time > LAPSE_MS;
  }
}
