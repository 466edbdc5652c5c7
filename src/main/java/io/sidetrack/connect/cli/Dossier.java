package io.sidetrack.connect.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.triage.Case;
import io.sidetrack.connect.triage.Codecs;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.Ledger;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of one record.
 *
 * @param ahead the case that it waits for
 * @param behind the cases that wait for it
 */
record Dossier(Item item, @Nullable Address ahead, List<Address> behind, List<Event> history) {

  static Dossier of(Site context, Item stored, List<Event> history) {
    Case c = stored.openCase();
    if (c == null) {
      return new Dossier(stored, null, List.of(), history);
    }
    Ledger journal = context.admin().journal();
    return new Dossier(
        stored,
        journal.caseBlocking(c).map(Case::id).orElse(null),
        journal.casesWaitingFor(c).stream().map(Case::id).toList(),
        history);
  }

  ObjectNode toJson(Codecs codecs) {
    Failure failure = item.failedRecord().failure();
    ObjectNode json =
        RecordJson.full(item, codecs)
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
