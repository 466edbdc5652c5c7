package io.sidetrack.connect.notify;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.event.Event;
import org.jspecify.annotations.Nullable;

/**
 * What the events of one hold's start and end have in common.
 *
 * @param topic null for a hold of the whole sink
 */
record HoldId(int task, @Nullable String topic, long since) {
  static HoldId of(Event event) {
    return new HoldId(event.task(), event.topic(), requireNonNullElse(event.since(), event.time()));
  }
}
