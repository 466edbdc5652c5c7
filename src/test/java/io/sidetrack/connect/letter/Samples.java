package io.sidetrack.connect.letter;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;

/** One value of each stored kind, with every part set. The golden files hold these. */
final class Samples {
  static final TopicPartition SOURCE = new TopicPartition("shop.orders-eu", 3);
  static final Address DLQ = new Address("shop-dlq", 0, 7);
  static final long TIME = 1_767_225_600_000L;
  static final Asker ASKER = new Asker("a1", "operator", "refund approved");
  static final Failure FAILURE =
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
  static final RawRecord RECORD =
      new RawRecord(
          new Address(SOURCE, 42),
          TIME - 5_000,
          TimestampType.CREATE_TIME,
          new Wire(
              "k1".getBytes(UTF_8),
              "{\"amount\":-5}".getBytes(UTF_8),
              List.of(
                  new RecordHeader("trace", "t1".getBytes(UTF_8)),
                  new RecordHeader("trace", (byte[]) null))));
  static final Letter LETTER =
      new Letter(RECORD, "shop", 1, 2, 1, TIME, TIME + 60_000, FAILURE, ASKER, true);
  static final Request REPLAY = Request.replay(42, DLQ, LETTER, RECORD.bytes(), true, ASKER);
  static final Request DISCARD =
      Request.withoutBytes(Request.Action.DISCARD, 42, DLQ, RECORD.origin(), ASKER);
  static final Description DESCRIPTION =
      new Description(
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
            Request.Action.REPLAY, new Address("shop-retry-1", 0, 9), true, true, ASKER);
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
    return Map.of(
        "claim", new JournalEntry.Claim(SOURCE),
        "fence", new JournalEntry.Fence(SOURCE, 5),
        "checkpoint", new JournalEntry.Checkpoint(SOURCE, 5, progress),
        "case", new JournalEntry.Case(SOURCE, 5, 42, full),
        "case-waiting", new JournalEntry.Case(SOURCE, 5, 0, least),
        "case-closed", new JournalEntry.Case(SOURCE, 5, 42, null),
        "hold",
            new JournalEntry.Holding(
                SOURCE, new Hold(TIME, 1, "08001", "refused", "Start it", null, null, null)),
        "hold-ended", new JournalEntry.Holding(SOURCE, null));
  }
}
