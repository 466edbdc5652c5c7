package io.sidetrack.connect.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.triage.Filter;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.Status;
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

@Command(
    name = "show",
    description =
        "Show records in full: key, value, headers, error, history, and what waits behind.")
final class ShowCommand extends Subcommand {
  private static final int RECORDS_SHOWN = 10;

  @Mixin private SelectionOptions selectionOptions = new SelectionOptions();

  @Option(
      names = "--limit",
      paramLabel = "N",
      converter = OptionTypes.Positive.class,
      description =
          "The most records to show. Default: all that are named, or " + RECORDS_SHOWN + ".")
  private @Nullable Integer limit;

  @Option(names = "--trace", description = "Show the stack trace, as far as the letter kept it.")
  private boolean trace;

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    Filter filter = selectionOptions.toFilter();
    try (Site context = Site.open(connection, selectionOptions.connector())) {
      Selection all = Selection.select(context, selectionOptions, filter, this::printNote);
      int usual = filter.ids().isEmpty() ? RECORDS_SHOWN : all.size();
      List<Item> items = all.first(requireNonNullElse(limit, usual)).readAll();
      List<Address> missing = items.size() < all.size() ? List.of() : missingIds(filter, items);
      Map<Address, List<Event>> histories = readHistories(context, items, missing);
      List<Dossier> dossiers =
          items.stream()
              .map(
                  stored ->
                      Dossier.of(context, stored, histories.getOrDefault(stored.id(), List.of())))
              .toList();
      Map<Address, Status.Held> held = findHolds(context, missing);
      if (connection.json()) {
        printJson(context, dossiers, held, histories);
      } else {
        printText(context, dossiers, missing, held, histories);
      }
      if (items.size() < all.size()) {
        printNote(
            Words.count(all.size() - items.size(), "more record") + " not shown: see --limit.");
      }
      List<Address> unknown = missing.stream().filter(id -> !held.containsKey(id)).toList();
      unknown.forEach(
          id -> printNote(explainMissing(context, id, histories.getOrDefault(id, List.of()))));
      return unknown.isEmpty() ? Exit.OK : Exit.ATTENTION;
    }
  }

  private static List<Address> missingIds(Filter filter, List<Item> items) {
    Set<Address> found = items.stream().map(Item::id).collect(Collectors.toSet());
    return filter.ids().stream()
        .filter(id -> !found.contains(id))
        .sorted(Comparator.comparing(Address::toString))
        .toList();
  }

  private static Map<Address, List<Event>> readHistories(
      Site context, List<Item> items, List<Address> missing) {
    Set<Address> ids = new HashSet<>(missing);
    items.forEach(stored -> ids.add(stored.id()));
    if (!context.hasConnector() || ids.isEmpty()) {
      return Map.of();
    }
    long since = missing.isEmpty() ? items.stream().mapToLong(Item::since).min().orElse(0) : 0;
    return context.admin().histories(ids, since);
  }

  /** The holds that name these records, for those of them that have no case. */
  private Map<Address, Status.Held> findHolds(Site context, List<Address> ids) {
    Map<Address, Status.Held> held = new LinkedHashMap<>();
    for (Address id : ids) {
      if (selectionOptions.topic() == null && context.admin().journal().find(id).isEmpty()) {
        context.admin().holdAt(id).ifPresent(hold -> held.put(id, hold));
      }
    }
    return held;
  }

  private void printJson(
      Site context,
      List<Dossier> dossiers,
      Map<Address, Status.Held> held,
      Map<Address, List<Event>> histories) {
    List<ObjectNode> all = new ArrayList<>();
    dossiers.forEach(each -> all.add(each.toJson(context.codecs())));
    held.forEach(
        (id, hold) -> {
          ObjectNode json = RecordJson.origin(id).put("state", "held");
          json.set("hold", StatusJson.of(hold, context.admin().connector().name()));
          all.add(json.putPOJO("history", histories.getOrDefault(id, List.of())));
        });
    out().println(JsonOutput.pretty(all));
  }

  private void printText(
      Site context,
      List<Dossier> dossiers,
      List<Address> missing,
      Map<Address, Status.Held> held,
      Map<Address, List<Event>> histories) {
    RecordText text = new RecordText(out(), context.codecs(), trace);
    dossiers.forEach(text::print);
    for (Address id : missing) {
      List<Event> history = histories.getOrDefault(id, List.of());
      if (held.containsKey(id)) {
        text.printHeld(id, held.get(id), context.admin().connector().name(), history);
      } else if (!history.isEmpty()) {
        text.printHistoryOnly(id, history);
      }
    }
    if (dossiers.isEmpty() && missing.isEmpty()) {
      printResult("No record matches.");
    }
  }

  private String explainMissing(Site context, Address id, List<Event> history) {
    if (selectionOptions.topic() != null || !context.admin().journal().find(id).isEmpty()) {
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
