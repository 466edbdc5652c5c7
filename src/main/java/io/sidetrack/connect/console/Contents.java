package io.sidetrack.connect.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.triage.Codecs;
import io.sidetrack.connect.triage.Shown;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A letter, decoded for its page. Payloads go as text, since a browser would round numbers. */
record Contents(
    Part key,
    Part value,
    List<Header> headers,
    long timestamp,
    int attempts,
    int replays,
    @Nullable Failure failure) {

  /**
   * A key or a value.
   *
   * @param json whether the text is JSON, and not a plain string or base64
   * @param bytes its size; null if the part is null
   */
  record Part(
      String format, String text, boolean json, @Nullable Integer bytes, @Nullable String problem) {
    static Part of(Shown shown, byte @Nullable [] bytes) {
      boolean json = isJson(shown);
      return new Part(
          shown.format(),
          json ? shown.indented() : shown.text(),
          json,
          bytes == null ? null : bytes.length,
          shown.problem());
    }

    static boolean isJson(Shown shown) {
      return !shown.format().equals("string") && !shown.format().equals("bytes");
    }
  }

  record Header(String name, @Nullable String value) {}

  static Contents of(Letter failedRecord, Codecs codecs) {
    RawRecord record = failedRecord.record();
    Wire recordBytes = record.bytes();
    return new Contents(
        Part.of(codecs.key().display(record), recordBytes.key()),
        Part.of(codecs.value().display(record), recordBytes.value()),
        recordBytes.headers().stream()
            .map(h -> new Header(h.key(), h.value() == null ? null : new String(h.value(), UTF_8)))
            .toList(),
        record.timestamp(),
        failedRecord.attempts(),
        failedRecord.replays(),
        failedRecord.failure());
  }
}
