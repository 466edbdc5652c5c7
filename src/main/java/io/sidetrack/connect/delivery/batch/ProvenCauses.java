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
  /**
   * A remembered error is forgotten when the sink has confirmed no record for this long. {@link
   * #sinkTopicToWatch} says which records count.
   */
  private static final long LAPSE_MS = 60_000;

  private static final int MAX_CAUSES = 1_000;

  private record Key(String fingerprint, String sinkTopic) {}

  private final DeliveryContext context;
  private final FailureHistory history;
  private final Map<Key, OpenCase.Probed> proven = new HashMap<>();
  private final Map<String, Long> clearedAt = new HashMap<>();

  public ProvenCauses(DeliveryContext context, FailureHistory history) {
    this.context = context;
    this.history = history;
  }

  public void add(OpenCase.Probed cause, String sinkTopic) {
    if (proven.size() >= MAX_CAUSES) {
      proven.clear();
    }
    clearedAt.values().removeIf(this::hasLapsed);
    if (!cause.mayBeLoad() || !clearedAt.containsKey(cause.fingerprint())) {
      proven.put(new Key(cause.fingerprint(), sinkTopic), cause);
    }
  }

  /**
   * The probes' finding that this error comes from single records of this sink topic (the topic
   * name after the transforms), or null if no such finding is remembered.
   */
  public OpenCase.@Nullable Probed find(String fingerprint, String sinkTopic) {
    dropLapsed();
    return proven.get(new Key(fingerprint, sinkTopic));
  }

  /**
   * Forgets each error for which the sink has confirmed no record in {@link #LAPSE_MS}. Also call
   * this before recording a confirmation, because the new confirmation would make an outdated
   * finding look current.
   */
  void dropLapsed() {
    if (!proven.isEmpty()) {
      proven
          .entrySet()
          .removeIf(
              each ->
                  hasLapsed(
                      history.confirmedAt(
                          sinkTopicToWatch(each.getValue(), each.getKey().sinkTopic()))));
    }
  }

  /**
   * The sink topic whose confirmed records count as evidence that this error is not an outage, or
   * an empty string if every record counts. A confirmed record of another sink topic shows only
   * that the sink is not overloaded, so it counts only if the error may come from load.
   */
  static String sinkTopicToWatch(OpenCase.Probed cause, String sinkTopic) {
    return cause.mayBeLoad() ? "" : sinkTopic;
  }

  /**
   * Forgets this error, because a record that had failed with it has now been delivered unchanged.
   */
  public void forgetClearedError(String fingerprint) {
    clearedAt.values().removeIf(this::hasLapsed);
    clearedAt.put(fingerprint, context.now());
    proven.keySet().removeIf(key -> key.fingerprint().equals(fingerprint));
  }

  private boolean hasLapsed(long time) {
    return context.now() - time > LAPSE_MS;
  }
}
