package io.sidetrack.connect.notify;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import java.util.List;

/**
 * The content of one message about one connector, before it is formatted. It is built only from
 * events, so it cannot contain a record's key or value.
 *
 * @param firstEvent where the notification's first event is in the events topic. No offset past
 *     that position is committed until the notification is sent.
 * @param isHoldAlert true if it reports the start or end of one hold, false if it is a {@link
 *     Digest}, which sums up many events
 */
record Notification(
    RecordAddress firstEvent,
    long lastOffset,
    String connector,
    boolean isHoldAlert,
    List<EventGroup> groups) {
  /**
   * Events that share a category, a topic and a cause.
   *
   * @param latest the group's most recent event
   * @param isOverflow true if the group holds the events, with differing causes, that arrived after
   *     the digest was full
   * @param firstTime the time of the group's first event, in epoch milliseconds
   */
  record EventGroup(
      EventCategory category,
      Event latest,
      boolean isOverflow,
      long count,
      long firstTime,
      List<RecordAddress> sampleIds) {}

  /**
   * Returns an id that is the same on every attempt to send, so that the receiver can drop a
   * duplicate.
   */
  String id() {
    return firstEvent + ".." + lastOffset;
  }
}
