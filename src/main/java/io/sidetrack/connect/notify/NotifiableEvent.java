package io.sidetrack.connect.notify;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;

/**
 * An event that can cause a notification.
 *
 * @param position where the event is in the events topic
 */
record NotifiableEvent(RecordAddress position, EventCategory category, Event event) {}
