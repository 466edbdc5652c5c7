package io.sidetrack.connect.cli.output;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.JournalView;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of one record.
 *
 * @param ahead the case that it waits for
 * @param behind the cases that wait for it
 */
public record RecordDetails(
    StoredRecord stored,
    @Nullable RecordAddress ahead,
    List<RecordAddress> behind,
    List<Event> history) {

  public static RecordDetails of(CommandContext context, StoredRecord stored, List<Event> history) {
    CaseSummary openCase = stored.openCase();
    if (openCase == null) {
      return new RecordDetails(stored, null, List.of(), history);
    }
    JournalView journal = context.admin().journal();
    return new RecordDetails(
        stored,
        journal.caseBlocking(openCase).map(CaseSummary::id).orElse(null),
        journal.casesWaitingFor(openCase).stream().map(CaseSummary::id).toList(),
        history);
  }

  public ObjectNode toJson(RecordCodecs codecs) {
    Failure failure = stored.failedRecord().failure();
    ObjectNode json =
        RecordJson.full(stored, codecs)
            .put("component", failure == null ? null : failure.component())
            .put("exception", failure == null ? null : failure.exceptionClass())
            .put("message", failure == null ? null : failure.message())
            .put("stackTrace", failure == null ? null : failure.stackTrace())
            .put("waitsFor", ahead == null ? null : ahead.toString());
    ArrayNode waiting = json.putArray("behind");
    behind.forEach(id -> waiting.add(id.toString()));
    return json.putPOJO("history", history);
  }
}
