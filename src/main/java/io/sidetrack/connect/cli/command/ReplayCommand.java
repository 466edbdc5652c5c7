package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.option.ReplaceOption;
import io.sidetrack.connect.cli.replay.CommandLineCorrection;
import io.sidetrack.connect.cli.replay.EditedRecords;
import io.sidetrack.connect.cli.replay.ExternalEditor;
import io.sidetrack.connect.cli.replay.RepairFile;
import io.sidetrack.connect.cli.replay.RepairScope;
import io.sidetrack.connect.cli.replay.ReplayCommandPlan;
import io.sidetrack.connect.cli.request.CommandPlan;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.transforms.RepairRules;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.RecordFilter;
import io.sidetrack.connect.triage.query.StoredRecordReader;
import io.sidetrack.connect.triage.replay.OvertakenScanner;
import io.sidetrack.connect.triage.replay.StartingPoint;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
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

  @Option(
      names = "--repair",
      paramLabel = "FILE",
      description =
          "Correct the records with the Repair rules of a reprocessor's config, or of a file of rules; - is standard input.")
  private @Nullable Path repairPath;

  @Option(names = "--edit", description = "Correct the records in $VISUAL or $EDITOR.")
  private boolean edit;

  @Option(
      names = "--from-file",
      paramLabel = "FILE",
      description = "Replay the records of an edited JSON Lines export; - is standard input.")
  private @Nullable Path file;

  @Option(
      names = "--restore",
      description =
          "Start from each record's original, in place of an edit that failed. Other corrections apply on top.")
  private boolean restore;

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
      names = "--allow-delete",
      description =
          "Send corrections that make a record a delete, as a null value does. --yes alone does not.")
  private boolean allowDelete;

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

  @Mixin private ReplaceOption replace = new ReplaceOption();

  private RepairRules repairs = RepairRules.NONE;
  private @Nullable RepairFile repairFile;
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
    if (Stream.of(edit, file != null, repairPath != null).filter(given -> given).count() > 1) {
      throw new BadInputException(
          repairPath == null
              ? "Give --edit or --from-file, not both."
              : "--repair does not go with --edit or --from-file.");
    }
    repairs = RepairRules.parseAssignments("--set", assignments);
    if (repairPath != null) {
      return readRepairFile(repairPath, filter);
    }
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

  private RecordFilter readRepairFile(Path path, RecordFilter filter) {
    repairFile = RepairFile.read(path);
    repairFile.requireSameTarget(selectionOptions, toTopic);
    repairs = repairFile.rules().andThen(repairs);
    if (repairFile.avroSubject() != null) {
      if (avroSubject != null) {
        repairFile.requireSame("avro.subject", avroSubject, "--avro-subject");
      }
      avroSubject = repairFile.avroSubject();
    }
    // A reprocessor reads the DLQ, and so never corrects a record that is still retrying.
    return repairFile.isConfig() && filter.ids().isEmpty() && filter.states().isEmpty()
        ? filter.withStates(Set.of(OpenCase.State.DEAD))
        : filter;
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
  CommandPlan createPlan(CommandContext context, RecordSelection matching, RecordFilter filter) {
    boolean selectsCases = selectionOptions.topic() == null && !selectionOptions.archived();
    // Only the ids on the command line count. The ids in --from-file may be of cases that an
    // earlier
    // run of the same file has delivered.
    RecordSelection selection =
        restore && selectsCases
            ? matching.forRestore(selectionOptions.toFilter(), this::printNote)
            : matching;
    if (toTopic != null) {
      StoredRecordReader.requirePartitions(context.cluster(), toTopic);
    }
    StartingPoint start = StartingPoint.of(restore);
    Set<RecordAddress> named = new HashSet<>(filter.ids());
    if (edit && selection.size() > 0) {
      edits = new ExternalEditor(context.codecs(), start).edit(selection);
      // A record that the operator deleted in the editor is left out on purpose, so its id must
      // not be reported as unmatched.
      selection.forEach(stored -> named.remove(stored.id()));
    }
    RecordCodecs codecs = context.codecs();
    RepairScope scope = null;
    if (repairFile != null && repairFile.isConfig()) {
      Optional.ofNullable(repairFile.note()).ifPresent(this::printNote);
      codecs = codecs.withOverrides(repairFile.converters());
      scope = new RepairScope(repairFile, selection, start, codecs, this::printNote);
    }
    OvertakenScanner scan = scanSource ? scanSourceTopics(context, selection) : null;
    return new ReplayCommandPlan(
        context,
        selection,
        named,
        new CommandLineCorrection(codecs, start, edits, scope, repairs, avroSubject),
        new ReplayCommandPlan.Safeguards(allowStale, scan, allowDelete),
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
