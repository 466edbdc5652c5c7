package io.sidetrack.connect.letter.journal;

import com.fasterxml.jackson.annotation.JsonValue;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.Failure;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What became of one record of the replay topic. The task that is assigned the replay partition
 * writes it, and the task that owns the record's case reads it. The component names are the field
 * names of the stored JSON.
 *
 * @param origin the record's address in its source topic
 * @param error null unless the state is {@link State#FAILED}
 */
public record ReplayAttempt(RecordAddress origin, State state, @Nullable SinkError error) {
  /** Every state but the first is final. */
  public enum State {
    /** The sink is to get the record, and to get it again whenever the partition is read again. */
    ADMITTED,
    /** The partition's committed offset has passed the record, which the sink had taken. */
    DELIVERED,
    /** A converter, a transform or the sink refused the record. */
    FAILED,
    /**
     * The sink never gets the record, because its permit did not come in time or Kafka deleted it.
     */
    UNTRIED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** A classified error. The first three components are the names of enum constants. */
  public record SinkError(
      String verdict, String trait, String ambiguity, Failure failure, String advice) {}
}
