package io.sidetrack.connect.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.triage.codec.DisplayedPayload;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored record, decoded for its page. The key and value are sent as text, because a browser that
 * parsed them as JSON would round large numbers.
 */
record RecordView(
    KeyOrValueView key,
    KeyOrValueView value,
    List<HeaderView> headers,
    long timestamp,
    int attempts,
    int replays,
    @Nullable Failure failure) {

  /**
   * A key or a value.
   *
   * @param json whether the text is JSON, and not a plain string or base64
   * @param bytes the size in bytes; null if the key or value is null
   * @param problem why it could not be decoded as the connector would decode it, if so
   */
  record KeyOrValueView(
      String format, String text, boolean json, @Nullable Integer bytes, @Nullable String problem) {
    static KeyOrValueView of(DisplayedPayload shown, byte @Nullable [] bytes) {
      return new KeyOrValueView(
          shown.format(),
          shown.editableText(),
          shown.isJson(),
          bytes == null ? null : bytes.length,
          shown.problem());
    }
  }

  record HeaderView(String name, @Nullable String value) {}

  static RecordView of(FailedRecord failedRecord, RecordCodecs codecs) {
    RawRecord record = failedRecord.record();
    RecordBytes recordBytes = record.bytes();
    return new RecordView(
        KeyOrValueView.of(codecs.keyCodec().decodeForDisplay(record), recordBytes.key()),
        KeyOrValueView.of(codecs.valueCodec().decodeForDisplay(record), recordBytes.value()),
        recordBytes.headers().stream()
            .map(
                h ->
                    new HeaderView(
                        h.key(), h.value() == null ? null : new String(h.value(), UTF_8)))
            .toList(),
        record.timestamp(),
        failedRecord.attempts(),
        failedRecord.replays(),
        failedRecord.failure());
  }
}
