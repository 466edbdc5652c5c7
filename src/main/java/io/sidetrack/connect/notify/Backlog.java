package io.sidetrack.connect.notify;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What one receiver has yet to accept. The task's thread adds to it and a sender's takes from it.
 *
 * <p>It stays small however long the receiver is down, since events only add to a digest's counts.
 * So the task never has to stop reading, and the other receivers never wait.
 */
final class Backlog {
  /** Beyond this, the oldest unsent starts and ends of holds are counted in a digest instead. */
  static final int MAX_HOLDS = 20;

  private record Source(TopicPartition partition, String connector) {}

  private record Gathering(Digest digest, long due) {}

  private record Line(Source source, int task, @Nullable String topic) {}

  private record Turn(
      Kind kind, long since, Event.@Nullable Cause cause, @Nullable Address record) {}

  private final Duration window;
  private final Duration interval;
  private final Map<Source, Gathering> gathering = new LinkedHashMap<>();
  private final Map<Source, Long> quietUntil = new HashMap<>();
  private final Deque<Sighting> holds = new ArrayDeque<>();
  private final Map<Line, Turn> lastTurns = new HashMap<>();
  private @Nullable Notice sealed;

  /**
   * @param window how long a digest gathers after its first event
   * @param interval the least time between two digests about one connector
   */
  Backlog(Duration window, Duration interval) {
    this.window = window;
    this.interval = interval;
  }

  synchronized void add(Sighting sighting, long now) {
    if (!sighting.kind().isHold()) {
      gather(sighting, now);
    } else if (isNews(sighting)) {
      holds.add(sighting);
      if (holds.size() > MAX_HOLDS) {
        gather(holds.remove(), now);
      }
    }
  }

  /** The notice to send now, if any. It stays here, unchanged, until it is {@link #sent}. */
  synchronized @Nullable Notice next(long now) {
    Sighting hold = holds.peek();
    if (hold != null) {
      return new Digest(hold).seal(true);
    }
    if (sealed == null) {
      sealed = sealOneThatIsDue(now);
    }
    return sealed;
  }

  synchronized void sent(Notice notice) {
    if (notice.urgent()) {
      holds.removeIf(hold -> hold.at().equals(notice.first()));
    } else if (notice.equals(sealed)) {
      sealed = null;
    }
  }

  /** The offset of the partition's first event that is still here, or {@code Long.MAX_VALUE}. */
  synchronized long firstUnsent(TopicPartition partition) {
    long first = Long.MAX_VALUE;
    if (sealed != null && sealed.first().topicPartition().equals(partition)) {
      first = sealed.first().offset();
    }
    for (Sighting hold : holds) {
      if (hold.at().topicPartition().equals(partition)) {
        first = Math.min(first, hold.at().offset());
      }
    }
    for (Map.Entry<Source, Gathering> entry : gathering.entrySet()) {
      if (entry.getKey().partition().equals(partition)) {
        first = Math.min(first, entry.getValue().digest().firstOffset());
      }
    }
    return first;
  }

  /** Drops what came from these partitions. It was not committed, so their next owner reads it. */
  synchronized void forget(Collection<TopicPartition> partitions) {
    gathering.keySet().removeIf(source -> partitions.contains(source.partition()));
    holds.removeIf(hold -> partitions.contains(hold.at().topicPartition()));
    lastTurns.keySet().removeIf(line -> partitions.contains(line.source().partition()));
    if (sealed != null && partitions.contains(sealed.first().topicPartition())) {
      sealed = null;
    }
  }

  private void gather(Sighting sighting, long now) {
    Source source = sourceOf(sighting);
    Gathering open = gathering.get(source);
    if (open == null) {
      long due = Math.max(now + window.toMillis(), quietUntil.getOrDefault(source, now));
      gathering.put(source, new Gathering(new Digest(sighting), due));
    } else {
      open.digest().add(sighting);
    }
  }

  private @Nullable Notice sealOneThatIsDue(long now) {
    for (Map.Entry<Source, Gathering> entry : gathering.entrySet()) {
      if (entry.getValue().due() <= now) {
        Notice notice = entry.getValue().digest().seal(false);
        quietUntil.put(entry.getKey(), now + interval.toMillis());
        gathering.remove(entry.getKey());
        return notice;
      }
    }
    return null;
  }

  /** False for the repeat, after a crash, of a hold's start or end. */
  private boolean isNews(Sighting hold) {
    Event event = hold.event();
    Turn turn =
        new Turn(
            hold.kind(),
            requireNonNullElse(event.since(), event.time()),
            event.cause(),
            event.id());
    return !turn.equals(lastTurns.put(new Line(sourceOf(hold), event.task(), event.topic()), turn));
  }

  private static Source sourceOf(Sighting sighting) {
    return new Source(sighting.at().topicPartition(), sighting.event().connector());
  }
}
