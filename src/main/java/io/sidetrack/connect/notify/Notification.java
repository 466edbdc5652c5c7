package io.sidetrack.connect.notify;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import java.util.List;

/**
 * One message about one connector, before it is put into words. It is made of events alone, so it
 * cannot hold a key or a payload.
 *
 * @param firstEvent where its first event lies: nothing from there on is committed until it is sent
 * @param isHoldAlert whether it tells of one hold's start or end, and is no digest
 */
record Notification(
    RecordAddress firstEvent,
    long lastOffset,
    String connector,
    boolean isHoldAlert,
    List<EventGroup> groups) {
  /**
   * Like events, as one entry.
   *
   * @param latest the last of them
   * @param isOverflow whether they are the unlike ones left over when a digest was full
   * @param firstTime the time of the first, in epoch milliseconds
   */
  record EventGroup(
      EventCategory category,
      Event latest,
      boolean isOverflow,
      long count,
      long firstTime,
      List<RecordAddress> sampleIds) {}

  /** The same each time that this notice is tried, so that a receiver can drop a repeat. */
  String id() {
    return firstEvent + ".." + lastOffset;
  }
}
