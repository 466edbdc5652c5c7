package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import org.jspecify.annotations.Nullable;

/**
 * A request as a tool has read it from {@code retry-1}, without the bytes that a replay carries.
 * {@link OperatorRequest} describes the components.
 *
 * @param time when the request was sent, by the sender's clock
 * @param original for a replay, where the bytes are stored that it was made from, before any
 *     correction; otherwise null
 */
public record SentRequest(
    long time,
    RecordAddress origin,
    long slot,
    OpenCase.Note note,
    RecordAddress expectedAddress,
    @Nullable RecordAddress replaces,
    @Nullable String causeFingerprint,
    @Nullable RecordAddress original) {

  private static final int NO_TASK = -1;

  static SentRequest of(OperatorRequest request, RecordAddress at, long time) {
    RecordAddress correctedFrom = request.failedRecord().correctedFrom();
    boolean replay = request.action() == OperatorRequest.Action.REPLAY;
    return new SentRequest(
        time,
        request.failedRecord().origin(),
        request.slot(),
        OpenCase.Note.of(request, at),
        request.expectedAddress(),
        request.replaces(),
        request.causeFingerprint(),
        replay && correctedFrom == null ? request.expectedAddress() : correctedFrom);
  }

  /** The request's entry in the audit trail. */
  public Event toEvent(String connector) {
    Event.Builder event =
        Event.builder(Event.Type.ASKED, time, connector, NO_TASK)
            .action(note.action())
            .asker(note.asker())
            .letter(note.at())
            .original(original);
    if (causeFingerprint != null) {
      event.topic(origin.topic());
      return event
          .detail("Each record of " + origin.topicPartition() + " with cause " + causeFingerprint)
          .build();
    }
    if (replaces != null && note.action() != OperatorRequest.Action.WITHDRAW) {
      event.detail("In place of the pending request");
    }
    return event.about(origin).build();
  }
}
