package io.sidetrack.connect.cli.command;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.output.RecordJson;
import io.sidetrack.connect.triage.TriageException;
import io.sidetrack.connect.triage.codec.RecordCodecs;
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

/** Writes selected records as JSON Lines or CSV. */
final class RecordExporter {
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

  private final RecordSelection selection;
  private final RecordCodecs codecs;
  private final @Nullable Format format;

  /**
   * Writes nothing yet.
   *
   * @param format null for CSV in a {@code .csv} file, and otherwise JSON Lines
   */
  RecordExporter(RecordSelection selection, RecordCodecs codecs, @Nullable Format format) {
    this.selection = selection;
    this.codecs = codecs;
    this.format = format;
  }

  /**
   * Throws a {@link BadInputException} unless the file can be created.
   *
   * @param ifExists what to say if it exists, worded to follow "FILE exists, and"
   */
  static void requireNewFile(Path file, String ifExists) {
    if (Files.exists(file)) {
      throw new BadInputException(file + " exists, and " + ifExists);
    } else if (!Files.isDirectory(folderOf(file))) {
      throw new BadInputException("There is no folder " + folderOf(file) + ".");
    }
  }

  /** A sentence for the user, once the file is written. */
  String describeResult(Path file) {
    return "Wrote " + HumanFormat.countWithNoun(selection.size(), "record") + " to " + file + ".";
  }

  private static Path folderOf(Path file) {
    return requireNonNull(file.toAbsolutePath().getParent());
  }

  /** Writes to a temporary file and then renames it, so that a partial export never appears. */
  void writeFile(Path file) {
    try {
      Path partialFile = Files.createTempFile(folderOf(file), ".sidetrack", ".part");
      try {
        try (PrintWriter writer = new PrintWriter(Files.newBufferedWriter(partialFile))) {
          write(writer, hasCsvName(file));
        }
        Files.move(partialFile, file);
      } finally {
        Files.deleteIfExists(partialFile);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + file + ": " + e, e);
    }
  }

  private static boolean hasCsvName(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".csv");
  }

  void write(PrintWriter writer) {
    write(writer, false);
  }

  private void write(PrintWriter writer, boolean hasCsvName) {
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
