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

  static Dossier of(Site site, Item item, List<Event> history) {
    Case c = item.openCase();
    if (c == null) {
      return new Dossier(item, null, List.of(), history);
    }
    Ledger ledger = site.triage().ledger();
    return new Dossier(
        item,
        ledger.ahead(c).map(Case::id).orElse(null),
        ledger.behind(c).stream().map(Case::id).toList(),
        history);
  }

  ObjectNode toJson(Codecs codecs) {
    Failure failure = item.letter().failure();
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
