package io.sidetrack.connect.cli.command;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.output.TextTable;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.triage.admin.PurgePlanner;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.time.Instant;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code sidetrack purge}: deletes the records that no open case needs from the retry topics and
 * the DLQ.
 */
@Command(
    name = "purge",
    description =
        "Permanently erase the records of closed cases from the retry topics, the DLQ and the replay topic.")
public final class PurgeCommand extends Subcommand {
  @Parameters(paramLabel = "CONNECTOR", description = "The wrapped connector.")
  private String connector = "";

  @Option(
      names = "--archived",
      description =
          "Also erase dead letters that nobody has dealt with: those archived at the case limit, and foreign ones, which another tool wrote.")
  private boolean includeArchived;

  @Option(names = "--dry-run", description = "Show what would be erased, and erase nothing.")
  private boolean dryRun;

  @Option(
      names = {"-y", "--yes"},
      description =
          "Do not ask. Archived and foreign dead letters then stay, unless --archived is given.")
  private boolean yes;

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    try (ClusterClient cluster = connection.connect()) {
      List<PurgePlanner.PartitionPlan> plan =
          PurgePlanner.plan(
              cluster,
              WrappedConnector.find(cluster, connector),
              Instant.now(),
              warning -> printNote("Warning: " + warning));
      boolean interactive = !yes && !dryRun;
      long archived = plan.stream().mapToLong(PurgePlanner.PartitionPlan::archived).sum();
      if (interactive && archived > 0 && !includeArchived) {
        includeArchived =
            confirm(
                "Also erase %s, which nobody has dealt with?"
                    .formatted(
                        HumanFormat.countWithNoun(archived, "archived or foreign dead letter")));
      }
      if (!connection.json()) {
        printTable(plan);
      }
      long total = plan.stream().mapToLong(this::erasedCount).sum();
      String records = HumanFormat.countWithNoun(total, "record");
      if (interactive && total > 0 && !confirm("Permanently erase " + records + "?")) {
        printNote("Nothing was erased.");
        return ExitCode.ATTENTION;
      }
      if (!dryRun) {
        PurgePlanner.deleteRecords(cluster, plan, includeArchived);
      }
      if (connection.json()) {
        out().println(JsonOutput.toPrettyJson(toJson(plan, total)));
      } else {
        printResult((dryRun ? "Would erase " : "Erased ") + records + ".");
      }
    }
    return ExitCode.OK;
  }

  private long erasedCount(PurgePlanner.PartitionPlan partitionPlan) {
    return partitionPlan.deleteBeforeOffset(includeArchived) - partitionPlan.start();
  }

  private long keptCount(PurgePlanner.PartitionPlan partitionPlan) {
    return partitionPlan.end() - partitionPlan.deleteBeforeOffset(includeArchived);
  }

  private String reasonForKeeping(PurgePlanner.PartitionPlan partitionPlan) {
    return partitionPlan.deleteBeforeOffset(includeArchived) < partitionPlan.keepFrom()
        ? HumanFormat.countWithNoun(partitionPlan.archived(), "archived or foreign letter")
            + " (see --archived)"
        : partitionPlan.keptFor();
  }

  private void printTable(List<PurgePlanner.PartitionPlan> plan) {
    TextTable table = new TextTable().addRow("PARTITION", "ERASE", "KEEP", "WHY THE REST STAYS");
    for (PurgePlanner.PartitionPlan partitionPlan : plan) {
      String pinnedBy =
          partitionPlan.blockingCases().isEmpty()
              ? ""
              : "; pinned by "
                  + CommaLists.joinWithRemainder(
                      partitionPlan.blockingCases(), partitionPlan.blockingCaseCount());
      table.addRow(
          partitionPlan.partition(),
          HumanFormat.number(erasedCount(partitionPlan)),
          HumanFormat.number(keptCount(partitionPlan)),
          reasonForKeeping(partitionPlan) + pinnedBy);
    }
    table.print(out(), "");
  }

  private ObjectNode toJson(List<PurgePlanner.PartitionPlan> plan, long total) {
    ObjectNode json =
        JsonNodeFactory.instance.objectNode().put("dryRun", dryRun).put("erased", total);
    ArrayNode partitions = json.putArray("partitions");
    for (PurgePlanner.PartitionPlan partitionPlan : plan) {
      partitions
          .addObject()
          .put("topic", partitionPlan.partition().topic())
          .put("partition", partitionPlan.partition().partition())
          .put("erased", erasedCount(partitionPlan))
          .put("kept", keptCount(partitionPlan))
          .put("archived", partitionPlan.archived())
          .put("keptFor", reasonForKeeping(partitionPlan))
          .put("pinCount", partitionPlan.blockingCaseCount())
          .putPOJO("pins", partitionPlan.blockingCases());
    }
    return json;
  }
}
