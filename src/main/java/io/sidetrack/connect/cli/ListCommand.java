package io.sidetrack.connect.cli;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.triage.Codecs;
import io.sidetrack.connect.triage.Filter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "list", description = "List the open cases, oldest first, or the letters of a DLQ.")
final class ListCommand extends Subcommand {
  private static final int TABLE_ROWS = 100;

  @Mixin private SelectionOptions which = new SelectionOptions();

  @Option(
      names = "--limit",
      paramLabel = "N",
      converter = OptionTypes.Positive.class,
      description = "The most records to list. Default: " + TABLE_ROWS + ", and all with --json.")
  private @Nullable Integer limit;

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    Filter filter = which.filter();
    try (Site site = Site.open(connection, which.connector())) {
      Selection all = Selection.of(site, which, filter, this::remark);
      Selection shown =
          all.first(requireNonNullElse(limit, connection.json() ? all.size() : TABLE_ROWS));
      if (connection.json()) {
        JsonArray array = new JsonArray(out());
        shown.forEach(item -> array.add(RecordJson.brief(item, site.codecs())));
        array.end();
      } else if (all.size() == 0) {
        say("No record matches.");
      } else {
        printTable(shown, site.codecs());
      }
      if (shown.size() < all.size()) {
        remark(
            "These are the first %s of %s. --limit shows more."
                .formatted(Words.number(shown.size()), Words.number(all.size())));
      }
    }
    return Exit.OK;
  }

  private void printTable(Selection selection, Codecs codecs) {
    Columns table = new Columns().row("ID", "STATE", "AGE", "CAUSE", "KEY", "ERROR");
    selection.forEach(
        item -> {
          Failure failure = item.letter().failure();
          table.row(
              item.id(),
              RecordText.standing(item),
              Words.age(item.since()),
              requireNonNullElse(item.fingerprint(), "-"),
              Printable.line(codecs.key().show(item.record()).text(), 32),
              failure == null
                  ? "-"
                  : Printable.line(withoutPackage(RecordJson.error(failure)), 140));
        });
    table.print(out(), "");
  }

  /** The exception's package would take a third of the column. */
  private static String withoutPackage(String error) {
    return error.replaceFirst("^(?:[a-z]\\w*\\.){1,16}(?=[A-Z])", "");
  }
}
