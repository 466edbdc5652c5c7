package io.sidetrack.connect.notify;

import io.sidetrack.connect.letter.event.Event;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The kinds of event that can cause a notification, in the order in which a digest lists them. */
enum EventCategory {
  EXPIRED,
  LATE_WRITE,
  FLOOD,
  DEAD_LETTER,
  WAITING,
  DROPPED,
  REFUSED,
  HOLD_BEGAN,
  HOLD_ENDED;

  /** Returns the event's category, or null for an audit event that needs nobody's attention. */
  static @Nullable EventCategory of(Event event) {
    return switch (event.type()) {
      case DEAD_LETTER -> DEAD_LETTER;
      case FLOOD -> FLOOD;
      case LATE_WRITE -> LATE_WRITE;
      case WAITING -> WAITING;
      case DROPPED -> DROPPED;
      case REFUSED -> event.cancelsRequest() ? null : REFUSED;
      case HOLD_BEGAN -> HOLD_BEGAN;
      case HOLD_ENDED -> HOLD_ENDED;
      case CLOSED -> event.outcome() == Event.Outcome.EXPIRED ? EXPIRED : null;
      default -> null;
    };
  }

  static EventCategory parse(String text) {
    return valueOf(text.strip().toUpperCase(Locale.ROOT).replace('-', '_'));
  }

  boolean isHold() {
    return this == HOLD_BEGAN || this == HOLD_ENDED;
  }

  /**
   * Whether the count in each event of this category is the total so far. A digest then replaces
   * the previous event's count with the new count, instead of adding the two.
   */
  boolean hasCumulativeCount() {
    return this == WAITING || this == FLOOD;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
