package io.sidetrack.connect.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.text.Listing;
import io.sidetrack.connect.triage.Purge;
import io.sidetrack.connect.triage.WrappedSink;
import java.time.Instant;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "purge",
    description = "Erase the letters of closed cases from the retry topics and the DLQ, for good.")
final class PurgeCommand extends Subcommand {
  @Parameters(paramLabel = "CONNECTOR", description = "The wrapped connector.")
  private String connector = "";

  @Option(
      names = "--archived",
      description = "Also erase archived and foreign letters, which nobody has dealt with.")
  private boolean includeArchived;

  @Option(names = "--dry-run", description = "Show what would be erased, and erase nothing.")
  private boolean dryRun;

  @Option(
      names = {"-y", "--yes"},
      description =
          "Do not ask. Archived and foreign letters then stay, unless --archived is given.")
  private boolean yes;

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    try (Cluster cluster = connection.connect()) {
      List<Purge.Shelf> plan =
          Purge.plan(cluster, WrappedSink.find(cluster, connector), Instant.now());
      boolean asking = !yes && !dryRun;
      long archived = plan.stream().mapToLong(Purge.Shelf::archived).sum();
      if (asking && archived > 0 && !includeArchived) {
        includeArchived =
            confirm(
                "Also erase %s, which nobody has dealt with?"
                    .formatted(Words.count(archived, "archived or foreign letter")));
      }
      if (!connection.json()) {
        printTable(plan);
      }
      long total = plan.stream().mapToLong(this::erasedCount).sum();
      String records = Words.count(total, "record");
      if (asking && total > 0 && !confirm("Erase " + records + " for good?")) {
        printNote("Nothing was erased.");
        return Exit.ATTENTION;
      }
      if (!dryRun) {
        Purge.deleteRecords(cluster, plan, includeArchived);
      }
      if (connection.json()) {
        out().println(JsonOutput.pretty(toJson(plan, total)));
      } else {
        printResult((dryRun ? "Would erase " : "Erased ") + records + ".");
      }
    }
    return Exit.OK;
  }

  private long erasedCount(Purge.Shelf shelf) {
    return shelf.deleteBefore(includeArchived) - shelf.start();
  }

  private long keptCount(Purge.Shelf shelf) {
    return shelf.end() - shelf.deleteBefore(includeArchived);
  }

  private String reasonForKeeping(Purge.Shelf shelf) {
    return shelf.deleteBefore(includeArchived) < shelf.keepFrom()
        ? Words.count(shelf.archived(), "archived or foreign letter") + " (see --archived)"
        : shelf.keptFor();
  }

  private void printTable(List<Purge.Shelf> plan) {
    Columns table = new Columns().row("PARTITION", "ERASE", "KEEP", "WHY THE REST STAYS");
    for (Purge.Shelf shelf : plan) {
      String pins =
          shelf.blockingCases().isEmpty()
              ? ""
              : "; pinned by "
                  + Listing.joinWithRemainder(shelf.blockingCases(), shelf.blockingCaseCount());
      table.row(
          shelf.partition(),
          Words.number(erasedCount(shelf)),
          Words.number(keptCount(shelf)),
          reasonForKeeping(shelf) + pins);
    }
    table.print(out(), "");
  }

  private ObjectNode toJson(List<Purge.Shelf> plan, long total) {
    ObjectNode json =
        JsonNodeFactory.instance.objectNode().put("dryRun", dryRun).put("erased", total);
    ArrayNode partitions = json.putArray("partitions");
    for (Purge.Shelf shelf : plan) {
      partitions
          .addObject()
          .put("topic", shelf.partition().topic())
          .put("partition", shelf.partition().partition())
          .put("erased", erasedCount(shelf))
          .put("kept", keptCount(shelf))
          .put("archived", shelf.archived())
          .put("keptFor", reasonForKeeping(shelf))
          .put("pinCount", shelf.blockingCaseCount())
          .putPOJO("pins", shelf.blockingCases());
    }
    return json;
  }
}
