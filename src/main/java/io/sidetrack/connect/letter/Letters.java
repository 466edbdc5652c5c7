package io.sidetrack.connect.letter;

import static io.sidetrack.connect.letter.Wire.header;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.NoSuchElementException;
import java.util.function.Function;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/** Writes and reads letters and requests: the original bytes, then our headers. */
public final class Letters {
  public static final int VERSION = 1;
  public static final int DEFAULT_HEADER_BYTES = 2048;

  private static final int MAX_NAME_BYTES = 200;

  private Letters() {}

  /**
   * Writes a letter.
   *
   * @param headerBytes what the added headers may take, names included. The error's texts are cut
   *     to fit; the origin and the counts never are.
   */
  public static Wire write(Letter letter, int headerBytes) {
    return write(letter, new ArrayList<>(), headerBytes);
  }

  public static Wire write(Request request) {
    List<Header> added = new ArrayList<>();
    added.add(header(HeaderNames.REQUEST, request.action()));
    added.add(header(HeaderNames.REQUEST_SLOT, request.slot()));
    added.add(header(HeaderNames.REQUEST_ANSWERS, request.answers()));
    added.add(header(HeaderNames.REQUEST_ALLOW_STALE, request.allowStale()));
    if (request.cause() != null) {
      added.add(header(HeaderNames.REQUEST_CAUSE, request.cause()));
    }
    return write(request.letter(), added, DEFAULT_HEADER_BYTES);
  }

  private static Wire write(Letter letter, List<Header> added, int headerBytes) {
    Wire original = letter.record().wire();
    addStory(letter, added);
    Failure failure = letter.failure();
    if (failure != null) {
      addFailure(failure, added, headerBytes);
    }
    List<Header> all = new ArrayList<>(original.headers().size() + added.size());
    all.addAll(original.headers());
    all.addAll(added);
    return new Wire(original.key(), original.value(), all);
  }

  private static void addStory(Letter letter, List<Header> added) {
    RawRecord record = letter.record();
    added.add(header(HeaderNames.VERSION, VERSION));
    added.add(header(HeaderNames.ORIGINAL_HEADERS, record.wire().headers().size()));
    added.add(header(HeaderNames.TOPIC, record.origin().topic()));
    added.add(header(HeaderNames.PARTITION, record.origin().partition()));
    added.add(header(HeaderNames.OFFSET, record.origin().offset()));
    added.add(header(HeaderNames.CONNECTOR, Utf8.cut(letter.connector(), MAX_NAME_BYTES)));
    added.add(header(HeaderNames.TASK, letter.task()));
    added.add(header(HeaderNames.TIMESTAMP, record.timestamp()));
    added.add(header(HeaderNames.TIMESTAMP_TYPE, record.timestampType().name));
    added.add(header(HeaderNames.ATTEMPTS, letter.attempts()));
    added.add(header(HeaderNames.REPLAYS, letter.replays()));
    if (letter.firstFailure() != 0) {
      added.add(header(HeaderNames.FIRST_FAILURE, letter.firstFailure()));
    }
    if (letter.due() != 0) {
      added.add(header(HeaderNames.DUE, letter.due()));
    }
    if (letter.maybeDelivered()) {
      added.add(header(HeaderNames.MAYBE_DELIVERED, true));
    }
    Asker asker = letter.asker();
    if (asker != null) {
      added.add(header(HeaderNames.ASKED_ID, asker.id()));
      added.add(header(HeaderNames.ASKED_BY, asker.by()));
      added.add(header(HeaderNames.ASKED_REASON, asker.reason()));
    }
  }

  private static void addFailure(Failure failure, List<Header> added, int headerBytes) {
    added.add(header(HeaderNames.STAGE, Utf8.cut(failure.stage(), MAX_NAME_BYTES)));
    added.add(header(HeaderNames.FINGERPRINT, failure.fingerprint()));
    int room = headerBytes - new Wire(null, null, added).size();
    // Most telling first. Each text takes a share of what is left, so a long one leaves some room.
    room -= addCut(added, HeaderNames.CODE, failure.code(), room / 2);
    room -= addCut(added, HeaderNames.EXCEPTION_CLASS, failure.exceptionClass(), room / 2);
    room -= addCut(added, HeaderNames.COMPONENT, failure.component(), room / 2);
    room -= addCut(added, HeaderNames.ROOT_CAUSE, failure.rootCause(), room / 2);
    room -= addCut(added, HeaderNames.SUMMARY, failure.summary(), room / 3);
    room -= addCut(added, HeaderNames.MESSAGE, failure.message(), room * 2 / 3);
    addCut(added, HeaderNames.STACK_TRACE, failure.stackTrace(), room);
  }

  private static int addCut(List<Header> added, String name, String text, int room) {
    if (room < name.length()) {
      return 0;
    }
    Header header = header(name, Utf8.cut(text, room - name.length()));
    added.add(header);
    return name.length() + header.value().length;
  }

  /** Whether Sidetrack wrote this record, as a letter or as a request. */
  public static boolean isOurs(Wire wire) {
    return wire.text(HeaderNames.VERSION) != null;
  }

  /**
   * Reads a letter, or the letter inside a request.
   *
   * @throws FormatException if it is damaged, or of a newer version
   */
  public static Letter read(Wire wire) {
    return reading(wire, Letters::letter);
  }

  /**
   * Reads a request, or returns null for any other record of {@code retry-1}.
   *
   * @throws FormatException if it is damaged, or of a newer version
   */
  public static @Nullable Request readRequest(Wire wire) {
    if (wire.text(HeaderNames.REQUEST) == null || !reading(wire, a -> a.has(HeaderNames.REQUEST))) {
      return null;
    }
    return reading(
        wire,
        added ->
            new Request(
                Request.Action.valueOf(added.text(HeaderNames.REQUEST).toUpperCase(Locale.ROOT)),
                Long.parseLong(added.required(HeaderNames.REQUEST_SLOT)),
                Address.parse(added.required(HeaderNames.REQUEST_ANSWERS)),
                added.flag(HeaderNames.REQUEST_ALLOW_STALE),
                letter(added),
                added.has(HeaderNames.REQUEST_CAUSE)
                    ? added.text(HeaderNames.REQUEST_CAUSE)
                    : null));
  }

  private static <T> T reading(Wire wire, Function<AddedHeaders, T> reader) {
    try {
      String version = wire.text(HeaderNames.VERSION);
      if (version == null) {
        throw new IllegalArgumentException(HeaderNames.VERSION + " is missing");
      }
      NewerFormatException.check("a letter", Integer.parseInt(version), VERSION);
      return reader.apply(new AddedHeaders(wire));
    } catch (IllegalArgumentException | NoSuchElementException e) {
      throw new FormatException("The record is not a Sidetrack letter: " + e.getMessage(), e);
    }
  }

  private static Letter letter(AddedHeaders added) {
    RawRecord record =
        new RawRecord(
            new Address(
                added.required(HeaderNames.TOPIC),
                Integer.parseInt(added.required(HeaderNames.PARTITION)),
                Long.parseLong(added.required(HeaderNames.OFFSET))),
            added.number(HeaderNames.TIMESTAMP, RawRecord.NO_TIMESTAMP),
            TimestampType.forName(added.required(HeaderNames.TIMESTAMP_TYPE)),
            added.original());
    return new Letter(
        record,
        added.text(HeaderNames.CONNECTOR),
        (int) added.number(HeaderNames.TASK, 0),
        (int) added.number(HeaderNames.ATTEMPTS, 0),
        (int) added.number(HeaderNames.REPLAYS, 0),
        added.number(HeaderNames.FIRST_FAILURE, 0),
        added.number(HeaderNames.DUE, 0),
        added.has(HeaderNames.FINGERPRINT) ? failure(added) : null,
        added.has(HeaderNames.ASKED_ID) ? asker(added) : null,
        added.flag(HeaderNames.MAYBE_DELIVERED));
  }

  private static Failure failure(AddedHeaders added) {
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

  private static Asker asker(AddedHeaders added) {
    return new Asker(
        added.text(HeaderNames.ASKED_ID),
        added.text(HeaderNames.ASKED_BY),
        added.text(HeaderNames.ASKED_REASON));
  }
}
