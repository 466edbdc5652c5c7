package io.sidetrack.connect.cli;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.triage.Codecs;
import io.sidetrack.connect.triage.Filter;
import io.sidetrack.connect.triage.Item;
import java.util.Comparator;
import java.util.HashSet;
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

  @Mixin private SelectionOptions which = new SelectionOptions();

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
    Filter filter = which.filter();
    try (Site site = Site.open(connection, which.connector())) {
      Selection all = Selection.of(site, which, filter, this::remark);
      int usual = filter.ids().isEmpty() ? RECORDS_SHOWN : all.size();
      List<Item> items = all.first(requireNonNullElse(limit, usual)).read();
      List<Address> missing = items.size() < all.size() ? List.of() : missing(filter, items);
      Map<Address, List<Event>> histories = histories(site, items, missing);
      List<Dossier> dossiers =
          items.stream()
              .map(item -> Dossier.of(site, item, histories.getOrDefault(item.id(), List.of())))
              .toList();
      if (connection.json()) {
        out()
            .println(
                JsonOutput.pretty(
                    dossiers.stream().map(each -> each.toJson(site.codecs())).toList()));
      } else {
        print(dossiers, missing, histories, site.codecs());
      }
      if (items.size() < all.size()) {
        remark(Words.count(all.size() - items.size(), "more record") + " not shown: see --limit.");
      }
      missing.forEach(id -> remark(whyMissing(site, id, histories.getOrDefault(id, List.of()))));
      return missing.isEmpty() ? Exit.OK : Exit.ATTENTION;
    }
  }

  private static List<Address> missing(Filter filter, List<Item> items) {
    Set<Address> found = items.stream().map(Item::id).collect(Collectors.toSet());
    return filter.ids().stream()
        .filter(id -> !found.contains(id))
        .sorted(Comparator.comparing(Address::toString))
        .toList();
  }

  private static Map<Address, List<Event>> histories(
      Site site, List<Item> items, List<Address> missing) {
    Set<Address> ids = new HashSet<>(missing);
    items.forEach(item -> ids.add(item.id()));
    if (!site.hasConnector() || ids.isEmpty()) {
      return Map.of();
    }
    long since = missing.isEmpty() ? items.stream().mapToLong(Item::since).min().orElse(0) : 0;
    return site.triage().histories(ids, since);
  }

  private void print(
      List<Dossier> dossiers,
      List<Address> missing,
      Map<Address, List<Event>> histories,
      Codecs codecs) {
    RecordText text = new RecordText(out(), codecs, trace);
    dossiers.forEach(text::print);
    for (Address id : missing) {
      if (histories.containsKey(id)) {
        text.printHistoryAlone(id, histories.get(id));
      }
    }
    if (dossiers.isEmpty() && missing.isEmpty()) {
      say("No record matches.");
    }
  }

  private String whyMissing(Site site, Address id, List<Event> history) {
    if (which.topic() != null || !site.triage().ledger().find(id).isEmpty()) {
      return "No record matches " + id + ".";
    }
    return history.stream()
        .filter(event -> event.outcome() != null)
        .reduce((earlier, later) -> later)
        .map(event -> id + " has no open case: it closed as " + event.outcome() + ".")
        .orElse(id + " has no open case, and no event names it.");
  }
}
