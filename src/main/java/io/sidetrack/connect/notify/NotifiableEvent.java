package io.sidetrack.connect.notify;

import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.RecordAddress;

/**
 * An event that is worth a message.
 *
 * @param position where it lies in the events topic
 */
record NotifiableEvent(RecordAddress position, EventCategory category, Event event) {}
