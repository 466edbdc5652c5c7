package io.sidetrack.connect.cli.output;

import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;

/** Describes a hold, or a {@code skip --cause} that is still in force, for people to read. */
public final class HoldPrinter {
  private static final String INDENT = "  ";
  private static final int PARTITIONS_SHOWN = 8;

  private HoldPrinter() {}

  public static void print(PrintWriter out, ConnectorStatus.HoldGroup held) {
    Hold hold = held.hold();
    TextTable facts =
        new TextTable()
            .addRow("Held since", HumanFormat.timeAndAge(hold.since()))
            .addRow("Partitions", CommaLists.joinFirst(PARTITIONS_SHOWN, held.partitions()));
    addIfKnown(facts, "Record", hold.record());
    facts.addRow("Error", HumanFormat.withCode(hold.code(), hold.error()));
    addIfKnown(facts, "Cause", hold.fingerprint());
    addIfKnown(facts, "Probes", hold.probes());
    facts.addRow("What to do", hold.advice()).print(out, INDENT);
  }

  /** Prints the command that sets the held record aside, if the hold names one. */
  public static void printSkipHint(
      PrintWriter out, ConnectorStatus.HoldGroup held, String connector) {
    String skip = held.skipCommand(connector);
    if (skip != null) {
      out.println(INDENT + "If only this record is at fault: " + TerminalEscaper.escapeLine(skip));
    }
  }

  private static void addIfKnown(TextTable facts, String label, @Nullable Object value) {
    if (value != null) {
      facts.addRow(label, value);
    }
  }

  public static String describeSkippedCause(ConnectorStatus.SkippedCause skipped) {
    return ("Each record of %s that fails alone with cause %s becomes a dead letter, as %s asked,"
            + " until the sink next confirms a record of that topic.")
        .formatted(skipped.topic(), skipped.fingerprint(), skipped.by());
  }
}
