package io.sidetrack.connect.triage.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.foreign.DeadLetterParser;
import io.sidetrack.connect.letter.foreign.DlqHeaderFormat;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.letter.record.Requester;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;

class RecordVersionsTest {
  private static final RecordAddress ID = RecordAddress.parse("orders-0@7");
  private static final RecordAddress LETTER = RecordAddress.parse("shop-dlq-0@0");
  private static final RecordAddress REQUEST = RecordAddress.parse("shop-retry-1-0@0");
  private static final Requester ASKER = new Requester("1", "on-call", "");

  private final Map<RecordAddress, StoredRecord> copies = new HashMap<>();

  private void store(RecordAddress at, String value) {
    RecordBytes bytes = new RecordBytes(null, value.getBytes(UTF_8), List.of());
    FailedRecord record =
        FailedRecord.of(new RawRecord(ID, 0, TimestampType.CREATE_TIME, bytes), "shop", 0);
    var parsed =
        new DeadLetterParser.ParsedDeadLetter(record, DlqHeaderFormat.SIDETRACK, true, true);
    copies.put(at, new StoredRecord(at, parsed, null, StoredRecord.CopyStatus.CURRENT));
  }

  private static Event.Builder event(Event.Type type, long time) {
    return Event.builder(type, time, "shop", 0).about(ID);
  }

  private static Event replay(long time, Requester asker) {
    return event(Event.Type.ASKED, time)
        .action(OperatorRequest.Action.REPLAY)
        .asker(asker)
        .letter(REQUEST)
        .original(LETTER)
        .build();
  }

  private static Event delivered(long time, Requester asker) {
    return event(Event.Type.CLOSED, time).outcome(Event.Outcome.DELIVERED).asker(asker).build();
  }

  @Test
  void anEditFromTheFirstReleaseIsFoundByItsBytes() {
    store(LETTER, "-1");
    store(REQUEST, "1");

    RecordVersions versions =
        RecordVersions.of(List.of(replay(1, ASKER), delivered(2, ASKER)), copies);

    assertThat(versions.original().location()).isEqualTo(LETTER);
    assertThat(versions.edits())
        .singleElement()
        .satisfies(edit -> assertThat(edit.outcome()).isEqualTo(delivered(2, ASKER)));
  }

  @Test
  void aPlainReplayIsNoEdit() {
    store(LETTER, "-1");
    store(REQUEST, "-1");

    assertThat(RecordVersions.of(List.of(replay(1, ASKER)), copies).edits()).isEmpty();
  }

  @Test
  void anEditStaysOnRecordAfterItsBytesArePurged() {
    Requester editor = ASKER.withChanged(List.of("value.amount"));

    RecordVersions versions =
        RecordVersions.of(
            List.of(event(Event.Type.DEAD_LETTER, 1).letter(LETTER).build(), delivered(2, editor)),
            copies);

    assertThat(versions.original()).isNull();
    assertThat(versions.edits())
        .containsExactly(new RecordVersions.Edit(2, editor, null, delivered(2, editor)));
  }

  @Test
  void eachCorrectionOfAReprocessorIsAnEditOfItsOwn() {
    Requester reprocessor = ASKER.withChanged(List.of("value.amount"));
    Event failed = event(Event.Type.DEAD_LETTER, 2).asker(reprocessor).build();
    List<Event> history =
        AuditTrail.merge(
            List.of(replay(1, reprocessor), replay(3, reprocessor)),
            List.of(failed, delivered(4, reprocessor)));

    assertThat(RecordVersions.of(history, copies).edits())
        .extracting(RecordVersions.Edit::outcome)
        .containsExactly(failed, delivered(4, reprocessor));
  }

  @Test
  void aRecordOfARecreatedTopicIsNotGivenTheOldRecordsOriginal() {
    RecordAddress newLetter = RecordAddress.parse("shop-dlq-0@5");
    List<Event> history =
        List.of(
            event(Event.Type.DEAD_LETTER, 1).letter(LETTER).build(),
            event(Event.Type.CLOSED, 2).outcome(Event.Outcome.ARCHIVED).letter(LETTER).build(),
            event(Event.Type.DEAD_LETTER, 3).letter(newLetter).build());

    assertThat(RecordVersions.findOriginal(history.subList(0, 2))).contains(LETTER);
    assertThat(RecordVersions.findOriginal(history)).contains(newLetter);
  }

  @Test
  void aRequestComesBeforeItsOutcomeWhateverTheSendersClockSays() {
    Event deadLetter = event(Event.Type.DEAD_LETTER, 1).build();

    assertThat(
            AuditTrail.merge(List.of(replay(9, ASKER)), List.of(deadLetter, delivered(2, ASKER))))
        .containsExactly(deadLetter, replay(9, ASKER), delivered(2, ASKER));
  }

  @Test
  void aLongListOfChangedFieldsIsCutAndSaysSo() {
    Requester editor =
        ASKER.withChanged(IntStream.range(0, 500).mapToObj(i -> "value.field" + i).toList());

    assertThat(editor.changed())
        .hasSizeLessThan(20)
        .startsWith("value.field0")
        .endsWith(Requester.MORE_FIELDS);
    assertThat(Event.read(delivered(2, editor).toRecordBytes().value()).asker()).isEqualTo(editor);
  }
}
