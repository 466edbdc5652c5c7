package io.sidetrack.connect.letter.journal;

import static io.sidetrack.connect.letter.RecordBytes.textHeader;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.StoredJson;
import io.sidetrack.connect.letter.journal.JournalEntry.AttemptEntry;
import io.sidetrack.connect.letter.journal.JournalEntry.CaseEntry;
import io.sidetrack.connect.letter.journal.JournalEntry.Checkpoint;
import io.sidetrack.connect.letter.journal.JournalEntry.Claim;
import io.sidetrack.connect.letter.journal.JournalEntry.Fence;
import io.sidetrack.connect.letter.journal.JournalEntry.HoldEntry;
import io.sidetrack.connect.letter.journal.JournalEntry.Permit;
import io.sidetrack.connect.letter.journal.JournalEntry.PermitEntry;
import io.sidetrack.connect.letter.journal.JournalEntry.Progress;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Converts journal entries and the connector's description to and from Kafka records.
 *
 * <p>An entry's key is {@code kind/topic/partition}, followed by {@code /slot} for a case and by
 * {@code /offset} for a record of the replay topic, so compaction keeps the latest state of each.
 * The format version and the epoch are headers, because a tombstone needs them too and has no value
 * to hold them.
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
    } else if (entry instanceof PermitEntry permit) {
      return toRecordBytes(
          entry, "permit", "/" + permit.offset(), jsonOrTombstone(permit.permit()));
    } else if (entry instanceof AttemptEntry attempt) {
      return toRecordBytes(
          entry, "attempt", "/" + attempt.offset(), jsonOrTombstone(attempt.attempt()));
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
    return readValue(recordBytes.value(), ConnectorDescription.class, JournalValues::isComplete);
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
    EntryKey key = EntryKey.parse(recordBytes.key());
    if (key == null) {
      throw new FormatException("The record is not a Sidetrack journal entry");
    }
    return wanted.test(key.source) ? parseEntry(key, recordBytes) : null;
  }

  /**
   * Returns a stand-in for a record that cannot be read, or null unless it has the key of an
   * owner's entry. Compaction would in time keep such a record in place of the real entry, just as
   * it would a former owner's. So the stand-in is {@linkplain EpochFilter void} too: readers ignore
   * it, and the owner writes its own state after it.
   */
  public static JournalEntry.@Nullable OwnerEntry voidEntryFor(RecordBytes unreadable) {
    EntryKey key = EntryKey.parse(unreadable.key());
    if (key == null) {
      return null;
    }
    return switch (key.kind) {
      case "case" -> new CaseEntry(key.source, EpochFilter.UNREADABLE, key.slot, null);
      case "checkpoint" ->
          new Checkpoint(
              key.source, EpochFilter.UNREADABLE, new Progress("", 0, 0, false, 0, null));
      case "attempt" -> new AttemptEntry(key.source, EpochFilter.UNREADABLE, key.slot, null);
      case "fence" -> new Fence(key.source, EpochFilter.UNREADABLE);
      default -> null;
    };
  }

  /** The parts of an entry's key. The slot is 0 for a kind that has no fourth part. */
  private record EntryKey(String kind, TopicPartition source, long slot) {
    private static final Set<String> KINDS_WITH_SLOT = Set.of("case", "permit", "attempt");

    static @Nullable EntryKey parse(byte @Nullable [] key) {
      String[] parts = key == null ? new String[0] : new String(key, UTF_8).split("/", -1);
      if (parts.length < 3 || parts.length != (KINDS_WITH_SLOT.contains(parts[0]) ? 4 : 3)) {
        return null;
      }
      try {
        int partition = Integer.parseInt(parts[2]);
        long slot = parts.length == 4 ? Long.parseLong(parts[3]) : 0;
        return partition < 0 || slot < 0
            ? null
            : new EntryKey(parts[0], new TopicPartition(parts[1], partition), slot);
      } catch (NumberFormatException e) {
        return null;
      }
    }
  }

  private static JournalEntry parseEntry(EntryKey key, RecordBytes recordBytes) {
    byte[] value = recordBytes.value();
    return switch (key.kind) {
      case "case" ->
          new CaseEntry(
              key.source,
              parseEpoch(recordBytes),
              key.slot,
              value == null ? null : readValue(value, OpenCase.class, JournalValues::isComplete));
      case "checkpoint" ->
          new Checkpoint(
              key.source,
              parseEpoch(recordBytes),
              readValue(value, Progress.class, JournalValues::isComplete));
      case "hold" ->
          new HoldEntry(
              key.source,
              value == null ? null : readValue(value, Hold.class, JournalValues::isComplete));
      case "permit" ->
          new PermitEntry(
              key.source,
              key.slot,
              value == null ? null : readValue(value, Permit.class, JournalValues::isComplete));
      case "attempt" ->
          new AttemptEntry(
              key.source,
              parseEpoch(recordBytes),
              key.slot,
              value == null
                  ? null
                  : readValue(value, ReplayAttempt.class, JournalValues::isComplete));
      case "fence" -> new Fence(key.source, parseEpoch(recordBytes));
      case "claim" -> new Claim(key.source);
      default -> throw new FormatException("The record is not a Sidetrack journal entry");
    };
  }

  private static <T> T readValue(byte @Nullable [] json, Class<T> type, Predicate<T> isComplete) {
    T value = StoredJson.read(json, type);
    if (!isComplete.test(value)) {
      throw new FormatException(
          "The value is not " + type.getSimpleName() + " JSON: a field is missing or malformed");
    }
    return value;
  }

  private static long parseEpoch(RecordBytes recordBytes) {
    try {
      return Long.parseLong(requireNonNullElse(recordBytes.lastHeaderText(HeaderNames.STAMP), ""));
    } catch (NumberFormatException e) {
      throw new FormatException("The record is not a Sidetrack journal entry: it has no epoch", e);
    }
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
