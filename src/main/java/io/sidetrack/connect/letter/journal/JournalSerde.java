package io.sidetrack.connect.letter.journal;

import static io.sidetrack.connect.letter.RecordBytes.textHeader;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.StoredJson;
import io.sidetrack.connect.letter.journal.JournalEntry.CaseEntry;
import io.sidetrack.connect.letter.journal.JournalEntry.Checkpoint;
import io.sidetrack.connect.letter.journal.JournalEntry.Claim;
import io.sidetrack.connect.letter.journal.JournalEntry.Fence;
import io.sidetrack.connect.letter.journal.JournalEntry.HoldEntry;
import io.sidetrack.connect.letter.journal.JournalEntry.Progress;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Converts journal entries and the connector's description to and from Kafka records.
 *
 * <p>An entry's key is {@code kind/topic/partition}, followed by {@code /slot} for a case, so
 * compaction keeps the latest state of each. The format version and the epoch are headers, because
 * a tombstone needs them too and has no value to hold them.
 */
public final class JournalSerde {
  public static final int VERSION = 1;

  private static final byte[] DESCRIPTION_KEY = "description".getBytes(UTF_8);
  private static final byte[] EMPTY_JSON = "{}".getBytes(UTF_8);
  private static final Header VERSION_HEADER = textHeader(HeaderNames.VERSION, VERSION);

  private JournalSerde() {}

  public static RecordBytes write(ConnectorDescription description) {
    return new RecordBytes(DESCRIPTION_KEY, StoredJson.write(description), List.of(VERSION_HEADER));
  }

  public static RecordBytes write(JournalEntry entry) {
    if (entry instanceof CaseEntry caseEntry) {
      return toRecordBytes(
          entry, "case", "/" + caseEntry.slot(), jsonOrTombstone(caseEntry.openCase()));
    } else if (entry instanceof Checkpoint checkpoint) {
      return toRecordBytes(entry, "checkpoint", "", StoredJson.write(checkpoint.progress()));
    } else if (entry instanceof HoldEntry holdEntry) {
      return toRecordBytes(entry, "hold", "", jsonOrTombstone(holdEntry.hold()));
    }
    return toRecordBytes(entry, entry instanceof Fence ? "fence" : "claim", "", EMPTY_JSON);
  }

  private static byte @Nullable [] jsonOrTombstone(@Nullable Object body) {
    return body == null ? null : StoredJson.write(body);
  }

  private static RecordBytes toRecordBytes(
      JournalEntry entry, String kind, String suffix, byte @Nullable [] value) {
    TopicPartition source = entry.source();
    String key = kind + '/' + source.topic() + '/' + source.partition() + suffix;
    List<Header> headers =
        entry instanceof JournalEntry.OwnerEntry ownerEntry
            ? List.of(VERSION_HEADER, textHeader(HeaderNames.STAMP, ownerEntry.epoch()))
            : List.of(VERSION_HEADER);
    return new RecordBytes(key.getBytes(UTF_8), value, headers);
  }

  public static boolean isDescription(RecordBytes recordBytes) {
    return Arrays.equals(recordBytes.key(), DESCRIPTION_KEY);
  }

  /**
   * Reads a record for which {@link #isDescription} is true.
   *
   * @throws FormatException if the record is damaged, or has a newer format version
   */
  public static ConnectorDescription readDescription(RecordBytes recordBytes) {
    checkVersion(recordBytes);
    return StoredJson.read(recordBytes.value(), ConnectorDescription.class);
  }

  /**
   * Reads an entry. Returns null, without parsing the value, if the record is the description or if
   * {@code wanted} rejects its source partition.
   *
   * @throws FormatException if the record is damaged, or has a newer format version
   */
  public static @Nullable JournalEntry read(
      RecordBytes recordBytes, Predicate<TopicPartition> wanted) {
    checkVersion(recordBytes);
    if (isDescription(recordBytes)) {
      return null;
    }
    String key = recordBytes.key() == null ? "" : new String(recordBytes.key(), UTF_8);
    try {
      String[] parts = key.split("/", -1);
      TopicPartition source = new TopicPartition(parts[1], Integer.parseInt(parts[2]));
      return wanted.test(source) ? parseEntry(parts, source, recordBytes) : null;
    } catch (NumberFormatException | IndexOutOfBoundsException e) {
      throw new FormatException("The record is not a Sidetrack journal entry", e);
    }
  }

  private static JournalEntry parseEntry(
      String[] key, TopicPartition source, RecordBytes recordBytes) {
    byte[] value = recordBytes.value();
    return switch (key[0]) {
      case "case" ->
          new CaseEntry(
              source,
              parseEpoch(recordBytes),
              Long.parseLong(key[3]),
              value == null ? null : StoredJson.read(value, OpenCase.class));
      case "checkpoint" ->
          new Checkpoint(source, parseEpoch(recordBytes), StoredJson.read(value, Progress.class));
      case "hold" ->
          new HoldEntry(source, value == null ? null : StoredJson.read(value, Hold.class));
      case "fence" -> new Fence(source, parseEpoch(recordBytes));
      case "claim" -> new Claim(source);
      default -> throw new FormatException("The record is not a Sidetrack journal entry");
    };
  }

  private static long parseEpoch(RecordBytes recordBytes) {
    return Long.parseLong(requireNonNullElse(recordBytes.lastHeaderText(HeaderNames.STAMP), ""));
  }

  private static void checkVersion(RecordBytes recordBytes) {
    try {
      int version =
          Integer.parseInt(requireNonNullElse(recordBytes.lastHeaderText(HeaderNames.VERSION), ""));
      NewerFormatException.throwIfNewer("a journal entry", version, VERSION);
    } catch (NumberFormatException e) {
      throw new FormatException(
          "The record is not a Sidetrack journal entry: it has no version", e);
    }
  }
}
