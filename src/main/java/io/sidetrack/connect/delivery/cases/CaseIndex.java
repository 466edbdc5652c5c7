package io.sidetrack.connect.delivery.cases;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase.State;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The open cases of one source partition in memory, indexed by slot, by key and by due time. A
 * case's <em>slot</em> is its record's source offset, or a number above every offset if a replay
 * opened the case. Change cases through {@code CaseManager}, which also writes each change to the
 * journal.
 */
public final class CaseIndex {
  private final KeyOrderingPolicy order;
  private final RetryQueue retryQueue;

  private final RequestIndex requests = new RequestIndex();

  private final CasesByOffset slots = new CasesByOffset();
  private final Map<Long, Long> replayedOriginOffsets = new HashMap<>();
  private final Map<TopicPartition, TopicPartition> storedPartitions = new HashMap<>();
  private final Map<Case, RecordAddress> replayCopies = new LinkedHashMap<>();
  private int waiting;
  private int dead;
  private int beyondPosition;

  public CaseIndex(Ordering ordering) {
    order = new KeyOrderingPolicy(ordering);
    retryQueue = new RetryQueue(order);
  }

  public RetryQueue retryQueue() {
    return retryQueue;
  }

  public KeyOrderingPolicy order() {
    return order;
  }

  public RequestIndex requests() {
    return requests;
  }

  /**
   * For each case that is {@linkplain Case#inReplayTopic in the replay topic}, the address of its
   * copy, once that has been written. The caller may change the map.
   */
  public Map<Case, RecordAddress> replayCopies() {
    return replayCopies;
  }

  public @Nullable Case get(long slot) {
    return slots.get(slot);
  }

  /** The open cases, lowest slot first. No case may change while the stream is read. */
  public Stream<Case> all() {
    return slots.between(0, Long.MAX_VALUE);
  }

  /** The open cases below a slot, lowest first. No case may change while the stream is read. */
  public Stream<Case> below(long slot) {
    return slots.between(0, slot);
  }

  /**
   * Lets the case in this slot be tried even though delivery from the source has not yet passed its
   * offset. It does nothing if the slot has no case.
   */
  public void allowRunAheadOfSource(long slot) {
    Case c = get(slot);
    if (c != null) {
      c.allowRunAheadOfSource();
      retryQueue.offer(c);
    }
  }

  public int count(State state) {
    return switch (state) {
      case WAITING -> waiting;
      case RETRYING -> slots.size() - waiting - dead;
      case DEAD -> dead;
    };
  }

  /**
   * The number of cases that count towards {@code sidetrack.cases.limit}. Cases at or above the
   * source position are left out: they cannot close until the source moves, so pausing the source
   * for them would deadlock.
   */
  public int countBelowPosition() {
    return slots.size() - beyondPosition;
  }

  public boolean hasCasesBeyondPosition() {
    return beyondPosition > 0;
  }

  public void add(Case c) {
    slots.add(c);
    adjustCounts(c, 1);
    order.add(c);
    retryQueue.offer(c);
  }

  public void replace(Case c, Case next) {
    end(c);
    add(next);
    scheduleFirstOfKey(c);
  }

  public void remove(Case c) {
    end(c);
    replayedOriginOffsets.remove(c.slot());
    scheduleFirstOfKey(c);
  }

  /** Marks a case as overtaken or released, which may stop it from blocking its key. */
  public void updateFlagsAndReindex(Case c, Consumer<Case> mark) {
    order.remove(c);
    mark.accept(c);
    order.add(c);
    scheduleFirstOfKey(c);
  }

  /**
   * Records that every source record below this offset has been delivered, set aside or dropped.
   * The cases below the offset may then be queued for a retry.
   */
  public void advanceSourcePosition(long position) {
    long before = retryQueue.position();
    retryQueue.setSourcePosition(position);
    if (beyondPosition > 0 && position > before) {
      slots
          .between(before, position)
          .forEach(
              c -> {
                beyondPosition--;
                retryQueue.offer(c);
              });
    }
  }

  public long originOffset(Case c) {
    return c.openedByReplay() ? requireNonNull(replayedOriginOffsets.get(c.slot())) : c.slot();
  }

  public void setOriginOffset(Case c, long offset) {
    if (c.openedByReplay()) {
      replayedOriginOffsets.put(c.slot(), offset);
    }
  }

  /**
   * Notes where the case's record is stored. To save memory, all cases share one {@code
   * TopicPartition} object for each partition.
   */
  public void setStoredAddress(Case c, RecordAddress at) {
    c.setAddress(storedPartitions.computeIfAbsent(at.topicPartition(), same -> same), at.offset());
  }

  public Set<TopicPartition> storedPartitions() {
    return storedPartitions.keySet();
  }

  private void end(Case c) {
    order.remove(c);
    adjustCounts(c, -1);
    slots.end(c);
    if (c.inReplayTopic()) {
      replayCopies.remove(c);
    }
  }

  private void scheduleFirstOfKey(Case c) {
    Case first = order.oldestBlocking(c.keyHash());
    if (first != null) {
      retryQueue.offer(first);
    }
  }

  private void adjustCounts(Case c, int change) {
    waiting += c.state() == State.WAITING ? change : 0;
    dead += c.dead() ? change : 0;
    beyondPosition += retryQueue.isPassedBySource(c) ? 0 : change;
  }
}
