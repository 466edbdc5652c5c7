package io.sidetrack.connect.cli.command;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.option.ConnectOptions;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.output.TextTable;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.triage.admin.ForgetPlan;
import io.sidetrack.connect.triage.admin.ForgetPlanner;
import io.sidetrack.connect.triage.health.ConnectView;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code sidetrack forget}: deletes the topics of a connector that is no longer wrapped. */
@Command(
    name = "forget",
    description = "Retire a connector that was deleted or unwrapped, and delete its own topics.")
public final class ForgetCommand extends Subcommand {
  private static final int CORRECTIONS_NAMED = 20;

  private static final int CASES_NAMED = 20;

  @Parameters(paramLabel = "CONNECTOR", description = "The connector, or its journal topic.")
  private String connector = "";

  @Option(
      names = "--export",
      paramLabel = "FILE",
      description =
          "First write the open cases and archived dead letters to this new file, as export does.")
  private @Nullable Path export;

  @Option(names = "--no-export", description = "Give up those records without an export.")
  private boolean noExport;

  @Option(names = "--dry-run", description = "Show what would be deleted, and delete nothing.")
  private boolean dryRun;

  @Option(
      names = {"-y", "--yes"},
      description =
          "Do not ask. Unless --export or --no-export is given, any such records are exported to JOURNAL.jsonl.")
  private boolean yes;

  @Mixin private ConnectOptions connect = new ConnectOptions();
  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    if (noExport && export != null) {
      throw new BadInputException("Give --export or --no-export, not both.");
    }
    // Unlike status, this command does not go on without an answer that it was told to get.
    ConnectView view =
        connect
            .client()
            .map(rest -> new ConnectView(rest.connectors(), null))
            .orElse(ConnectView.NOT_ASKED);
    try (CommandContext context = CommandContext.open(connection, connector)) {
      ForgetPlanner planner = new ForgetPlanner(context.cluster(), context.admin(), view);
      ForgetPlan plan = planner.plan();
      WrappedConnector retired = context.admin().connector();
      if (!connection.json()) {
        printPlan(plan);
      }
      plan.warnings().forEach(warning -> printNote("Warning: " + warning));
      warnOfPendingCorrections(context);
      requireAclsOrWarn(context, plan);
      String topics = HumanFormat.countWithNoun(plan.topicsToDelete().size(), "topic");
      Path exported = null;
      if (!dryRun) {
        exported = exportIfWanted(context, plan);
        if (!yes
            && !confirm(
                question(retired, topics, exported == null ? plan.openCases().size() : 0))) {
          printNote("Nothing was deleted.");
          return ExitCode.ATTENTION;
        }
        planner.deleteTopics(plan);
      }
      if (connection.json()) {
        out().println(JsonOutput.toPrettyJson(toJson(retired, plan, exported)));
      } else {
        printResult(
            dryRun
                ? "Would delete " + topics + "."
                : "Forgot "
                    + retired.name()
                    + ", and deleted "
                    + topics
                    + ". Its consumer group is unchanged.");
      }
    }
    return ExitCode.OK;
  }

  private void warnOfPendingCorrections(CommandContext context) {
    List<RecordAddress> ids = new ArrayList<>();
    for (CaseSummary c : context.admin().journal().cases()) {
      OpenCase.Note pending = c.pendingRequest();
      if (pending != null && pending.asker() != null && pending.asker().changed() != null) {
        ids.add(c.id());
      }
    }
    if (!ids.isEmpty()) {
      printNote(
          "Warning: An export has each record from before its pending correction. To keep the corrections, first save the output of sidetrack show for: "
              + CommaLists.joinFirst(CORRECTIONS_NAMED, ids));
    }
  }

  private void requireAclsOrWarn(CommandContext context, ForgetPlan plan) {
    try {
      plan.requireAcls(context.cluster());
    } catch (ClusterException e) {
      if (!dryRun) {
        throw e;
      }
      printNote("Warning: " + e.getMessage() + " " + e.advice());
    }
  }

  /** Returns the file that was written, if one was. */
  private @Nullable Path exportIfWanted(CommandContext context, ForgetPlan plan) {
    RecordSelection records = RecordSelection.of(context, plan.casesWithRecords(), plan.archived());
    Path file =
        requireNonNullElse(export, Path.of(context.admin().connector().journal() + ".jsonl"));
    boolean wanted;
    if (records.size() == 0) {
      // A file that exists may be the export of an earlier run, which has deleted the records.
      wanted = export != null && !Files.exists(file);
    } else {
      String count = HumanFormat.countWithNoun(records.size(), "record");
      wanted =
          export != null
              || (!noExport && (yes || confirm("Export " + count + " to " + file + " first?")));
    }
    if (!wanted) {
      return null;
    }
    RecordExporter.requireNewFile(
        file, "may be an earlier export. Name another file with --export.");
    RecordExporter exporter = new RecordExporter(records, context.codecs(), null);
    exporter.writeFile(file);
    printNote(exporter.describeResult(file));
    return file;
  }

  private static String question(WrappedConnector retired, String topics, int casesGivenUp) {
    return "Permanently delete %s of %s%s?"
        .formatted(
            topics,
            retired.name(),
            casesGivenUp == 0
                ? ""
                : ", and give up " + HumanFormat.countWithNoun(casesGivenUp, "open case"));
  }

  private void printPlan(ForgetPlan plan) {
    TextTable table = new TextTable().addRow("TOPIC", "ACTION");
    for (ForgetPlan.Topic topic : plan.topics()) {
      table.addRow(
          topic.name(), topic.keptFor() == null ? "delete" : "keep: it " + topic.keptFor());
    }
    table.print(out(), "");
    out().println();
    if (plan.openCases().isEmpty()) {
      printResult("No case is open.");
    } else {
      printResult(
          HumanFormat.countWithNoun(plan.openCases().size(), "open case")
              + ", which Sidetrack has not delivered: "
              + CommaLists.joinWithRemainder(
                  plan.openCases().stream()
                      .limit(CASES_NAMED)
                      .map(c -> c.id() + " (" + c.state() + ")")
                      .toList(),
                  plan.openCases().size()));
    }
    if (!plan.archived().isEmpty()) {
      printResult(
          HumanFormat.countWithNoun(plan.archived().size(), "archived dead letter")
              + ", which nobody has dealt with.");
    }
  }

  private ObjectNode toJson(WrappedConnector retired, ForgetPlan plan, @Nullable Path exported) {
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("connector", retired.name())
            .put("dryRun", dryRun)
            .put("export", exported == null ? null : exported.toString())
            .put("archived", plan.archived().size());
    ArrayNode cases = json.putArray("openCases");
    for (CaseSummary c : plan.openCases()) {
      cases.addObject().put("id", c.id().toString()).put("state", c.state().toString());
    }
    ArrayNode topics = json.putArray("topics");
    for (ForgetPlan.Topic topic : plan.topics()) {
      topics
          .addObject()
          .put("topic", topic.name())
          .put("action", topic.keptFor() == null ? "delete" : "keep")
          .put("keptFor", topic.keptFor());
    }
    return json;
  }
}
