package io.sidetrack.connect.cli.command;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.option.OptionConverters;
import io.sidetrack.connect.cli.option.SelectionOptions;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.output.RecordDetails;
import io.sidetrack.connect.cli.output.RecordJson;
import io.sidetrack.connect.cli.output.RecordPrinter;
import io.sidetrack.connect.cli.output.StatusJson;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.JournalView;
import io.sidetrack.connect.triage.query.RecordFilter;
import io.sidetrack.connect.triage.query.RecordVersions;
import io.sidetrack.connect.triage.query.RequestStatuses;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * {@code sidetrack show}: prints the selected records in full. If the user gives the id of a record
 * that has no open case, it prints the record's past events, its original and its edits, and the
 * hold if delivery is held at that record.
 */
@Command(
    name = "show",
    description = "Show records in full: key, value, headers, error, history and waiting records.")
public final class ShowCommand extends Subcommand {
  private static final int RECORDS_SHOWN = 10;

  @Mixin private SelectionOptions selectionOptions = new SelectionOptions();

  @Option(
      names = "--limit",
      paramLabel = "N",
      converter = OptionConverters.ToPositiveInt.class,
      description =
          "The most records to show. Default: all that are named, or " + RECORDS_SHOWN + ".")
  private @Nullable Integer limit;

  @Option(
      names = "--trace",
      description = "Show the stack trace, which may have been cut to fit the record's headers.")
  private boolean trace;

  @Option(
      names = "--closed",
      description =
          "With --json: also give each named record whose case has closed, as the text does.")
  private boolean closed;

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    RecordFilter filter = selectionOptions.toFilter();
    try (CommandContext context = CommandContext.open(connection, selectionOptions.connector())) {
      RecordSelection all =
          RecordSelection.select(context, selectionOptions, filter, this::printNote);
      int defaultLimit = filter.ids().isEmpty() ? RECORDS_SHOWN : all.size();
      List<StoredRecord> records = all.first(requireNonNullElse(limit, defaultLimit)).readAll();
      // No id is reported as missing if --limit cut the list, because an id that is not shown may
      // still have matched.
      List<RecordAddress> missing =
          records.size() < all.size() ? List.of() : missingIds(filter, records);
      Map<RecordAddress, List<Event>> histories = readHistories(context, records, missing);
      RequestStatuses statuses = context.hasConnector() ? context.admin().requestStatuses() : null;
      List<RecordDetails> details =
          records.stream()
              .map(
                  stored ->
                      detailsOf(
                          context,
                          statuses,
                          stored,
                          histories.getOrDefault(stored.id(), List.of())))
              .toList();
      Map<RecordAddress, ConnectorStatus.HoldGroup> held = findHolds(context, missing);
      if (connection.json()) {
        printJson(context, details, missing, held, histories);
      } else {
        printText(context, details, missing, held, histories);
      }
      if (records.size() < all.size()) {
        printNote(
            HumanFormat.countWithNoun(all.size() - records.size(), "more record")
                + " not shown: see --limit.");
      }
      List<RecordAddress> unknown = missing.stream().filter(id -> !held.containsKey(id)).toList();
      unknown.forEach(
          id -> printNote(explainMissing(context, id, histories.getOrDefault(id, List.of()))));
      return unknown.isEmpty() ? ExitCode.OK : ExitCode.ATTENTION;
    }
  }

  private static RecordDetails detailsOf(
      CommandContext context,
      @Nullable RequestStatuses statuses,
      StoredRecord stored,
      List<Event> history) {
    RecordVersions versions = readVersions(context, stored.id(), history);
    CaseSummary openCase = stored.openCase();
    if (openCase == null || statuses == null) {
      return new RecordDetails(stored, null, List.of(), history, null, null, versions);
    }
    JournalView journal = context.admin().journal();
    return new RecordDetails(
        stored,
        journal.caseBlocking(openCase).map(CaseSummary::id).orElse(null),
        journal.casesWaitingFor(openCase).stream().map(CaseSummary::id).toList(),
        history,
        statuses.of(openCase),
        statuses.retryWaitOf(openCase),
        versions);
  }

  private static RecordVersions readVersions(
      CommandContext context, RecordAddress id, List<Event> history) {
    return history.isEmpty() ? RecordVersions.NONE : context.admin().readVersions(id, history);
  }

  private static List<RecordAddress> missingIds(RecordFilter filter, List<StoredRecord> records) {
    Set<RecordAddress> found = records.stream().map(StoredRecord::id).collect(Collectors.toSet());
    return filter.ids().stream()
        .filter(id -> !found.contains(id))
        .sorted(Comparator.comparing(RecordAddress::toString))
        .toList();
  }

  private static Map<RecordAddress, List<Event>> readHistories(
      CommandContext context, List<StoredRecord> records, List<RecordAddress> missing) {
    Set<RecordAddress> ids = new HashSet<>(missing);
    records.forEach(stored -> ids.add(stored.id()));
    if (!context.hasConnector() || ids.isEmpty()) {
      return Map.of();
    }
    long since =
        missing.isEmpty()
            ? records.stream().mapToLong(StoredRecord::setAsideAt).min().orElse(0)
            : 0;
    return context.admin().readHistories(ids, since);
  }

  /**
   * For each of these records at which delivery is held, finds the hold. A record that has an open
   * case is not looked up.
   */
  private Map<RecordAddress, ConnectorStatus.HoldGroup> findHolds(
      CommandContext context, List<RecordAddress> ids) {
    Map<RecordAddress, ConnectorStatus.HoldGroup> held = new LinkedHashMap<>();
    for (RecordAddress id : ids) {
      if (selectionOptions.topic() == null && context.admin().journal().findCases(id).isEmpty()) {
        context.admin().holdAt(id).ifPresent(hold -> held.put(id, hold));
      }
    }
    return held;
  }

  private void printJson(
      CommandContext context,
      List<RecordDetails> details,
      List<RecordAddress> missing,
      Map<RecordAddress, ConnectorStatus.HoldGroup> held,
      Map<RecordAddress, List<Event>> histories) {
    List<ObjectNode> all = new ArrayList<>();
    details.forEach(each -> all.add(each.toJson(context.codecs())));
    held.forEach(
        (id, hold) -> {
          ObjectNode json = RecordJson.idFields(id).put("state", "held");
          json.set("hold", StatusJson.of(hold, context.admin().connector().name()));
          all.add(json.putPOJO("history", histories.getOrDefault(id, List.of())));
        });
    for (RecordAddress id : closed ? missing : List.<RecordAddress>of()) {
      List<Event> history = histories.getOrDefault(id, List.of());
      if (!held.containsKey(id) && !history.isEmpty()) {
        all.add(
            RecordDetails.closedToJson(
                id, history, readVersions(context, id, history), context.codecs()));
      }
    }
    out().println(JsonOutput.toPrettyJson(all));
  }

  private void printText(
      CommandContext context,
      List<RecordDetails> details,
      List<RecordAddress> missing,
      Map<RecordAddress, ConnectorStatus.HoldGroup> held,
      Map<RecordAddress, List<Event>> histories) {
    RecordPrinter printer = new RecordPrinter(out(), context.codecs(), trace);
    details.forEach(printer::print);
    for (RecordAddress id : missing) {
      List<Event> history = histories.getOrDefault(id, List.of());
      if (held.containsKey(id)) {
        printer.printHeld(id, held.get(id), context.admin().connector().name(), history);
      } else if (!history.isEmpty()) {
        printer.printClosed(id, history, readVersions(context, id, history));
      }
    }
    if (details.isEmpty() && missing.isEmpty()) {
      printResult("No record matches.");
    }
  }

  private String explainMissing(CommandContext context, RecordAddress id, List<Event> history) {
    if (selectionOptions.topic() != null || !context.admin().journal().findCases(id).isEmpty()) {
      return "No record matches " + id + ".";
    }
    return history.stream()
        .filter(event -> event.outcome() != null)
        .reduce((earlier, later) -> later)
        .map(event -> id + " has no open case: it closed as " + event.outcome() + ".")
        .orElse(
            id
                + (history.isEmpty()
                    ? " has no open case, and no event names it."
                    : " has no open case, and is not held."));
  }
}
