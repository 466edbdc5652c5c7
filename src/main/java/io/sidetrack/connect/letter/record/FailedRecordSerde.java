package io.sidetrack.connect.letter.record;

import static io.sidetrack.connect.letter.RecordBytes.textHeader;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.Utf8Truncator;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.NoSuchElementException;
import java.util.function.Function;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Converts failed records and operator requests to and from the Kafka records that store them.
 *
 * <p>The original key, value and headers are stored unchanged. Everything that Sidetrack knows
 * about the record follows in further headers, as UTF-8 text. A request is a failed record with the
 * {@code __sidetrack.request} headers added.
 */
public final class FailedRecordSerde {
  public static final int VERSION = 1;
  public static final int DEFAULT_HEADER_BYTES = 2048;

  private static final int MAX_NAME_BYTES = 200;

  private FailedRecordSerde() {}

  /**
   * Serializes a failed record.
   *
   * @param headerBytes the size limit for the added headers, names included. The failure's texts
   *     are truncated to fit, but the origin and the counters are always written in full.
   */
  public static RecordBytes write(FailedRecord failedRecord, int headerBytes) {
    return write(failedRecord, new ArrayList<>(), headerBytes);
  }

  public static RecordBytes write(OperatorRequest request) {
    List<Header> added = new ArrayList<>();
    added.add(textHeader(HeaderNames.REQUEST, request.action()));
    added.add(textHeader(HeaderNames.REQUEST_SLOT, request.slot()));
    added.add(textHeader(HeaderNames.REQUEST_ANSWERS, request.expectedAddress()));
    added.add(textHeader(HeaderNames.REQUEST_ALLOW_STALE, request.allowStale()));
    if (request.causeFingerprint() != null) {
      added.add(textHeader(HeaderNames.REQUEST_CAUSE, request.causeFingerprint()));
    }
    if (request.replaces() != null) {
      added.add(textHeader(HeaderNames.REQUEST_REPLACES, request.replaces()));
    }
    return write(request.failedRecord(), added, DEFAULT_HEADER_BYTES);
  }

  private static RecordBytes write(FailedRecord failedRecord, List<Header> added, int headerBytes) {
    RecordBytes original = failedRecord.record().bytes();
    addHistoryHeaders(failedRecord, added);
    Failure failure = failedRecord.failure();
    if (failure != null) {
      addFailureHeaders(failure, added, headerBytes);
    }
    List<Header> all = new ArrayList<>(original.headers().size() + added.size());
    all.addAll(original.headers());
    all.addAll(added);
    return new RecordBytes(original.key(), original.value(), all);
  }

  private static void addHistoryHeaders(FailedRecord failedRecord, List<Header> added) {
    RawRecord record = failedRecord.record();
    added.add(textHeader(HeaderNames.VERSION, VERSION));
    added.add(textHeader(HeaderNames.ORIGINAL_HEADERS, record.bytes().headers().size()));
    added.add(textHeader(HeaderNames.TOPIC, record.origin().topic()));
    added.add(textHeader(HeaderNames.PARTITION, record.origin().partition()));
    added.add(textHeader(HeaderNames.OFFSET, record.origin().offset()));
    added.add(
        textHeader(
            HeaderNames.CONNECTOR,
            Utf8Truncator.truncate(failedRecord.connector(), MAX_NAME_BYTES)));
    added.add(textHeader(HeaderNames.TASK, failedRecord.task()));
    added.add(textHeader(HeaderNames.TIMESTAMP, record.timestamp()));
    added.add(textHeader(HeaderNames.TIMESTAMP_TYPE, record.timestampType().name));
    added.add(textHeader(HeaderNames.ATTEMPTS, failedRecord.attempts()));
    added.add(textHeader(HeaderNames.REPLAYS, failedRecord.replays()));
    if (failedRecord.firstFailure() != 0) {
      added.add(textHeader(HeaderNames.FIRST_FAILURE, failedRecord.firstFailure()));
    }
    if (failedRecord.due() != 0) {
      added.add(textHeader(HeaderNames.DUE, failedRecord.due()));
    }
    if (failedRecord.maybeDelivered()) {
      added.add(textHeader(HeaderNames.MAYBE_DELIVERED, true));
    }
    if (failedRecord.putBefore()) {
      added.add(textHeader(HeaderNames.PUT_BEFORE, true));
    }
    if (failedRecord.correctedFrom() != null) {
      added.add(textHeader(HeaderNames.CORRECTED_FROM, failedRecord.correctedFrom()));
    }
    Requester requester = failedRecord.requester();
    if (requester != null) {
      addRequesterHeaders(requester, added);
    }
  }

  private static void addRequesterHeaders(Requester requester, List<Header> added) {
    added.add(textHeader(HeaderNames.ASKED_ID, requester.id()));
    added.add(textHeader(HeaderNames.ASKED_BY, requester.by()));
    added.add(textHeader(HeaderNames.ASKED_REASON, requester.reason()));
    if (requester.verified()) {
      added.add(textHeader(HeaderNames.ASKED_VERIFIED, true));
    }
    if (requester.changed() != null) {
      added.add(textHeader(HeaderNames.ASKED_CHANGED, String.join("\n", requester.changed())));
    }
  }

  private static void addFailureHeaders(Failure failure, List<Header> added, int headerBytes) {
    added.add(
        textHeader(HeaderNames.STAGE, Utf8Truncator.truncate(failure.stage(), MAX_NAME_BYTES)));
    added.add(textHeader(HeaderNames.FINGERPRINT, failure.fingerprint()));
    int room = headerBytes - new RecordBytes(null, null, added).size();
    // The most useful texts come first. Each may take only a share of the remaining room, so
    // that one long text does not crowd out the others.
    room -= addTruncatedHeader(added, HeaderNames.CODE, failure.code(), room / 2);
    room -=
        addTruncatedHeader(added, HeaderNames.EXCEPTION_CLASS, failure.exceptionClass(), room / 2);
    room -= addTruncatedHeader(added, HeaderNames.COMPONENT, failure.component(), room / 2);
    room -= addTruncatedHeader(added, HeaderNames.ROOT_CAUSE, failure.rootCause(), room / 2);
    room -= addTruncatedHeader(added, HeaderNames.SUMMARY, failure.summary(), room / 3);
    room -= addTruncatedHeader(added, HeaderNames.MESSAGE, failure.message(), room * 2 / 3);
    addTruncatedHeader(added, HeaderNames.STACK_TRACE, failure.stackTrace(), room);
  }

  /** Adds a header of at most {@code room} bytes if its name fits, and returns the bytes used. */
  private static int addTruncatedHeader(List<Header> added, String name, String text, int room) {
    if (room < name.length()) {
      return 0;
    }
    Header header = textHeader(name, Utf8Truncator.truncate(text, room - name.length()));
    added.add(header);
    return name.length() + header.value().length;
  }

  /**
   * Whether the record has Sidetrack's version header, as failed records, requests and journal
   * records do.
   */
  public static boolean isWrittenBySidetrack(RecordBytes recordBytes) {
    return recordBytes.lastHeaderText(HeaderNames.VERSION) != null;
  }

  /**
   * Reads a failed record. Given a request, it reads the failed record that the request carries.
   *
   * @throws FormatException if the record is damaged, or has a newer format version
   */
  public static FailedRecord read(RecordBytes recordBytes) {
    return parseHeaders(recordBytes, FailedRecordSerde::parseFailedRecord);
  }

  /**
   * Reads a request. Returns null for a record that is not a request, since {@code retry-1} also
   * holds failed records.
   *
   * @throws FormatException if the record is damaged, or has a newer format version
   */
  public static @Nullable OperatorRequest readRequest(RecordBytes recordBytes) {
    if (recordBytes.lastHeaderText(HeaderNames.REQUEST) == null
        || !parseHeaders(recordBytes, added -> added.has(HeaderNames.REQUEST))) {
      return null;
    }
    return parseHeaders(
        recordBytes,
        added ->
            new OperatorRequest(
                OperatorRequest.Action.valueOf(
                    added.text(HeaderNames.REQUEST).toUpperCase(Locale.ROOT)),
                Long.parseLong(added.requiredText(HeaderNames.REQUEST_SLOT)),
                RecordAddress.parse(added.requiredText(HeaderNames.REQUEST_ANSWERS)),
                added.isTrue(HeaderNames.REQUEST_ALLOW_STALE),
                parseFailedRecord(added),
                added.has(HeaderNames.REQUEST_CAUSE) ? added.text(HeaderNames.REQUEST_CAUSE) : null,
                added.address(HeaderNames.REQUEST_REPLACES)));
  }

  private static <T> T parseHeaders(RecordBytes recordBytes, Function<AddedHeaders, T> reader) {
    try {
      String version = recordBytes.lastHeaderText(HeaderNames.VERSION);
      if (version == null) {
        throw new IllegalArgumentException(HeaderNames.VERSION + " is missing");
      }
      NewerFormatException.throwIfNewer("a letter", Integer.parseInt(version), VERSION);
      return reader.apply(new AddedHeaders(recordBytes));
    } catch (IllegalArgumentException | NoSuchElementException e) {
      throw new FormatException("The record is not a Sidetrack letter: " + e.getMessage(), e);
    }
  }

  private static FailedRecord parseFailedRecord(AddedHeaders added) {
    RawRecord record =
        new RawRecord(
            new RecordAddress(
                added.requiredText(HeaderNames.TOPIC),
                Integer.parseInt(added.requiredText(HeaderNames.PARTITION)),
                Long.parseLong(added.requiredText(HeaderNames.OFFSET))),
            added.number(HeaderNames.TIMESTAMP, RawRecord.NO_TIMESTAMP),
            TimestampType.forName(added.requiredText(HeaderNames.TIMESTAMP_TYPE)),
            added.original());
    return new FailedRecord(
        record,
        added.text(HeaderNames.CONNECTOR),
        (int) added.number(HeaderNames.TASK, 0),
        (int) added.number(HeaderNames.ATTEMPTS, 0),
        (int) added.number(HeaderNames.REPLAYS, 0),
        added.number(HeaderNames.FIRST_FAILURE, 0),
        added.number(HeaderNames.DUE, 0),
        added.has(HeaderNames.FINGERPRINT) ? parseFailure(added) : null,
        added.has(HeaderNames.ASKED_ID) ? parseRequester(added) : null,
        added.isTrue(HeaderNames.MAYBE_DELIVERED),
        added.isTrue(HeaderNames.PUT_BEFORE),
        added.address(HeaderNames.CORRECTED_FROM));
  }

  private static Failure parseFailure(AddedHeaders added) {
    return new Failure(
        added.text(HeaderNames.STAGE),
        added.text(HeaderNames.COMPONENT),
        added.text(HeaderNames.EXCEPTION_CLASS),
        added.text(HeaderNames.MESSAGE),
        added.text(HeaderNames.ROOT_CAUSE),
        added.text(HeaderNames.STACK_TRACE),
        added.text(HeaderNames.CODE),
        added.text(HeaderNames.SUMMARY),
        added.text(HeaderNames.FINGERPRINT));
  }

  private static Requester parseRequester(AddedHeaders added) {
    return Requester.stored(
        added.text(HeaderNames.ASKED_ID),
        added.text(HeaderNames.ASKED_BY),
        added.text(HeaderNames.ASKED_REASON),
        added.isTrue(HeaderNames.ASKED_VERIFIED),
        added.text(HeaderNames.ASKED_CHANGED).lines().toList());
  }
}
