package io.sidetrack.connect.notify;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The holds of one connector's tasks that are taken to have one cause, and so share a notice when
 * the first begins and a notice when the last has ended. All times here are those of the events.
 *
 * <p>The events cannot prove that two holds have one cause. Where they leave doubt, the rules
 * prefer a repeated notice to a lost one.
 */
final class Outage {
  /** How long after the last recovery another hold still continues the outage. */
  static final long AFTER_RECOVERY_MS = 10_000;

  /** How long a restart or a rebalance may take until a task holds again. */
  static final long AFTER_HANDOVER_MS = 120_000;

  /** How far apart the tasks may meet one cause, or recover from it. */
  static final long TOGETHER_MS = 60_000;

  /** After this long without an event, the open holds may be those of tasks that were killed. */
  static final long STALE_MS = 300_000;

  /** Each of these codes is a kind of outage of its own. All other codes are the target's. */
  private static final Set<String> OWN_KINDS =
      Set.of(
          HoldEvents.TASK_FAILED,
          HoldEvents.KAFKA,
          HoldEvents.CASE_LIMIT,
          HoldEvents.IN_PLACE,
          HoldEvents.MISSING_TOPIC);

  private static final List<String> NO_RECOVERY =
      List.of(
          HoldEvents.SCOPE_CHANGED,
          HoldEvents.HANDED_OVER,
          HoldEvents.ENDED_BY_FAILURE,
          HoldEvents.TASK_GONE);

  private final String kind;
  private final @Nullable String topic;
  private final long firstEventAt;
  private final Predicate<Event> routed;
  private final Map<HoldId, NotifiableEvent> open = new LinkedHashMap<>();
  private final Set<HoldId> announced = new HashSet<>();

  /** The fingerprints of the errors for which a notice has named a record that is still held. */
  private final Set<String> namedCauses = new HashSet<>();

  private final Set<Integer> tasks = new HashSet<>();
  private final Set<Integer> failedTasks = new HashSet<>();
  private final Map<Integer, Long> recoveredAt = new HashMap<>();
  private boolean wasAnnounced;
  private long since = Long.MAX_VALUE;
  private long lastEventAt;
  private @Nullable NotifiableEvent lastEnd;
  private boolean lastEventIsRecovery;

  /** The offset of the end that left no routed hold open, or {@code Long.MAX_VALUE}. */
  private long unsentEndOffset = Long.MAX_VALUE;

  /**
   * Starts an outage with the kind and the topic of this event, which is yet to be added.
   *
   * @param routed whether the route takes events of that event's topic. A route that is filtered by
   *     topic is told of no hold of the whole sink, but such a hold can continue its outage.
   */
  Outage(Event first, Predicate<Event> routed) {
    kind = kindOf(first);
    topic = first.topic();
    firstEventAt = first.time();
    this.routed = routed;
  }

  private static String kindOf(Event event) {
    String code = HoldEvents.codeOf(event);
    return OWN_KINDS.contains(code) ? code : "";
  }

  private static boolean isRecovery(Event ended) {
    return NO_RECOVERY.stream().noneMatch(detail -> detail.equals(ended.detail()));
  }

  boolean hasKindAndTopicOf(Event event) {
    return kind.equals(kindOf(event)) && hasTopicOf(event);
  }

  boolean hasTopicOf(Event event) {
    return Objects.equals(topic, event.topic());
  }

  /** Whether the event is about a hold that is open here. */
  boolean hasHoldOf(Event event) {
    return kind.equals(kindOf(event)) && open.containsKey(HoldId.of(event));
  }

  /** Whether a hold that has just begun belongs to this outage. */
  boolean admits(Event began) {
    HoldId hold = HoldId.of(began);
    if (!kind.equals(kindOf(began)) || followsKilledTask(began)) {
      return false;
    } else if (hasEndedInFailure() && failedTasks.contains(hold.task())) {
      // The task has been restarted. Without a notice of this hold, it would seem to have
      // recovered.
      return false;
    } else if (kind.equals(HoldEvents.TASK_FAILED)) {
      return !recoveredAt.containsKey(hold.task()) && began.time() <= firstEventAt + TOGETHER_MS;
    } else if (topic != null && !hasTopicOf(began) && !holdsWholeSink()) {
      // Another topic is news, and so is the whole sink, unless it is how the outage began.
      if (hold.topic() != null || hold.since() > firstEventAt + TOGETHER_MS) {
        return false;
      }
    }
    // A hold that goes on after a rebalance, a restart or a change of scope keeps its start time.
    Long recovered = recoveredAt.get(hold.task());
    return hold.since() <= lastEventAt + (open.isEmpty() ? AFTER_RECOVERY_MS : STALE_MS)
        && (recovered == null || hold.since() <= recovered + AFTER_RECOVERY_MS);
  }

  /** A task has one hold of the whole sink at a time, apart from that of a blocked call. */
  private boolean followsKilledTask(Event began) {
    return isSoleHoldOfTask(began)
        && open.values().stream()
            .map(NotifiableEvent::event)
            .anyMatch(other -> other.task() == began.task() && isSoleHoldOfTask(other));
  }

  private static boolean isSoleHoldOfTask(Event began) {
    return began.topic() == null && !HoldEvents.codeOf(began).equals(HoldEvents.BLOCKED);
  }

  private boolean holdsWholeSink() {
    return open.keySet().stream().anyMatch(hold -> hold.topic() == null);
  }

  /** Adds the start of a hold, and returns whether it needs a notice of its own. */
  boolean addStart(NotifiableEvent began) {
    Event event = began.event();
    HoldId hold = HoldId.of(event);
    NotifiableEvent before = open.put(hold, began);
    noteEvent(event);
    recoveredAt.remove(hold.task());
    lastEventIsRecovery = false;
    if (!routed.test(event)) {
      return false;
    }
    unsentEndOffset = Long.MAX_VALUE;
    boolean news = namesNewRecord(event, before) || !wasAnnounced;
    if (news) {
      wasAnnounced = true;
      announced.add(hold);
    }
    return news;
  }

  /**
   * A named record may be the whole trouble, and its notice has the command that skips it. When a
   * table is missing, however, every task names a record with the same error.
   */
  private boolean namesNewRecord(Event began, @Nullable NotifiableEvent before) {
    Event.Cause cause = began.cause();
    if (began.id() == null || cause == null || topic == null || holdsWholeSink()) {
      return false;
    }
    boolean moved =
        before != null && before.event().id() != null && !began.id().equals(before.event().id());
    return namedCauses.add(cause.fingerprint()) || moved;
  }

  /** Adds the end of a hold, whose start may have come before the notifier was restarted. */
  void addEnd(NotifiableEvent ended) {
    Event event = ended.event();
    HoldId hold = HoldId.of(event);
    boolean wasOpen = open.remove(hold) != null;
    lastEventIsRecovery = isRecovery(event);
    if (announced.remove(hold) && lastEventIsRecovery) {
      namedCauses.clear();
    }
    if (wasOpen
        && lastEventIsRecovery
        && open.keySet().stream().noneMatch(other -> other.task() == hold.task())) {
      recoveredAt.put(hold.task(), event.time());
    }
    if (HoldEvents.ENDED_BY_FAILURE.equals(event.detail())) {
      failedTasks.add(hold.task());
    }
    noteEnd(ended);
  }

  /** Ends the holds of a task that was killed, and returns whether it had any here. */
  boolean endHoldsOfKilledTask(NotifiableEvent gone) {
    Event event = gone.event();
    boolean hadHolds =
        !kind.equals(HoldEvents.TASK_FAILED)
            && open.values()
                .removeIf(
                    began ->
                        began.event().task() == event.task()
                            && began.event().time() < event.time());
    if (hadHolds) {
      announced.retainAll(open.keySet());
      lastEventIsRecovery = false;
      noteEnd(gone);
    }
    return hadHolds;
  }

  private void noteEnd(NotifiableEvent ended) {
    noteEvent(ended.event());
    lastEnd = ended;
    if (hasEndedInFailure()) {
      unsentEndOffset = Long.MAX_VALUE;
    } else if (routedHolds().isEmpty()) {
      unsentEndOffset = Math.min(unsentEndOffset, ended.position().offset());
    }
  }

  private void noteEvent(Event event) {
    tasks.add(event.task());
    since = Math.min(since, HoldId.of(event).since());
    lastEventAt = Math.max(lastEventAt, event.time());
  }

  /**
   * How long after its last event the outage needs another notice, or empty if it needs none. It
   * does once no hold is open, and also if a hold of which nobody has heard outlasts the others.
   */
  OptionalLong quietTimeBeforeNotice() {
    if (open.isEmpty()) {
      return OptionalLong.of(lastEventIsRecovery ? AFTER_RECOVERY_MS : AFTER_HANDOVER_MS);
    }
    boolean outlasts =
        announced.isEmpty()
            && !routedHolds().isEmpty()
            && (lastEventIsRecovery || (topic == null && !holdsWholeSink()));
    return outlasts ? OptionalLong.of(TOGETHER_MS) : OptionalLong.empty();
  }

  long lastEventAt() {
    return lastEventAt;
  }

  Collection<NotifiableEvent> openHolds() {
    return open.values();
  }

  private List<NotifiableEvent> routedHolds() {
    return open.values().stream().filter(began -> routed.test(began.event())).toList();
  }

  /**
   * Whether the last hold ended because its task failed. Such an end needs no notice. The outage is
   * still remembered for a while, because another task may not have announced its hold yet.
   */
  boolean hasEndedInFailure() {
    return open.isEmpty()
        && lastEnd != null
        && HoldEvents.ENDED_BY_FAILURE.equals(lastEnd.event().detail());
  }

  /** Whether what the first notice told of is over, although other topics may still be held. */
  boolean isOver() {
    return open.isEmpty()
        || (lastEventIsRecovery
            && open.values().stream().noneMatch(began -> hasTopicOf(began.event())));
  }

  /** The last task's end, with the topic and the start time of the outage as a whole. */
  NotifiableEvent toEndNotice() {
    NotifiableEvent ended = requireNonNull(lastEnd);
    Event last = ended.event();
    String detail =
        tasks.size() == 1 || last.detail() == null
            ? last.detail()
            : "%s (the last of %d tasks)".formatted(last.detail(), tasks.size());
    return new NotifiableEvent(
        ended.position(),
        ended.category(),
        new Event(
            last.version(),
            last.type(),
            last.time(),
            last.connector(),
            last.task(),
            topic,
            hasTopicOf(last) ? last.id() : null,
            null,
            null,
            last.cause(),
            null,
            detail,
            null,
            since,
            null,
            null,
            null,
            null,
            null,
            null));
  }

  /**
   * The offset of the first event that a restarted notifier must read again, or {@code
   * Long.MAX_VALUE}: the end that is not sent yet, or a hold that no notice so far has covered.
   */
  long firstUnsentOffset() {
    return routedHolds().stream()
        .filter(began -> !hasTopicOf(began.event()))
        .mapToLong(began -> began.position().offset())
        .reduce(unsentEndOffset, Math::min);
  }
}
