package io.sidetrack.connect.console;

import io.sidetrack.connect.letter.event.Event;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Keeps a week of data for a connector's {@link FailureChart}: the number of dead letters in each
 * minute, and the holds that have ended.
 */
final class FailureTimeline {
  private static final long MINUTE_MS = Duration.ofMinutes(1).toMillis();
  private static final long RETENTION_MS = Duration.ofDays(7).toMillis();

  private final NavigableMap<Long, Long> deadLetters = new TreeMap<>();
  private final NavigableMap<Long, Long> holdStartsByEnd = new TreeMap<>();

  void add(Event event) {
    long minute = event.time() - event.time() % MINUTE_MS;
    if (event.type() == Event.Type.DEAD_LETTER) {
      deadLetters.merge(minute, 1L, Long::sum);
    } else if (event.type() == Event.Type.HOLD_ENDED && event.since() != null) {
      holdStartsByEnd.merge(minute, event.since(), Math::min);
    }
  }

  void plotOn(FailureChart chart) {
    long forgotten = System.currentTimeMillis() - RETENTION_MS;
    deadLetters.headMap(forgotten).clear();
    holdStartsByEnd.headMap(forgotten).clear();
    deadLetters.forEach(chart::addDeadLetters);
    holdStartsByEnd.forEach((end, start) -> chart.addHold(start, end));
  }
}
