package io.sidetrack.connect.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Asker;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.text.Listing;
import io.sidetrack.connect.triage.Codecs;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.Shown;
import io.sidetrack.connect.triage.Status;
import java.io.PrintWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Prints records in full, for people. Their own text is indented, so it cannot pose as ours. */
final class RecordText {
  private static final String INDENT = "  ";
  private static final int BEHIND_SHOWN = 10;

  private final PrintWriter out;
  private final Codecs codecs;
  private final boolean trace;
  private boolean begun;

  RecordText(PrintWriter out, Codecs codecs, boolean trace) {
    this.out = out;
    this.codecs = codecs;
    this.trace = trace;
  }

  /** The state, and whatever else decides what can be done with the record. */
  static String standing(Item item) {
    List<String> words = new ArrayList<>(List.of(RecordJson.state(item)));
    if (item.openCase() != null) {
      OpenCase open = item.openCase().open();
      if (item.openCase().parked()) {
        words.add("parked");
      }
      if (open.overtaken()) {
        words.add("overtaken");
      }
      if (open.released()) {
        words.add("released");
      }
      if (open.note() != null) {
        words.add(open.note().action() + "-pending");
      }
    }
    if (item.copy() == Item.Copy.GONE) {
      words.add("bytes-gone");
    }
    return String.join(",", words);
  }

  void print(Dossier dossier) {
    Item item = dossier.item();
    title(item.id());
    printFacts(dossier);
    Failure failure = item.letter().failure();
    if (failure != null) {
      printFailure(failure);
    }
    if (item.copy() != Item.Copy.GONE) {
      printPart("Key", codecs.key().show(item.record()));
      printPart("Value", codecs.value().show(item.record()));
      printHeaders(item.record().wire());
    }
    printHistory(dossier.history());
  }

  /** A record that a hold names, and that has no case. */
  void printHeld(Address id, Status.Held held, String connector, List<Event> history) {
    title(id);
    out.println(
        INDENT
            + "Delivery is held at this record. It has no case, and is still in its source topic.");
    out.println();
    HoldText.print(out, held, connector);
    printHistory(history);
  }

  void printHistoryAlone(Address id, List<Event> history) {
    title(id);
    printHistory(history);
  }

  private void title(Address id) {
    if (begun) {
      out.println();
    }
    begun = true;
    out.println("== " + Printable.line(id.toString()));
  }

  private void heading(String text) {
    out.println();
    out.println(Printable.line(text));
  }

  private void printFacts(Dossier dossier) {
    Item item = dossier.item();
    Letter letter = item.letter();
    Columns facts = new Columns().row("State", standing(item));
    if (item.openCase() != null && item.openCase().parked()) {
      facts.row(
          "Parked", "It lay within a run of failures. It has not been tried, and is due at once.");
    }
    if (item.since() > 0) {
      facts.row("Set aside", Words.timeAndAge(item.since()));
    }
    if (letter.record().timestamp() > 0) {
      facts.row("Timestamp", Words.timeAndAge(letter.record().timestamp()));
    }
    if (item.openCase() != null && item.openCase().open().due() > 0) {
      facts.row("Next try", Instant.ofEpochMilli(item.openCase().open().due()));
    }
    facts.row(
        "Tried",
        Words.count(letter.attempts(), "attempt") + ", " + Words.count(letter.replays(), "replay"));
    facts.row("Letter", item.at() + " (" + item.found().dialect() + " headers)");
    if (dossier.ahead() != null) {
      facts.row("Waits for", dossier.ahead());
    }
    List<Address> behind = dossier.behind();
    if (!behind.isEmpty()) {
      facts.row("Behind it", Listing.first(BEHIND_SHOWN, behind));
    }
    facts.print(out, INDENT);
  }

  private void printFailure(Failure failure) {
    heading("Error");
    Columns facts = new Columns();
    Stream.of(
            Map.entry("Cause", failure.fingerprint()),
            Map.entry("Code", failure.code()),
            Map.entry("Stage", failure.stage()),
            Map.entry("In", failure.component()),
            Map.entry("Exception", failure.exceptionClass()),
            Map.entry("Message", failure.message()),
            Map.entry("Root cause", RecordJson.error(failure)))
        .filter(fact -> !fact.getValue().isEmpty())
        .forEach(fact -> facts.row(fact.getKey(), fact.getValue()));
    facts.print(out, INDENT);
    if (trace && !failure.stackTrace().isEmpty()) {
      heading("Stack trace");
      printBlock(failure.stackTrace());
    }
  }

  private void printPart(String name, Shown shown) {
    heading(name + " (" + shown.format() + (shown.format().equals("bytes") ? ", in base64)" : ")"));
    printBlock(shown.indented());
    if (shown.problem() != null) {
      printBlock("Not as the connector would read it: " + Printable.line(shown.problem()));
    }
  }

  private void printHeaders(Wire wire) {
    if (wire.headers().isEmpty()) {
      return;
    }
    heading("Headers");
    Columns table = new Columns();
    for (JsonNode header : HeadersJson.write(wire.headers())) {
      table.row(
          header.path("name").asText(),
          header.has("base64") ? "base64 " + header.path("base64").asText() : header.path("value"));
    }
    table.print(out, INDENT);
  }

  private void printHistory(List<Event> history) {
    if (history.isEmpty()) {
      return;
    }
    heading("History");
    Columns table = new Columns();
    for (Event event : history) {
      table.row(
          Instant.ofEpochMilli(event.time()).truncatedTo(ChronoUnit.SECONDS),
          requireNonNullElse(event.outcome(), event.type()),
          story(event));
    }
    table.print(out, INDENT);
  }

  private static String story(Event event) {
    List<String> parts = new ArrayList<>();
    Asker asker = event.asker();
    if (asker != null) {
      parts.add("asked by " + asker.by() + (asker.reason().isEmpty() ? "" : ": " + asker.reason()));
    }
    if (event.detail() != null) {
      parts.add(event.detail());
    }
    if (event.cause() != null) {
      parts.add(event.cause().summary());
    }
    return String.join("; ", parts);
  }

  private void printBlock(String text) {
    Printable.block(text).lines().forEach(line -> out.println(INDENT + line));
  }
}
