package io.sidetrack.connect.letter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.journal.ReplayAttempt;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.letter.record.Requester;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;

/** One value of each stored kind, with every part set. The golden files hold these. */
public final class Samples {
  public static final TopicPartition SOURCE = new TopicPartition("shop.orders-eu", 3);
  static final RecordAddress DLQ = new RecordAddress("shop-dlq", 0, 7);
  static final long TIME = 1_767_225_600_000L;
  static final Requester ASKER = new Requester("a1", "operator", "refund approved");
  public static final Failure FAILURE =
      new Failure(
          "TASK_PUT",
          "com.example.SinkTask",
          "org.apache.kafka.connect.errors.ConnectException",
          "Failed to write",
          "java.sql.SQLException: amount -5 violates a check",
          "ConnectException: Failed to write\n\tat com.example.SinkTask.put",
          "23514",
          "java.sql.SQLException: amount ? violates a check",
          "0badf00d");
  public static final RawRecord RECORD =
      new RawRecord(
          new RecordAddress(SOURCE, 42),
          TIME - 5_000,
          TimestampType.CREATE_TIME,
          new RecordBytes(
              "k1".getBytes(UTF_8),
              "{\"amount\":-5}".getBytes(UTF_8),
              List.of(
                  new RecordHeader("trace", "t1".getBytes(UTF_8)),
                  new RecordHeader("trace", (byte[]) null))));
  public static final FailedRecord LETTER =
      new FailedRecord(RECORD, "shop", 1, 2, 1, TIME, TIME + 60_000, FAILURE, ASKER, true);
  static final OperatorRequest REPLAY =
      OperatorRequest.replay(42, DLQ, LETTER, RECORD.bytes(), true, ASKER);
  static final OperatorRequest DISCARD =
      OperatorRequest.discardReleaseOrSkip(
          OperatorRequest.Action.DISCARD, 42, DLQ, RECORD.origin(), ASKER);
  static final ConnectorDescription DESCRIPTION =
      new ConnectorDescription(
          "shop",
          "connect-shop",
          List.of("shop.orders-eu"),
          null,
          4,
          List.of("shop-retry-1", "shop-retry-2"),
          "shop-dlq",
          "shop-events",
          "key",
          Map.of("value.converter", "io.sidetrack.connect.FallbackConverter"));
  static final Event EVENT =
      Event.builder(Event.Type.CLOSED, TIME, "shop", 1)
          .about(RECORD.origin())
          .outcome(Event.Outcome.DELIVERED)
          .letter(DLQ)
          .cause(FAILURE)
          .asker(ASKER)
          .detail("text")
          .count(2)
          .since(TIME - 1)
          .build();

  private Samples() {}

  static Map<String, JournalEntry> entries() {
    OpenCase.Note note =
        new OpenCase.Note(
            OperatorRequest.Action.REPLAY,
            new RecordAddress("shop-retry-1", 0, 9),
            true,
            true,
            ASKER);
    OpenCase full =
        new OpenCase(
            42,
            OpenCase.State.DEAD,
            -77,
            DLQ,
            TIME,
            TIME + 1,
            "0badf00d",
            true,
            true,
            true,
            note,
            null);
    OpenCase least =
        new OpenCase(
            0, OpenCase.State.WAITING, 0, DLQ, TIME, 0, null, false, false, false, null, null);
    JournalEntry.Progress progress =
        new JournalEntry.Progress("topic-id", 43, 10, true, TIME, null);
    Map<String, JournalEntry> entries = new HashMap<>(bufferedEntries());
    entries.putAll(
        Map.of(
            "claim",
            new JournalEntry.Claim(SOURCE),
            "fence",
            new JournalEntry.Fence(SOURCE, 5),
            "checkpoint",
            new JournalEntry.Checkpoint(SOURCE, 5, progress),
            "case",
            new JournalEntry.CaseEntry(SOURCE, 5, 42, full),
            "case-waiting",
            new JournalEntry.CaseEntry(SOURCE, 5, 0, least),
            "case-closed",
            new JournalEntry.CaseEntry(SOURCE, 5, 42, null),
            "hold",
            new JournalEntry.HoldEntry(
                SOURCE, new Hold(TIME, 1, "08001", "refused", "Start it", null, null, null)),
            "hold-ended",
            new JournalEntry.HoldEntry(SOURCE, null)));
    return entries;
  }

  private static Map<String, JournalEntry> bufferedEntries() {
    TopicPartition replay = new TopicPartition("shop-replay", 0);
    RecordAddress origin = new RecordAddress(SOURCE, 42);
    OpenCase sent =
        new OpenCase(
            42,
            OpenCase.State.RETRYING,
            -77,
            DLQ,
            TIME,
            0,
            null,
            false,
            false,
            false,
            null,
            null,
            null,
            null,
            new RecordAddress(replay, 7));
    JournalEntry.Progress progress =
        new JournalEntry.Progress(
            "topic-id",
            43,
            10,
            false,
            TIME,
            null,
            null,
            TIME,
            2,
            false,
            new JournalEntry.BufferedProgress(42, 90, 330_000L, true));
    ReplayAttempt.SinkError error =
        new ReplayAttempt.SinkError("RETRY", "UNKNOWN", "NONE", Failure.of("odd", "Odd"), "Look");
    return Map.of(
        "buffered-checkpoint", new JournalEntry.Checkpoint(SOURCE, 5, progress),
        "case-in-replay-topic", new JournalEntry.CaseEntry(SOURCE, 5, 42, sent),
        "permit", new JournalEntry.PermitEntry(replay, 7, new JournalEntry.Permit(origin, 5)),
        "attempt-failed",
            new JournalEntry.AttemptEntry(
                replay, 6, 7, new ReplayAttempt(origin, ReplayAttempt.State.FAILED, error)));
  }
}
