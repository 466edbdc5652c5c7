package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.option.ReplaceOption;
import io.sidetrack.connect.cli.replay.CommandLineCorrection;
import io.sidetrack.connect.cli.replay.EditedRecords;
import io.sidetrack.connect.cli.replay.ExternalEditor;
import io.sidetrack.connect.cli.replay.ReplayCommandPlan;
import io.sidetrack.connect.cli.request.CommandPlan;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.transforms.RepairRules;
import io.sidetrack.connect.triage.query.RecordFilter;
import io.sidetrack.connect.triage.query.StoredRecordReader;
import io.sidetrack.connect.triage.replay.OvertakenScanner;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The {@code sidetrack replay} command. */
@Command(
    name = "replay",
    description = "Deliver records again, as they are or corrected, to the sink that refused them.")
public final class ReplayCommand extends RequestCommand {
  @Option(
      names = "--set",
      paramLabel = "PATH=CEL",
      description = "Correct a field, as in --set 'amount=-value.amount'. May be repeated.")
  private List<String> assignments = new ArrayList<>();

  @Option(names = "--edit", description = "Correct the records in $VISUAL or $EDITOR.")
  private boolean edit;

  @Option(
      names = "--from-file",
      paramLabel = "FILE",
      description = "Replay the records of an edited JSON Lines export; - is standard input.")
  private @Nullable Path file;

  @Option(
      names = "--avro-subject",
      paramLabel = "SUBJECT",
      description = "Write each value as Avro, under this subject's latest schema.")
  private @Nullable String avroSubject;

  @Option(
      names = "--allow-stale",
      description = "Replay even where that may overwrite a later record of the same key.")
  private boolean allowStale;

  @Option(
      names = "--scan-source",
      description =
          "For dead letters with no open case: read the source topic, leave out those whose key has a later record, and replay the rest.")
  private boolean scanSource;

  @Option(
      names = "--to-topic",
      paramLabel = "TOPIC",
      description = "With --topic: write the records to this topic, in place of a connector.")
  private @Nullable String toTopic;

  private @Nullable RepairRules repairs;
  @Mixin private ReplaceOption replace = new ReplaceOption();

  private @Nullable EditedRecords edits;

  ReplayCommand() {
    super(OperatorRequest.Action.REPLAY);
  }

  @Override
  RecordFilter validateOptionsAndNarrowFilter(RecordFilter filter) {
    checkDestination();
    if (scanSource && selectionOptions.topic() == null && !selectionOptions.archived()) {
      throw new BadInputException(
          "--scan-source goes with --topic or --archived. An open case needs no scan, because the journal records whether it is overtaken.");
    }
    if (edit && file != null) {
      throw new BadInputException("Give --edit or --from-file, not both.");
    }
    repairs = assignments.isEmpty() ? null : RepairRules.parseAssignments("--set", assignments);
    if (file == null) {
      return filter;
    }
    edits = EditedRecords.read(file);
    if (edits.ids().isEmpty()) {
      throw new BadInputException(file + " holds no records.");
    }
    if (!edits.ids().containsAll(filter.ids())) {
      throw new BadInputException(file + " does not hold every id that you named.");
    }
    return filter.ids().isEmpty() ? filter.withIds(edits.ids()) : filter;
  }

  private void checkDestination() {
    if ((toTopic == null) == (selectionOptions.connector() == null)) {
      throw new BadInputException(
          "Say where the records go: name a wrapped connector, or give --topic and --to-topic with no connector.");
    }
    if (toTopic != null && toTopic.equals(selectionOptions.topic())) {
      throw new BadInputException(
          "--to-topic is the DLQ itself. Name a topic that the sink reads.");
    }
  }

  @Override
  CommandPlan createPlan(CommandContext context, RecordSelection selection, RecordFilter filter) {
    if (toTopic != null) {
      StoredRecordReader.requirePartitions(context.cluster(), toTopic);
    }
    Set<RecordAddress> named = new HashSet<>(filter.ids());
    if (edit && selection.size() > 0) {
      edits = new ExternalEditor(context.codecs()).edit(selection);
      // A record that the operator deleted in the editor is left out on purpose, so its id must
      // not be reported as unmatched.
      selection.forEach(stored -> named.remove(stored.id()));
    }
    OvertakenScanner scan = scanSource ? scanSourceTopics(context, selection) : null;
    return new ReplayCommandPlan(
        context,
        selection,
        named,
        new CommandLineCorrection(context.codecs(), edits, repairs, avroSubject),
        new ReplayCommandPlan.StaleOptions(allowStale, scan),
        toTopic);
  }

  private static OvertakenScanner scanSourceTopics(
      CommandContext context, RecordSelection selection) {
    OvertakenScanner scan = new OvertakenScanner(context.cluster());
    selection.forEach(scan::add);
    scan.scanSource();
    return scan;
  }

  @Override
  boolean replacesPendingRequests() {
    return replace.isGiven();
  }
}
