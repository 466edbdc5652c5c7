package io.sidetrack.connect.notify;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;

/**
 * An event that is worth a message.
 *
 * @param position where it lies in the events topic
 */
record Sighting(Address position, Kind category, Event event) {}
