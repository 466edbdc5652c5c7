package io.sidetrack.connect.notify;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;

/**
 * An event that is worth a message.
 *
 * @param at where it lies in the events topic
 */
record Sighting(Address at, Kind kind, Event event) {}
