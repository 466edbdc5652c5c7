package io.sidetrack.connect.cli.command;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.option.SelectionOptions;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.output.RecordJson;
import io.sidetrack.connect.triage.TriageException;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.RecordFilter;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.QuoteMode;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code sidetrack export}: writes the selected records as JSON Lines or CSV. */
@Command(
    name = "export",
    description = "Write records as JSON Lines, to edit and replay, or as CSV, to read.")
public final class ExportCommand extends Subcommand {
  /**
   * Matches each place in a CSV field where a spreadsheet could see the start of a formula. That
   * includes places inside the field, because a spreadsheet may split cells at another separator
   * than the comma. An apostrophe is inserted at each match, so that a record's text is never run
   * as a formula.
   */
  private static final Pattern FORMULA_START =
      Pattern.compile("(^|[;\\t\\n])(?=[\\h\"]{0,100}[=+\\-@\\uff1d\\uff0b\\uff0d\\uff20])");

  private static final CSVFormat CSV =
      CSVFormat.RFC4180.builder().setQuoteMode(QuoteMode.ALL).get();

  enum Format {
    JSONL,
    CSV
  }

  @Mixin private SelectionOptions selectionOptions = new SelectionOptions();

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "jsonl or csv. Default: csv for a .csv file, and otherwise jsonl.")
  private @Nullable Format format;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "A new file, which only you can read. Default: standard output.")
  private @Nullable Path output;

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    RecordFilter filter = selectionOptions.toFilter();
    if (output != null && (Files.exists(output) || !Files.isDirectory(folderOf(output)))) {
      throw new BadInputException(
          Files.exists(output)
              ? output + " exists, and may hold your edits. Remove it, or name another file."
              : "There is no folder " + folderOf(output) + ".");
    }
    try (CommandContext context = CommandContext.open(connection, selectionOptions.connector())) {
      RecordSelection selection =
          RecordSelection.select(context, selectionOptions, filter, this::printNote);
      if (output == null) {
        write(selection, context.codecs(), out());
      } else {
        writeFile(selection, context.codecs(), output);
        printNote(
            "Wrote "
                + HumanFormat.countWithNoun(selection.size(), "record")
                + " to "
                + output
                + ".");
      }
    }
    return ExitCode.OK;
  }

  private static Path folderOf(Path file) {
    return requireNonNull(file.toAbsolutePath().getParent());
  }

  /** Writes to a temporary file and then renames it, so that a partial export never appears. */
  private void writeFile(RecordSelection selection, RecordCodecs codecs, Path file) {
    try {
      Path partialFile = Files.createTempFile(folderOf(file), ".sidetrack", ".part");
      try {
        try (PrintWriter writer = new PrintWriter(Files.newBufferedWriter(partialFile))) {
          write(selection, codecs, writer);
        }
        Files.move(partialFile, file);
      } finally {
        Files.deleteIfExists(partialFile);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + file + ": " + e, e);
    }
  }

  private void write(RecordSelection selection, RecordCodecs codecs, PrintWriter writer) {
    boolean hasCsvName = String.valueOf(output).toLowerCase(Locale.ROOT).endsWith(".csv");
    if (format == Format.CSV || (format == null && hasCsvName)) {
      writer.print(CSV.format(RecordJson.FIELDS.toArray()) + CSV.getRecordSeparator());
      selection.forEach(stored -> writer.print(csvRow(RecordJson.toFullJson(stored, codecs))));
    } else {
      selection.forEach(
          stored ->
              writer.println(JsonOutput.toOneLineJson(RecordJson.toFullJson(stored, codecs))));
    }
    if (writer.checkError()) {
      throw new TriageException("The export is incomplete: the disk is full, or the pipe closed.");
    }
  }

  private static String csvRow(JsonNode record) {
    return CSV.format(RecordJson.FIELDS.stream().map(name -> csvCell(record.path(name))).toArray())
        + CSV.getRecordSeparator();
  }

  private static String csvCell(JsonNode field) {
    String text = field.isContainerNode() ? field.toString() : field.asText("");
    return FORMULA_START.matcher(TerminalEscaper.escapeBlock(text)).replaceAll("$1'");
  }
}
