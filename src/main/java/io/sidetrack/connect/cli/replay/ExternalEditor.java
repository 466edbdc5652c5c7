package io.sidetrack.connect.cli.replay;

import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.output.RecordJson;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.StartingPoint;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.connect.errors.DataException;

/**
 * Opens records in the user's text editor for {@code replay --edit}, and reads the corrections
 * back.
 */
public final class ExternalEditor {
  private static final int MAX_RECORDS = 100;

  private final RecordCodecs codecs;
  private final StartingPoint start;

  public ExternalEditor(RecordCodecs codecs, StartingPoint start) {
    this.start = start;
    this.codecs = codecs;
  }

  /**
   * Writes the records to a temporary file, waits for the editor, and returns the edits. The file
   * is then deleted, unless it has a mistake: it is kept in that case, so that the user's work is
   * not lost.
   */
  public EditedRecords edit(RecordSelection selection) {
    if (selection.size() > MAX_RECORDS) {
      throw new BadInputException(
          "--edit takes up to %d records, and %s match. Narrow the filter, or use export and --from-file."
              .formatted(MAX_RECORDS, HumanFormat.number(selection.size())));
    }
    List<StoredRecord> records = selection.readAll();
    List<String> texts = records.stream().map(this::toText).toList();
    try {
      Path file = Files.write(Files.createTempFile("sidetrack-", ".json"), texts);
      if (!runEditor(file)) {
        Files.delete(file);
        throw new BadInputException("The editor failed or was cancelled, so nothing was sent.");
      }
      EditedRecords edits = readEditedFile(file, records);
      Files.delete(file);
      return edits;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot run the editor: " + e.getMessage(), e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  private StoredRecord startOf(StoredRecord stored) {
    try {
      return start.recordOf(stored);
    } catch (DataException e) {
      throw new BadInputException(stored.id() + ": " + e.getMessage(), e);
    }
  }

  private String toText(StoredRecord stored) {
    StoredRecord shown = startOf(stored);
    // These throw if the registry is down, so that nobody is given Avro to edit as bytes.
    codecs.keyCodec().decodeForEditing(shown.record());
    codecs.valueCodec().decodeForEditing(shown.record());
    return JsonOutput.toPrettyJson(
        RecordJson.toFullJson(shown, codecs)
            .retain(
                "id", "error", "letter", "keyFormat", "key", "valueFormat", "value", "headers"));
  }

  /**
   * Runs the editor, and returns whether it exited normally. The editor command comes from {@code
   * $VISUAL} or {@code $EDITOR}. As with git, that command may include options, so a shell parses
   * it. The file name is passed as a separate argument, so the shell does not parse the name.
   */
  private static boolean runEditor(Path file) throws IOException, InterruptedException {
    String editor =
        Stream.of("VISUAL", "EDITOR")
            .flatMap(name -> Stream.ofNullable(System.getenv(name)))
            .filter(command -> !command.isBlank())
            .findFirst()
            .orElse("vi");
    return new ProcessBuilder("sh", "-c", editor + " \"$1\"", "sh", file.toString())
            .inheritIO()
            .start()
            .waitFor()
        == 0;
  }

  private EditedRecords readEditedFile(Path file, List<StoredRecord> records) {
    String advice =
        " Nothing was sent. Fix the file, and replay with "
            + (start == StartingPoint.ORIGINAL ? "--restore " : "")
            + "--from-file "
            + file;
    try {
      EditedRecords edits = EditedRecords.read(file);
      Set<RecordAddress> unknownIds = new HashSet<>(edits.ids());
      for (StoredRecord stored : records) {
        if (edits.covers(stored)) {
          unknownIds.remove(stored.id());
          checkEditApplies(edits, stored);
        }
      }
      if (!unknownIds.isEmpty()) {
        throw new BadInputException(
            unknownIds.iterator().next()
                + " is not one of the records that were opened for editing");
      }
      return edits;
    } catch (BadInputException e) {
      throw new BadInputException(
          String.valueOf(e.getMessage()).replaceFirst("\\.?$", ".") + advice, e);
    }
  }

  private void checkEditApplies(EditedRecords edits, StoredRecord stored) {
    try {
      start.check(stored, edits.apply(start.recordOf(stored), codecs), codecs);
    } catch (DataException e) {
      throw new BadInputException(stored.id() + ": " + e.getMessage(), e);
    }
  }
}
