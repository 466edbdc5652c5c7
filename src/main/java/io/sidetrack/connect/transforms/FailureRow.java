package io.sidetrack.connect.transforms;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.kafka.connect.data.Schema.INT32_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_INT32_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_STRING_SCHEMA;
import static org.apache.kafka.connect.data.Schema.STRING_SCHEMA;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.common.base.Utf8;
import com.google.common.primitives.Bytes;
import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.foreign.DeadLetterParser;
import io.sidetrack.connect.letter.foreign.DeadLetterParser.ParsedDeadLetter;
import io.sidetrack.connect.letter.foreign.DlqHeaderFormat;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Builds the row that describes a dead letter. Its values come from a record that one sink has
 * already rejected, so each value is made safe for databases to store. No column's name is a
 * reserved word in SQL.
 */
final class FailureRow {
  private static final Logger LOG = LoggerFactory.getLogger(FailureRow.class);
  private static final Schema TIME = Timestamp.builder().optional().build();

  static final Schema SCHEMA =
      SchemaBuilder.struct()
          .name("io.sidetrack.DeadLetter")
          .version(1)
          .field("letter", STRING_SCHEMA)
          .field("id", STRING_SCHEMA)
          .field("dialect", STRING_SCHEMA)
          .field("connector", OPTIONAL_STRING_SCHEMA)
          .field("origin_topic", OPTIONAL_STRING_SCHEMA)
          .field("origin_partition", OPTIONAL_INT32_SCHEMA)
          .field("origin_offset", OPTIONAL_INT64_SCHEMA)
          .field("origin_time", TIME)
          .field("first_failure_time", TIME)
          .field("letter_time", TIME)
          .field("attempts", INT32_SCHEMA)
          .field("replays", INT32_SCHEMA)
          .field("stage", OPTIONAL_STRING_SCHEMA)
          .field("component", OPTIONAL_STRING_SCHEMA)
          .field("exception_class", OPTIONAL_STRING_SCHEMA)
          .field("code", OPTIONAL_STRING_SCHEMA)
          .field("fingerprint", OPTIONAL_STRING_SCHEMA)
          .field("summary", OPTIONAL_STRING_SCHEMA)
          .field("message", OPTIONAL_STRING_SCHEMA)
          .field("root_cause", OPTIONAL_STRING_SCHEMA)
          .field("stack_trace", OPTIONAL_STRING_SCHEMA)
          .field("record_key", OPTIONAL_STRING_SCHEMA)
          .field("record_key_encoding", OPTIONAL_STRING_SCHEMA)
          .field("payload", OPTIONAL_STRING_SCHEMA)
          .field("payload_encoding", OPTIONAL_STRING_SCHEMA)
          .field("headers", STRING_SCHEMA)
          .build();

  /**
   * The latest time that a row may hold. A later time is stored as null. A producer that writes
   * microseconds where milliseconds belong gives a time far beyond this limit, which no SQL
   * timestamp can hold.
   */
  private static final long MAX_TIMESTAMP_MILLIS =
      Instant.parse("9999-12-30T00:00:00Z").toEpochMilli();

  /**
   * Bytes as a column's text: unchanged if they are valid UTF-8 without NUL, and otherwise in
   * base64.
   */
  private record Encoded(@Nullable String text, @Nullable String encoding) {
    static Encoded of(byte @Nullable [] bytes) {
      if (bytes == null) {
        return new Encoded(null, null);
      }
      return Utf8.isWellFormed(bytes) && !Bytes.contains(bytes, (byte) 0)
          ? new Encoded(new String(bytes, UTF_8), "text")
          : new Encoded(Base64.getEncoder().encodeToString(bytes), "base64");
    }
  }

  private FailureRow() {}

  static Struct of(RawRecord stored, @Nullable String originTopic) {
    ParsedDeadLetter parsed = parseDeadLetter(stored, originTopic);
    FailedRecord failedRecord = parsed.failedRecord();
    Struct row =
        new Struct(SCHEMA)
            .put("letter", stored.origin().toString())
            .put("id", toStorableText(failedRecord.origin().toString()))
            .put("dialect", parsed.headerFormat().toString())
            .put("connector", toStorableText(failedRecord.connector()))
            .put(
                "origin_topic",
                parsed.topicKnown() ? toStorableText(failedRecord.origin().topic()) : null)
            .put(
                "origin_partition", parsed.originKnown() ? failedRecord.origin().partition() : null)
            .put("origin_offset", parsed.originKnown() ? failedRecord.origin().offset() : null)
            .put(
                "origin_time",
                parsed.originKnown() ? toStorableTime(failedRecord.record().timestamp()) : null)
            .put("first_failure_time", toStorableTime(failedRecord.firstFailure()))
            .put("letter_time", toStorableTime(stored.timestamp()))
            .put("attempts", failedRecord.attempts())
            .put("replays", failedRecord.replays());
    Failure failure = failedRecord.failure();
    if (failure != null) {
      putColumns(failure, row);
    }
    putColumns(failedRecord.record().bytes(), row);
    return row;
  }

  /**
   * Parses the dead letter. If its headers are damaged, returns the DLQ record itself as the failed
   * record, with the code {@code damaged-letter}. Throwing instead would block later dead letters.
   * A dead letter in a newer format does throw.
   */
  private static ParsedDeadLetter parseDeadLetter(RawRecord stored, @Nullable String originTopic) {
    try {
      return DeadLetterParser.parse(stored, originTopic);
    } catch (NewerFormatException e) {
      throw e;
    } catch (FormatException e) {
      LOG.debug(
          "The headers of dead letter {} are damaged, so its row has the code damaged-letter",
          stored.origin());
      Failure damage = Failure.of("damaged-letter", String.valueOf(e.getMessage()));
      FailedRecord failedRecord = new FailedRecord(stored, "", 0, 0, 0, 0, 0, damage, null, false);
      return new ParsedDeadLetter(failedRecord, DlqHeaderFormat.SIDETRACK, false, false);
    }
  }

  private static void putColumns(Failure failure, Struct row) {
    row.put("stage", toStorableText(failure.stage()))
        .put("component", toStorableText(failure.component()))
        .put("exception_class", toStorableText(failure.exceptionClass()))
        .put("code", toStorableText(failure.code()))
        .put("fingerprint", toStorableText(failure.fingerprint()))
        .put("summary", toStorableText(failure.summary()))
        .put("message", toStorableText(failure.message()))
        .put("root_cause", toStorableText(failure.rootCause()))
        .put("stack_trace", toStorableText(failure.stackTrace()));
  }

  private static void putColumns(RecordBytes recordBytes, Struct row) {
    Encoded key = Encoded.of(recordBytes.key());
    Encoded payload = Encoded.of(recordBytes.value());
    ArrayNode headers = JsonNodeFactory.instance.arrayNode();
    for (Header header : recordBytes.headers()) {
      Encoded value = Encoded.of(header.value());
      headers
          .addObject()
          .put("name", toStorableText(header.key()))
          .put("value", value.text())
          .put("encoding", value.encoding());
    }
    row.put("record_key", key.text())
        .put("record_key_encoding", key.encoding())
        .put("payload", payload.text())
        .put("payload_encoding", payload.encoding())
        .put("headers", headers.toString());
  }

  /**
   * Turns empty text into null, and replaces NUL. Error messages can quote a payload that contains
   * NUL, which PostgreSQL rejects in text.
   */
  private static @Nullable String toStorableText(String text) {
    return text.isEmpty() ? null : text.replace('\0', '\uFFFD');
  }

  private static @Nullable Date toStorableTime(long millis) {
    return millis <= 0 || millis > MAX_TIMESTAMP_MILLIS
        ? null
        : Date.from(Instant.ofEpochMilli(millis));
  }
}
