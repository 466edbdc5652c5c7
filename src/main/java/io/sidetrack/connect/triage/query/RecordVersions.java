package io.sidetrack.connect.triage.query;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.triage.codec.FieldChange;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A record's original bytes and each correction that was sent for it. They are found through the
 * record's history, so the case need not be open.
 *
 * @param original null if Kafka no longer holds the original, or if no event says where it is
 * @param edits oldest first
 */
public record RecordVersions(@Nullable StoredRecord original, List<Edit> edits) {

  public static final RecordVersions NONE = new RecordVersions(null, List.of());

  /**
   * One correction.
   *
   * @param time when it was sent or, if its request has been purged, when it was answered
   * @param record null if Kafka no longer holds the corrected bytes
   * @param outcome the last event about the correction; null while it is pending
   */
  public record Edit(
      long time, Requester asker, @Nullable StoredRecord record, @Nullable Event outcome) {}

  /** How the edit differs from the original; null unless Kafka still holds both. */
  public @Nullable List<FieldChange> diffAgainstOriginal(Edit edit, RecordCodecs codecs) {
    return original == null || edit.record == null
        ? null
        : codecs.diff(original.record(), bytesOf(edit.record));
  }

  /** Reads the records that the history names. The history is oldest first. */
  public static RecordVersions read(
      StoredRecordReader reader, RecordAddress id, List<Event> history) {
    Map<RecordAddress, StoredRecord> copies = new HashMap<>();
    List<RecordAddress> addresses =
        history.stream()
            .filter(event -> event.type() != Event.Type.ASKED || isReplayRequest(event))
            .flatMap(event -> Stream.of(event.original(), event.letter()))
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    // A foreign dead letter may not name its topic, and a re-created topic reuses its offsets.
    reader.readAt(
        addresses,
        id.topic(),
        stored -> {
          if (stored.isCopyOf(id)) {
            copies.put(stored.location(), stored);
          }
        });
    return of(history, copies);
  }

  static RecordVersions of(List<Event> history, Map<RecordAddress, StoredRecord> copies) {
    StoredRecord original =
        findOriginal(history).map(copies::get).filter(stored -> !stored.isEdited()).orElse(null);
    List<Edit> edits = new ArrayList<>();
    for (List<Event> events : groupByRequest(aboutNewestRecord(history))) {
      Requester asker = requireNonNull(events.get(0).asker());
      if (asker.changed() != null || isUnmarkedCorrection(events.get(0), copies)) {
        edits.add(editOf(asker, events, copies));
      }
    }
    return new RecordVersions(original, edits);
  }

  /** Where the history says that the original is stored. */
  static Optional<RecordAddress> findOriginal(List<Event> history) {
    return aboutNewestRecord(history).stream()
        .map(
            event ->
                event.original() == null && event.type() != Event.Type.ASKED
                    ? event.letter()
                    : event.original())
        .filter(Objects::nonNull)
        .findFirst();
  }

  /**
   * Leaves out the events about an earlier record with the same id. When a source topic is created
   * again, its cases are archived, and its offsets go to new records.
   */
  private static List<Event> aboutNewestRecord(List<Event> history) {
    int start = 0;
    boolean archived = false;
    for (int i = 0; i < history.size(); i++) {
      Event event = history.get(i);
      if (archived && event.type() == Event.Type.DEAD_LETTER && event.asker() == null) {
        start = i;
      }
      archived |= event.outcome() == Event.Outcome.ARCHIVED;
    }
    return history.subList(start, history.size());
  }

  /**
   * The events of each request, oldest request first. The requester alone does not tell requests
   * apart, because a reprocessor sends all of its requests under one id.
   */
  private static List<List<Event>> groupByRequest(List<Event> history) {
    List<List<Event>> groups = new ArrayList<>();
    Map<Requester, List<Event>> open = new HashMap<>();
    for (Event event : history) {
      Requester asker = event.asker();
      if (asker == null) {
        continue;
      }
      List<Event> group = open.get(asker);
      if (group == null || startsRequest(event, group.get(group.size() - 1))) {
        group = new ArrayList<>();
        groups.add(group);
        open.put(asker, group);
      }
      group.add(event);
    }
    return groups;
  }

  /**
   * Whether the event is about a later request than the requester's previous event. If the requests
   * have been purged, only a dead letter shows where one of them ended.
   */
  private static boolean startsRequest(Event event, Event previous) {
    return event.type() == Event.Type.ASKED
        ? previous.type() != Event.Type.ASKED
        : previous.type() == Event.Type.DEAD_LETTER && event.type() != Event.Type.DEAD_LETTER;
  }

  /** Release 0.1.0 did not say which fields a replay changed, so its bytes are compared. */
  private static boolean isUnmarkedCorrection(
      Event event, Map<RecordAddress, StoredRecord> copies) {
    StoredRecord sent = isReplayRequest(event) ? copies.get(event.letter()) : null;
    StoredRecord from = copies.get(event.original());
    return sent != null
        && from != null
        && !sent.isEdited()
        && !bytesOf(sent).hasSameContent(bytesOf(from));
  }

  private static Edit editOf(
      Requester asker, List<Event> events, Map<RecordAddress, StoredRecord> copies) {
    StoredRecord record =
        events.stream()
            .filter(event -> isReplayRequest(event) || event.type() == Event.Type.DEAD_LETTER)
            .map(event -> copies.get(event.letter()))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    Event last = events.get(events.size() - 1);
    return new Edit(
        events.get(0).time(), asker, record, last.type() == Event.Type.ASKED ? null : last);
  }

  private static boolean isReplayRequest(Event event) {
    return event.type() == Event.Type.ASKED && event.action() == OperatorRequest.Action.REPLAY;
  }

  private static RecordBytes bytesOf(StoredRecord stored) {
    return stored.record().bytes();
  }
}
