package io.sidetrack.connect.notify;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;

/**
 * An event that is worth a message.
 *
 * @param position where it lies in the events topic
 */
record NotifiableEvent(RecordAddress position, EventCategory category, Event event) {}
