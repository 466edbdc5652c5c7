package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.Hold;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The open holds. Each is loud: it is logged, announced as an event, and shown in the journal. */
final class HoldRegistry {
  private static final Logger log = LoggerFactory.getLogger(HoldRegistry.class);
  private static final long REMINDER_MS = 60_000;

  /** What a hold stops. */
  enum Kind {
    /** Everything, but for the line that tries the sink again. */
    SINK,
    /** The same, for one topic. */
    TOPIC,
    /** All but one record per back-off, after a run of unknown errors. */
    SLOWDOWN,
    /** The source, while there are too many open cases. */
    LIMIT,
    /** The partitions for which Kafka refuses a write or a read. */
    STORE
  }

  /** A kind of hold, and its topic if it has one. */
  record Scope(Kind kind, @Nullable String topic) {
    static final Scope SINK = new Scope(Kind.SINK, null);
    static final Scope LIMIT = new Scope(Kind.LIMIT, null);
    static final Scope STORE = new Scope(Kind.STORE, null);

    @Override
    public String toString() {
      return topic == null ? "the connector" : "topic " + topic;
    }
  }

  private record Open(Hold hold, Failure failure, long loggedAt) {}

  private final DeliveryContext context;
  private final PendingWrites events;
  private final Map<Scope, Open> open = new LinkedHashMap<>();

  HoldRegistry(DeliveryContext context, PendingWrites events) {
    this.context = context;
    this.events = events;
  }

  boolean isEmpty() {
    return open.isEmpty();
  }

  @Nullable Hold get(Scope scope) {
    Open hold = open.get(scope);
    return hold == null ? null : hold.hold();
  }

  /** When the longest open hold began, or 0. */
  long since() {
    return open.values().stream().mapToLong(each -> each.hold().since()).min().orElse(0);
  }

  /** Begins the hold, or notes its latest cause. */
  void hold(Scope scope, Failure failure, String advice) {
    long now = context.now();
    Open before = open.get(scope);
    long since = before == null ? now : before.hold().since();
    long loggedAt = before == null ? 0 : before.loggedAt();
    boolean news = before == null || !before.failure().code().equals(failure.code());
    if (news || now - loggedAt >= REMINDER_MS) {
      loggedAt = now;
      log.warn(
          "Holding {} since {}: {}. {}",
          scope,
          Instant.ofEpochMilli(since),
          LogText.of(failure),
          advice);
    }
    Hold hold =
        new Hold(
            since,
            context.config.task(),
            failure.code(),
            failure.rootCause(),
            advice,
            null,
            null,
            null);
    open.put(scope, new Open(hold, failure, loggedAt));
    if (before == null) {
      publish(Event.Type.HOLD_BEGAN, scope, failure, since, advice);
    }
  }

  /** Ends the hold if it is open. */
  void end(Scope scope, String why) {
    Open ended = open.remove(scope);
    if (ended != null) {
      long since = ended.hold().since();
      log.info("No longer holding {} after {} s: {}", scope, (context.now() - since) / 1000, why);
      publish(Event.Type.HOLD_ENDED, scope, ended.failure(), since, why);
      context.wakeAt(0);
    }
  }

  private void publish(Event.Type type, Scope scope, Failure failure, long since, String detail) {
    publish(context.event(type).topic(scope.topic()).cause(failure).since(since).detail(detail));
  }

  /**
   * Sends an event that is about no one case. It is left out if Kafka has long been refusing them.
   */
  void publish(Event.Builder event) {
    if (!events.isFull()) {
      events.addEvent(event::build);
    }
  }

  /** Stops the task if an outage has outlasted the user's patience. */
  void checkTimeout() {
    Duration timeout = context.config.outageTimeout();
    if (timeout == null) {
      return;
    }
    open.forEach(
        (scope, each) -> {
          boolean outage = scope.kind() != Kind.SLOWDOWN && scope.kind() != Kind.LIMIT;
          if (outage && context.isTime(each.hold().since() + timeout.toMillis())) {
            throw new ConnectException(
                "Held %s for longer than sidetrack.outage.timeout: %s. %s Nothing is lost: restart the task once that is mended."
                    .formatted(scope, LogText.of(each.failure()), each.hold().advice()));
          }
        });
  }
}
