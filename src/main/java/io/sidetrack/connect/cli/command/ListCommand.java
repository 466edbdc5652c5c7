package io.sidetrack.connect.cli.command;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.option.OptionConverters;
import io.sidetrack.connect.cli.option.SelectionOptions;
import io.sidetrack.connect.cli.output.HistoryText;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.output.JsonArrayPrinter;
import io.sidetrack.connect.cli.output.RecordJson;
import io.sidetrack.connect.cli.output.RecordPrinter;
import io.sidetrack.connect.cli.output.TextTable;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.RecordFilter;
import io.sidetrack.connect.triage.query.RequestStatus;
import io.sidetrack.connect.triage.query.RequestStatuses;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code sidetrack list}: prints one row for each selected record. */
@Command(
    name = "list",
    description = "List the open cases, oldest first, or the dead letters in a DLQ.")
public final class ListCommand extends Subcommand {
  private static final int TABLE_ROWS = 100;

  @Mixin private SelectionOptions selectionOptions = new SelectionOptions();

  @Option(
      names = "--limit",
      paramLabel = "N",
      converter = OptionConverters.ToPositiveInt.class,
      description = "The most records to list. Default: " + TABLE_ROWS + ", and all with --json.")
  private @Nullable Integer limit;

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    RecordFilter filter = selectionOptions.toFilter();
    try (CommandContext context = CommandContext.open(connection, selectionOptions.connector())) {
      RecordSelection all =
          RecordSelection.select(context, selectionOptions, filter, this::printNote);
      RecordSelection shown =
          all.first(requireNonNullElse(limit, connection.json() ? all.size() : TABLE_ROWS));
      RequestStatuses statuses = context.hasConnector() ? context.admin().requestStatuses() : null;
      Function<StoredRecord, @Nullable RequestStatus> requestOf =
          stored -> statuses == null ? null : statuses.of(stored.openCase());
      if (connection.json()) {
        JsonArrayPrinter array = new JsonArrayPrinter(out());
        shown.forEach(
            stored ->
                array.add(
                    RecordJson.toBriefJson(stored, context.codecs())
                        .putPOJO("request", requestOf.apply(stored))));
        array.end();
      } else if (all.size() == 0) {
        printResult("No record matches.");
      } else {
        printTable(shown, context.codecs(), requestOf);
      }
      if (shown.size() < all.size()) {
        printNote(
            "These are the first %s of %s. --limit shows more."
                .formatted(HumanFormat.number(shown.size()), HumanFormat.number(all.size())));
      }
    }
    return ExitCode.OK;
  }

  private void printTable(
      RecordSelection selection,
      RecordCodecs codecs,
      Function<StoredRecord, @Nullable RequestStatus> requestOf) {
    List<String> requests = new ArrayList<>();
    TextTable table = new TextTable().addRow("ID", "STATE", "AGE", "CAUSE", "KEY", "ERROR");
    selection.forEach(
        stored -> {
          RequestStatus request = requestOf.apply(stored);
          if (request != null) {
            requests.add(stored.id() + ": " + HistoryText.describe(request));
          }
          Failure failure = stored.failedRecord().failure();
          table.addRow(
              stored.id(),
              RecordPrinter.stateWithFlags(stored),
              HumanFormat.age(stored.setAsideAt()),
              requireNonNullElse(stored.fingerprint(), "-"),
              TerminalEscaper.escapeLine(
                  codecs.keyCodec().decodeForDisplay(stored.record()).text(), 32),
              failure == null
                  ? "-"
                  : TerminalEscaper.escapeLine(withoutPackage(RecordJson.errorText(failure)), 140));
        });
    table.print(out(), "");
    // These go to standard error, because scripts take each line of the table for a record.
    requests.forEach(this::printNote);
  }

  /** Removes the exception's package name, which would take up a third of the column. */
  private static String withoutPackage(String error) {
    return error.replaceFirst("^(?:[a-z]\\w*\\.){1,16}(?=[A-Z])", "");
  }
}
