package io.sidetrack.connect.triage.query;

import com.fasterxml.jackson.annotation.JsonValue;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A request that has no outcome yet, as the CLI and the console show it on its case. The component
 * names are the fields of their JSON.
 *
 * @param waitingFor what the request waits for, as the words that follow "waits for"
 */
public record RequestStatus(
    OperatorRequest.Action action, @Nullable Requester asker, Wait waitsFor, String waitingFor) {

  /** What a request waits for. */
  public enum Wait {
    /** The connector is not running, so no task reads the request. */
    START,
    /** The connector runs, but the task that owns the case has not read the request. */
    TASK,
    /** The connector is paused. */
    PAUSE,
    /** The task is holding. */
    HOLD,
    /** An older case of the same key blocks this case. */
    EARLIER_RECORD,
    /** The committed offset, which in buffered mode is the sink's, has not passed the case. */
    COMMIT,
    /**
     * A copy of the record is in the replay topic, and the sink has not committed or refused it.
     */
    REPLAY_TOPIC,
    /** Nothing is in the way, and the record is about to be put or confirmed. */
    SINK;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }
}
