package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.option.SelectionOptions;
import io.sidetrack.connect.triage.query.RecordFilter;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code sidetrack export}: writes the selected records as JSON Lines or CSV. */
@Command(
    name = "export",
    description = "Write records as JSON Lines, to edit and replay, or as CSV, to read.")
public final class ExportCommand extends Subcommand {
  @Mixin private SelectionOptions selectionOptions = new SelectionOptions();

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "jsonl or csv. Default: csv for a .csv file, and otherwise jsonl.")
  private RecordExporter.@Nullable Format format;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "A new file, which only you can read. Default: standard output.")
  private @Nullable Path output;

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    RecordFilter filter = selectionOptions.toFilter();
    if (output != null) {
      RecordExporter.requireNewFile(
          output, "may hold your edits. Remove it, or name another file.");
    }
    try (CommandContext context = CommandContext.open(connection, selectionOptions.connector())) {
      RecordSelection selection =
          RecordSelection.select(context, selectionOptions, filter, this::printNote);
      RecordExporter exporter = new RecordExporter(selection, context.codecs(), format);
      if (output == null) {
        exporter.write(out());
      } else {
        exporter.writeFile(output);
        printNote(exporter.describeResult(output));
      }
    }
    return ExitCode.OK;
  }
}
