package io.sidetrack.connect.delivery.hold;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.port.TaskFailureException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.LogText;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.text.SuggestedCommands;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The task's open holds. Each hold is logged, published as an event, and written to the journal,
 * where {@code sidetrack status} reads it.
 *
 * <p>A hold's start time says how long no record has moved, and {@code sidetrack.outage.timeout}
 * counts from it. The start time is therefore kept when the hold changes its scope, and when a
 * rebalance hands a held partition to this task.
 */
public final class HoldRegistry {
  private static final Logger log = LoggerFactory.getLogger(HoldRegistry.class);
  private static final long REMINDER_MS = 60_000;

  /** How long the event of a hold is delayed at most, while the hold may still end by itself. */
  private static final long UNDECIDED_MS = 5_000;

  private static final class Open {
    final long since;
    final long openedAt;
    HoldCause cause;
    long timeoutFrom;
    long loggedAt;
    long publishFrom;
    boolean published;

    Open(long since, long openedAt, HoldCause cause) {
      this.since = since;
      this.openedAt = openedAt;
      this.cause = cause;
      this.timeoutFrom = since;
    }
  }

  private final DeliveryContext context;
  private final PendingWrites events;
  private final ToLongFunction<HoldScope> inheritedSince;
  private final Map<HoldScope, Open> open = new LinkedHashMap<>();

  /** For each killed task, the start time of the hold whose end this task last announced. */
  private final Map<Integer, Long> endedForKilledTasks = new HashMap<>();

  /**
   * Starts with no hold.
   *
   * @param inheritedSince gives the time at which a former owner began to hold a scope, or {@code
   *     Long.MAX_VALUE} if none did
   */
  public HoldRegistry(
      DeliveryContext context, PendingWrites events, ToLongFunction<HoldScope> inheritedSince) {
    this.context = context;
    this.events = events;
    this.inheritedSince = inheritedSince;
  }

  public boolean isEmpty() {
    return open.isEmpty();
  }

  public boolean has(HoldScope scope) {
    return open.containsKey(scope);
  }

  public @Nullable Hold get(HoldScope scope) {
    Open hold = open.get(scope);
    if (hold == null) {
      return null;
    }
    HoldCause cause = hold.cause;
    Failure failure = cause.failure();
    return new Hold(
        hold.since,
        context.config().task(),
        failure.code(),
        failure.rootCause(),
        cause.advice(),
        cause.record(),
        failure.fingerprint(),
        cause.probes(),
        cause.wholeSink() ? true : null);
  }

  /** The hold to show operators for this partition, or null if no hold applies to it. */
  public @Nullable Hold holdFor(TopicPartition source) {
    return open.keySet().stream()
        .filter(scope -> scope.covers(source))
        .min(Comparator.comparing(HoldScope::kind))
        .map(this::get)
        .orElse(null);
  }

  /** When the longest open hold began, or 0. */
  public long earliestStartTime() {
    return open.values().stream().mapToLong(hold -> hold.since).min().orElse(0);
  }

  /** Begins a hold of this scope. If the scope is already held, it updates that hold's cause. */
  public void beginOrUpdate(HoldScope scope, HoldCause cause) {
    beginOrUpdate(
        scope, cause, scope.isOutage() ? inheritedSince.applyAsLong(scope) : Long.MAX_VALUE);
  }

  /**
   * Begins a hold whose cause has lasted since an earlier time. The metrics and the journal show
   * the hold at once, but its event and its warning wait until {@code publishFrom}.
   */
  void begin(HoldScope scope, HoldCause cause, long since, long publishFrom) {
    create(scope, cause, Math.min(since, inheritedSince.applyAsLong(scope))).publishFrom =
        publishFrom;
    beginOrUpdate(scope, cause);
  }

  boolean isPublished(HoldScope scope) {
    Open hold = open.get(scope);
    return hold != null && hold.published;
  }

  /**
   * Replaces the hold of one scope with a hold of another scope. If both are outages, the new hold
   * keeps the start time.
   */
  public void changeScope(HoldScope from, HoldScope to, HoldCause cause) {
    Open before = from.equals(to) ? null : open.get(from);
    if (before == null) {
      beginOrUpdate(to, cause);
    } else {
      end(from, HoldEvents.SCOPE_CHANGED);
      beginOrUpdate(to, cause, from.isOutage() && to.isOutage() ? before.since : Long.MAX_VALUE);
    }
  }

  private void beginOrUpdate(HoldScope scope, HoldCause cause, long earlierStart) {
    long now = context.now();
    Open hold = open.get(scope);
    if (hold == null) {
      hold = create(scope, cause, earlierStart);
    }
    boolean named = hold.cause.record() == null && cause.record() != null;
    boolean news = named || !hold.cause.failure().code().equals(cause.failure().code());
    hold.cause = cause;
    if (named) {
      log.debug("The hold of {} is{}", scope, atRecord(cause));
    }
    // With a slow sink, the hold's event can be published before the failing record is found. If
    // only one topic is held, that record may be the whole problem, so a second event names it.
    if (!hold.published || (named && scope.kind() == HoldScope.Kind.TOPIC)) {
      publishIfDue(scope, hold);
    } else if (news || now - hold.loggedAt >= REMINDER_MS) {
      logHold(scope, hold);
    }
  }

  private Open create(HoldScope scope, HoldCause cause, long earlierStart) {
    long now = context.now();
    Open hold = new Open(Math.min(now, earlierStart), now, cause);
    open.put(scope, hold);
    log.debug(
        "Began to hold {}{}, for the error {}",
        scope,
        atRecord(cause),
        LogText.codeOf(cause.failure()));
    return hold;
  }

  private static String atRecord(HoldCause cause) {
    return cause.record() == null ? "" : " at " + cause.record();
  }

  private void publishIfDue(HoldScope scope, Open hold) {
    // Publish no event for a hold of retries while the topic or the whole sink is held. The retries
    // fail because of the same outage, which needs no second event.
    boolean repeats =
        scope.kind() == HoldScope.Kind.RETRIES
            && (has(HoldScope.SINK) || has(HoldScope.topic(requireNonNull(scope.topic()))));
    if (repeats
        || !context.isDueElseWakeAt(hold.publishFrom)
        || (hold.cause.undecided() && !context.isDueElseWakeAt(hold.openedAt + UNDECIDED_MS))) {
      return;
    }
    hold.published = true;
    logHold(scope, hold);
    Event.Builder event =
        newHoldEvent(Event.Type.HOLD_BEGAN, scope, hold)
            .detail(hold.cause.advice())
            .probes(hold.cause.probes());
    RecordAddress record = hold.cause.record();
    publish(record == null ? event : event.skip(skipCommand(record)));
  }

  private void logHold(HoldScope scope, Open hold) {
    hold.loggedAt = context.now();
    log.warn(
        "Holding {} since {}: {}", scope, Instant.ofEpochMilli(hold.since), describe(hold.cause));
  }

  private String describe(HoldCause cause) {
    String text = LogText.of(cause.failure()) + ". " + cause.advice();
    RecordAddress record = cause.record();
    return record == null
        ? text
        : "%s The hold is at %s. %s If only this record is at fault, set it aside with: %s"
            .formatted(text, record, cause.probes(), skipCommand(record));
  }

  private String skipCommand(RecordAddress record) {
    return SuggestedCommands.skip(context.config().connector(), record.toString());
  }

  /**
   * Restarts {@code sidetrack.outage.timeout} from a time at which the sink worked. A few cases
   * that fail while other records are delivered must not fail the task.
   */
  public void restartTimeout(HoldScope scope, long from) {
    Open hold = requireNonNull(open.get(scope));
    hold.timeoutFrom = Math.max(hold.timeoutFrom, from);
  }

  /** Ends the hold if it is open. */
  public void end(HoldScope scope, String why) {
    Open ended = open.remove(scope);
    if (ended == null) {
      return;
    }
    if (ended.published) {
      log.info(
          "No longer holding {} after {} s: {}", scope, (context.now() - ended.since) / 1000, why);
      publish(newHoldEvent(Event.Type.HOLD_ENDED, scope, ended).detail(why));
    } else {
      log.debug(
          "No longer holding {}{}, after {} ms: {}",
          scope,
          atRecord(ended.cause),
          context.now() - ended.since,
          why);
    }
    context.wakeAt(0);
  }

  public void endAll(String why) {
    List.copyOf(open.keySet()).forEach(scope -> end(scope, why));
  }

  /**
   * Announces the end of a killed task's hold, once for all of that task's partitions.
   *
   * @param time when this task was assigned the partition. Whatever the killed task's successor
   *     announces under the same id is later.
   */
  void endForKilledTask(Hold hold, long time) {
    if (!Objects.equals(endedForKilledTasks.put(hold.task(), hold.since()), hold.since())) {
      log.debug("Task {} was killed during a hold, so this task announces its end", hold.task());
      publish(
          Event.builder(Event.Type.HOLD_ENDED, time, context.config().connector(), hold.task())
              .cause(Failure.of(hold.code(), "The task ended abruptly while it was holding"))
              .since(hold.since())
              .detail(HoldEvents.TASK_GONE));
    }
  }

  private Event.Builder newHoldEvent(Event.Type type, HoldScope scope, Open hold) {
    Event.Builder event = context.newEvent(type);
    if (hold.cause.record() != null) {
      event.about(hold.cause.record());
    }
    return event.topic(scope.topic()).cause(hold.cause.failure()).since(hold.since);
  }

  /**
   * Queues an event that belongs to no case. The event is dropped if the queue is full, which
   * happens only when Kafka has long been refusing events.
   */
  public void publish(Event.Builder event) {
    if (!events.isFull()) {
      events.addEvent(event::build);
    }
  }

  /**
   * Publishes the delayed event of each hold that has not ended by itself, and enforces the outage
   * timeout.
   *
   * @throws TaskFailureException if an outage has outlasted {@code sidetrack.outage.timeout}
   */
  public void publishDueEventsAndEnforceTimeout() {
    Duration timeout = context.config().outageTimeout();
    open.forEach(
        (scope, hold) -> {
          if (!hold.published) {
            publishIfDue(scope, hold);
          }
          if (timeout != null
              && scope.isOutage()
              && context.isDueElseWakeAt(hold.timeoutFrom + timeout.toMillis())) {
            String reason = "Held " + scope + " for longer than sidetrack.outage.timeout";
            throw new TaskFailureException(
                reason
                    + ". Nothing is lost: restart the task once the cause is mended. "
                    + describe(hold.cause),
                reason + ": " + hold.cause.failure().summary(),
                null);
          }
        });
  }
}
