package io.sidetrack.connect.cli.output;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.RecordVersions;
import io.sidetrack.connect.triage.query.RequestStatus;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that {@code show} prints about one record.
 *
 * @param ahead the id of the case that this record waits for, if there is one
 * @param behind the ids of the cases that wait for this record
 * @param request the pending request, if there is one
 * @param retryWaitingFor what the next try waits for besides its time, in buffered mode
 */
public record RecordDetails(
    StoredRecord stored,
    @Nullable RecordAddress ahead,
    List<RecordAddress> behind,
    List<Event> history,
    @Nullable RequestStatus request,
    @Nullable String retryWaitingFor,
    RecordVersions versions) {

  public ObjectNode toJson(RecordCodecs codecs) {
    Failure failure = stored.failedRecord().failure();
    ObjectNode json =
        RecordJson.toFullJson(stored, codecs)
            .put("component", failure == null ? null : failure.component())
            .put("exception", failure == null ? null : failure.exceptionClass())
            .put("message", failure == null ? null : failure.message())
            .put("stackTrace", failure == null ? null : failure.stackTrace())
            .put("waitsFor", ahead == null ? null : ahead.toString());
    ArrayNode waiting = json.putArray("behind");
    behind.forEach(id -> waiting.add(id.toString()));
    return VersionsOutput.addTo(json, versions, codecs)
        .putPOJO("request", request)
        .put("retryWaitingFor", retryWaitingFor)
        .putPOJO("history", history);
  }

  /** The JSON of a record whose case has closed, which has no key or value of its own. */
  public static ObjectNode closedToJson(
      RecordAddress id, List<Event> history, RecordVersions versions, RecordCodecs codecs) {
    ObjectNode json = RecordJson.idFields(id).put("state", "closed");
    return VersionsOutput.addTo(json, versions, codecs).putPOJO("history", history);
  }
}
