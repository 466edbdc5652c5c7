package io.sidetrack.connect.cli.output;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.triage.codec.DisplayedPayload;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.RecordVersions;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.io.PrintWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Prints records in full for {@code show}. Text that comes from a record is indented, so that it
 * cannot be mistaken for the command's own output.
 */
public final class RecordPrinter {
  private static final String INDENT = "  ";
  private static final int BEHIND_SHOWN = 10;

  private final PrintWriter out;
  private final RecordCodecs codecs;
  private final boolean showStackTrace;
  private boolean printedRecord;

  public RecordPrinter(PrintWriter out, RecordCodecs codecs, boolean showStackTrace) {
    this.out = out;
    this.codecs = codecs;
    this.showStackTrace = showStackTrace;
  }

  /**
   * The case's state, followed by the flags that decide what can be done with the record, such as
   * "dead,overtaken".
   */
  public static String stateWithFlags(StoredRecord stored) {
    List<String> words = new ArrayList<>(List.of(RecordJson.state(stored)));
    if (stored.openCase() != null) {
      OpenCase open = stored.openCase().entry();
      if (stored.openCase().parked()) {
        words.add("parked");
      }
      if (open.overtaken()) {
        words.add("overtaken");
      }
      if (open.released()) {
        words.add("released");
      }
      OpenCase.Note pending = open.requests().pending();
      if (pending != null) {
        words.add(pending.action() + "-pending");
      }
    }
    if (stored.isEdited()) {
      words.add("edited");
    }
    if (stored.failedRecord().maybeDelivered()) {
      words.add("maybe-delivered");
    }
    if (stored.copyStatus() == StoredRecord.CopyStatus.GONE) {
      words.add("bytes-gone");
    }
    return String.join(",", words);
  }

  public void print(RecordDetails details) {
    StoredRecord stored = details.stored();
    printTitle(stored.id());
    printFacts(details);
    Failure failure = stored.failedRecord().failure();
    if (failure != null) {
      printFailure(failure);
    }
    if (stored.copyStatus() != StoredRecord.CopyStatus.GONE) {
      printContent("", stored);
    }
    StoredRecord original = details.versions().original();
    if (original != null && stored.isEdited()) {
      printContent("Original ", original);
    }
    VersionsOutput.printEdits(out, details.versions(), codecs);
    printHistory(details.history());
  }

  /** Prints the key, the value and the headers, with the adjective before each heading. */
  private void printContent(String adjective, StoredRecord stored) {
    printKeyOrValue(heading(adjective, "Key"), codecs.keyCodec().decodeForDisplay(stored.record()));
    printKeyOrValue(
        heading(adjective, "Value"), codecs.valueCodec().decodeForDisplay(stored.record()));
    printHeaders(heading(adjective, "Headers"), stored.record().bytes());
  }

  private static String heading(String adjective, String noun) {
    return adjective.isEmpty() ? noun : adjective + noun.toLowerCase(Locale.ROOT);
  }

  /**
   * Prints the record that a hold is stuck on. That record has not been set aside, so it has no
   * case.
   */
  public void printHeld(
      RecordAddress id, ConnectorStatus.HoldGroup held, String connector, List<Event> history) {
    printTitle(id);
    out.println(
        INDENT
            + "Delivery is held at this record. It has no case, and is still in its source topic.");
    out.println();
    HoldPrinter.print(out, held);
    HoldPrinter.printSkipHint(out, held, connector);
    printHistory(history);
  }

  /** Prints what is left of a record that has no open case. */
  public void printClosed(RecordAddress id, List<Event> history, RecordVersions versions) {
    printTitle(id);
    StoredRecord original = versions.original();
    if (original != null) {
      printContent("Original ", original);
    }
    VersionsOutput.printEdits(out, versions, codecs);
    printHistory(history);
  }

  private void printTitle(RecordAddress id) {
    if (printedRecord) {
      out.println();
    }
    printedRecord = true;
    out.println("== " + TerminalEscaper.escapeLine(id.toString()));
  }

  private void printHeading(String text) {
    out.println();
    out.println(TerminalEscaper.escapeLine(text));
  }

  private void printFacts(RecordDetails details) {
    StoredRecord stored = details.stored();
    FailedRecord failedRecord = stored.failedRecord();
    TextTable facts = new TextTable().addRow("State", stateWithFlags(stored));
    if (details.request() != null) {
      facts.addRow("Request", HistoryText.describe(details.request()));
    }
    if (stored.isEdited()) {
      facts.addRow(
          "Edited",
          "This is a correction, and not what the source holds."
              + (stored.original() == null ? "" : " replay --restore goes back to the original."));
    }
    if (stored.openCase() != null && stored.openCase().parked()) {
      facts.addRow(
          "Parked",
          "Set aside without being tried, because the records around it all failed. Its first try is due at once.");
    }
    if (failedRecord.maybeDelivered()) {
      facts.addRow(
          "Maybe delivered",
          "An earlier put may have written this record, so the duplicate key may be its own row. Look in the target before you correct or discard it.");
    }
    if (stored.setAsideAt() > 0) {
      facts.addRow("Set aside", HumanFormat.timeAndAge(stored.setAsideAt()));
    }
    if (failedRecord.record().timestamp() > 0) {
      facts.addRow("Timestamp", HumanFormat.timeAndAge(failedRecord.record().timestamp()));
    }
    if (stored.openCase() != null
        && stored.openCase().entry().due() > 0
        && !stored.openCase().isInReplayTopic()) {
      facts.addRow("Next try", Instant.ofEpochMilli(stored.openCase().entry().due()));
    }
    if (details.retryWaitingFor() != null) {
      facts.addRow("Retry", "Waits for " + details.retryWaitingFor() + ".");
    }
    facts.addRow(
        "Tried",
        HumanFormat.countWithNoun(failedRecord.attempts(), "attempt")
            + ", "
            + HumanFormat.countWithNoun(failedRecord.replays(), "replay"));
    facts.addRow(
        "Stored at", stored.location() + " (" + stored.parsed().headerFormat() + " headers)");
    if (details.ahead() != null) {
      facts.addRow("Waits for", details.ahead());
    }
    List<RecordAddress> behind = details.behind();
    if (!behind.isEmpty()) {
      facts.addRow("Behind it", CommaLists.joinFirst(BEHIND_SHOWN, behind));
    }
    facts.print(out, INDENT);
  }

  private void printFailure(Failure failure) {
    printHeading("Error");
    TextTable facts = new TextTable();
    Stream.of(
            Map.entry("Cause", failure.fingerprint()),
            Map.entry("Code", failure.code()),
            Map.entry("Stage", failure.stage()),
            Map.entry("Thrown by", failure.component()),
            Map.entry("Exception", failure.exceptionClass()),
            Map.entry("Message", failure.message()),
            Map.entry("Root cause", RecordJson.errorText(failure)))
        .filter(fact -> !fact.getValue().isEmpty())
        .forEach(fact -> facts.addRow(fact.getKey(), fact.getValue()));
    facts.print(out, INDENT);
    if (showStackTrace && !failure.stackTrace().isEmpty()) {
      printHeading("Stack trace");
      printBlock(failure.stackTrace());
    }
  }

  private void printKeyOrValue(String name, DisplayedPayload payload) {
    printHeading(
        name + " (" + payload.format() + (payload.format().equals("bytes") ? ", in base64)" : ")"));
    printBlock(payload.indentedJson());
    if (payload.problem() != null) {
      printBlock(
          "Not shown as the connector would read it: "
              + TerminalEscaper.escapeLine(payload.problem()));
    }
  }

  private void printHeaders(String heading, RecordBytes recordBytes) {
    if (recordBytes.headers().isEmpty()) {
      return;
    }
    printHeading(heading);
    TextTable table = new TextTable();
    for (JsonNode header : HeadersJson.write(recordBytes.headers())) {
      table.addRow(
          header.path("name").asText(),
          header.has("base64") ? "base64 " + header.path("base64").asText() : header.path("value"));
    }
    table.print(out, INDENT);
  }

  private void printHistory(List<Event> history) {
    if (history.isEmpty()) {
      return;
    }
    printHeading("History");
    TextTable table = new TextTable();
    for (Event event : history) {
      table.addRow(
          Instant.ofEpochMilli(event.time()).truncatedTo(ChronoUnit.SECONDS),
          HistoryText.nameOf(event),
          HistoryText.describe(event));
    }
    table.print(out, INDENT);
  }

  private void printBlock(String text) {
    TerminalEscaper.escapeBlock(text).lines().forEach(line -> out.println(INDENT + line));
  }
}
