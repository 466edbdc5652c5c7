package io.sidetrack.connect.letter.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonValue;
import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.StoredJson;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One record of the events topic, which is the audit trail of dead letters, closed cases and holds.
 * An event carries no key, payload or row value. A task writes an event before the journal entry
 * for the same change, so a crash can repeat an event but cannot lose one.
 *
 * <p>The component names and the enums' names are the stored JSON, and must not change.
 *
 * @param time when the event happened, in epoch milliseconds
 * @param topic the source topic; null for a hold of the whole sink
 * @param id the origin of the record that the event is about
 * @param outcome how a case closed
 * @param letter the dead letter's address in the DLQ
 * @param asker who made the request that led to the event
 * @param detail why a request was refused, or what to do about the event
 * @param count how often a failed record was tried or, for a flood or waiting event, how many
 *     records it concerns
 * @param since when the hold, the case or the longest wait began
 * @param probes for a hold, which other records were tried, or why none was tried
 * @param skip for a hold that names a record, the command that sets that record aside
 * @param action what the asker asked for; only on a request that is asked, withdrawn or replaced
 * @param original where the record's original bytes are stored, if the event is about a correction
 * @param withdrawnBy who withdrew the asker's request
 * @param replacedBy who replaced the asker's request with another
 */
public record Event(
    int version,
    Type type,
    long time,
    String connector,
    int task,
    @Nullable String topic,
    @Nullable RecordAddress id,
    @Nullable Outcome outcome,
    @Nullable RecordAddress letter,
    @Nullable Cause cause,
    @Nullable Requester asker,
    @Nullable String detail,
    @Nullable Long count,
    @Nullable Long since,
    @Nullable String probes,
    @Nullable String skip,
    OperatorRequest.@Nullable Action action,
    @Nullable RecordAddress original,
    @Nullable Requester withdrawnBy,
    @Nullable Requester replacedBy) {

  public static final int VERSION = 1;

  /** What happened. */
  public enum Type {
    DEAD_LETTER,
    /** A replayed record failed, and is in the retry chain again. */
    REPLAY_FAILED,
    CLOSED,
    /** An operator let the later records of a dead case's key go ahead. */
    RELEASED,
    /**
     * A request, or a reprocessor's correction, was not carried out. A request that was withdrawn
     * or replaced has this type too, so that release 0.1.0 can read its event.
     */
    REFUSED,
    /** A user's rule gave a failed record the {@code drop} verdict. */
    DROPPED,
    HOLD_BEGAN,
    HOLD_ENDED,
    /** Records have waited for a long time behind an earlier record of their key. */
    WAITING,
    /** Many records in a row went to the DLQ. */
    FLOOD,
    /** A task may have finished a write to the sink after another task took over the partition. */
    LATE_WRITE,
    /**
     * An operator sent a request. This type is never written to the events topic. The tools make
     * such an event from the request itself, whose address in {@code retry-1} is its {@code
     * letter}.
     */
    ASKED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** How a case closes. */
  public enum Outcome {
    DELIVERED,
    SUPERSEDED,
    DISCARDED,
    ARCHIVED,
    EXPIRED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** The parts of a {@link Failure} that hold no row values. */
  public record Cause(String stage, String code, String fingerprint, String summary) {}

  /** Whether the event ends a request that an operator withdrew or replaced. */
  public boolean cancelsRequest() {
    return withdrawnBy != null || replacedBy != null;
  }

  public static Builder builder(Type type, long time, String connector, int task) {
    return new Builder(type, time, connector, task);
  }

  /**
   * Serializes the event. The key is the connector's name, so that a connector's events stay in
   * order in a topic that several connectors share.
   */
  public RecordBytes toRecordBytes() {
    return new RecordBytes(connector.getBytes(UTF_8), StoredJson.write(this), List.of());
  }

  /**
   * Reads the value of a record from the events topic.
   *
   * @throws FormatException if the value is not an event, or has a newer format version
   */
  public static Event read(byte @Nullable [] value) {
    int version = StoredJson.read(value, Versioned.class).version();
    NewerFormatException.throwIfNewer("an event", version, VERSION);
    if (version < 1) {
      throw new FormatException("The value is not a Sidetrack event: it has no version");
    }
    Event event = StoredJson.read(value, Event.class);
    if (event.type() == null || event.connector() == null) {
      throw new FormatException("The value is not a Sidetrack event: it has no type or connector");
    }
    return event;
  }

  /** Reads the version alone, because the other fields of a newer version may not parse. */
  record Versioned(int version) {}

  /**
   * Builds an event. Each method sets the JSON field of the same name, and each type of event uses
   * only some of the fields.
   */
  public static final class Builder {
    private final Type type;
    private final long time;
    private final String connector;
    private final int task;
    private @Nullable String topic;
    private @Nullable RecordAddress id;
    private @Nullable Outcome outcome;
    private @Nullable RecordAddress letter;
    private @Nullable Cause cause;
    private @Nullable Requester requester;
    private @Nullable String detail;
    private @Nullable Long count;
    private @Nullable Long since;
    private @Nullable String probes;
    private @Nullable String skip;
    private OperatorRequest.@Nullable Action action;
    private @Nullable RecordAddress original;
    private @Nullable Requester withdrawnBy;
    private @Nullable Requester replacedBy;

    private Builder(Type type, long time, String connector, int task) {
      this.type = type;
      this.time = time;
      this.connector = connector;
      this.task = task;
    }

    public Builder topic(@Nullable String topic) {
      this.topic = topic;
      return this;
    }

    /** Sets {@code id} to the record's origin, and {@code topic} to the origin's topic. */
    public Builder about(RecordAddress origin) {
      this.id = origin;
      return topic(origin.topic());
    }

    public Builder outcome(Outcome outcome) {
      this.outcome = outcome;
      return this;
    }

    public Builder letter(RecordAddress letter) {
      this.letter = letter;
      return this;
    }

    public Builder cause(Failure failure) {
      this.cause =
          new Cause(failure.stage(), failure.code(), failure.fingerprint(), failure.summary());
      return this;
    }

    public Builder asker(@Nullable Requester requester) {
      this.requester = requester;
      return this;
    }

    public Builder detail(String detail) {
      this.detail = detail;
      return this;
    }

    public Builder count(long count) {
      this.count = count;
      return this;
    }

    public Builder since(long since) {
      this.since = since;
      return this;
    }

    public Builder probes(@Nullable String probes) {
      this.probes = probes;
      return this;
    }

    public Builder skip(String command) {
      this.skip = command;
      return this;
    }

    public Builder action(OperatorRequest.Action action) {
      this.action = action;
      return this;
    }

    public Builder original(@Nullable RecordAddress original) {
      this.original = original;
      return this;
    }

    public Builder withdrawnBy(@Nullable Requester requester) {
      this.withdrawnBy = requester;
      return this;
    }

    public Builder replacedBy(@Nullable Requester requester) {
      this.replacedBy = requester;
      return this;
    }

    public Event build() {
      return new Event(
          VERSION,
          type,
          time,
          connector,
          task,
          topic,
          id,
          outcome,
          letter,
          cause,
          requester,
          detail,
          count,
          since,
          probes,
          skip,
          action,
          original,
          withdrawnBy,
          replacedBy);
    }
  }
}
