package io.sidetrack.connect.notify;

import static java.time.temporal.ChronoUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.notify.Notice.Item;
import io.sidetrack.connect.text.Quoting;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Puts a notice into plain text, for people. */
record Wording(Suggestions commands) {
  private static final int MAX_ITEMS = 10;
  private static final int MAX_LINE = 600;

  /** One line that says it all, such as {@code shop: 1,000 dead letters}. */
  String title(Notice notice) {
    if (notice.urgent()) {
      return fit(notice.connector() + ": " + headline(notice.items().get(0), true));
    }
    Map<Kind, Long> totals = new TreeMap<>();
    notice.items().forEach(item -> totals.merge(item.kind(), item.count(), Long::sum));
    return fit(
        totals.entrySet().stream()
            .map(total -> counted(total.getKey(), total.getValue()))
            .collect(joining(", ", notice.connector() + ": ", "")));
  }

  String text(Notice notice) {
    List<String> paragraphs = new ArrayList<>(List.of(title(notice)));
    List<Item> items = notice.items();
    items.stream().limit(MAX_ITEMS).forEach(i -> paragraphs.add(paragraph(i, notice.urgent())));
    if (items.size() > MAX_ITEMS) {
      paragraphs.add(
          "%d smaller groups are left out. To see all that is open:\n  %s"
              .formatted(items.size() - MAX_ITEMS, commands.status(notice.connector())));
    }
    return String.join("\n\n", paragraphs) + "\n";
  }

  private String paragraph(Item item, boolean urgent) {
    Event event = item.latest();
    List<String> lines = new ArrayList<>();
    if (!urgent) {
      lines.add(fit(headline(item, false)));
    }
    Event.Cause cause = event.cause();
    if (cause != null && !item.mixed()) {
      addIfKnown(lines, "Cause", cause.summary());
      addIfKnown(lines, "Code", cause.code());
      addIfKnown(lines, "Stage", cause.stage());
    }
    String from = time(item.from());
    String to = time(event.time());
    addIfKnown(lines, "When", from.equals(to) ? from : from + " to " + to);
    if (event.since() != null && (item.kind() == Kind.HOLD_ENDED || item.kind().isTotal())) {
      addIfKnown(lines, "Since", time(event.since()));
    }
    addIfKnown(
        lines,
        urgent ? "Record" : "Ids",
        item.samples().stream().map(Address::toString).collect(joining(", ")));
    addIfKnown(lines, "Probes", urgent ? event.probes() : null);
    addIfKnown(lines, "Note", item.mixed() ? null : event.detail());
    lines.add(item.kind() == Kind.DEAD_LETTER ? "Look, then replay once it is mended:" : "Look:");
    commands.about(item).forEach(command -> lines.add("  " + command));
    // A hold that is only counted in a digest is old, and its record may have been dealt with.
    String skip = urgent ? commands.skip(event) : null;
    if (skip != null) {
      lines.add("If only this record is at fault, make it a dead letter:");
      lines.add("  " + skip);
    }
    return String.join("\n", lines);
  }

  private static String headline(Item item, boolean urgent) {
    Event event = item.latest();
    if (!urgent) {
      String from = event.topic() == null ? "" : " from " + event.topic();
      return counted(item.kind(), item.count()) + (item.mixed() ? " with other causes" : from);
    }
    String what = event.topic() == null ? "" : " " + event.topic();
    if (item.kind() == Kind.HOLD_BEGAN) {
      return "task "
          + event.task()
          + " is holding"
          + what
          + (event.id() == null ? "" : " at " + event.id());
    }
    String after = event.since() == null ? "" : ", after " + length(event.time() - event.since());
    return "task " + event.task() + " is no longer holding" + what + after;
  }

  private static String counted(Kind kind, long count) {
    String pattern =
        switch (kind) {
          case EXPIRED -> "%,d expired record%s";
          case LATE_WRITE -> "%,d late write%s";
          case FLOOD -> "a flood (%,d failure%s in a row)";
          case DEAD_LETTER -> "%,d dead letter%s";
          case WAITING -> "%,d waiting record%s";
          case DROPPED -> "%,d dropped record%s";
          case REFUSED -> "%,d refused request%s";
          case HOLD_BEGAN -> "%,d earlier hold%s begun";
          case HOLD_ENDED -> "%,d earlier hold%s ended";
        };
    return String.format(Locale.ROOT, pattern, count, count == 1 ? "" : "s");
  }

  private static void addIfKnown(List<String> lines, String label, @Nullable String text) {
    if (text != null && !text.isEmpty()) {
      lines.add(fit(label + ": " + text));
    }
  }

  private static String time(long millis) {
    return Instant.ofEpochMilli(millis).truncatedTo(SECONDS).toString();
  }

  /** As in {@code 1h2m3s}. */
  private static String length(long millis) {
    Duration seconds = Duration.ofMillis(Math.max(0, millis)).truncatedTo(SECONDS);
    return seconds.toString().substring("PT".length()).toLowerCase(Locale.ROOT);
  }

  private static String fit(String text) {
    return Quoting.oneLine(text, MAX_LINE);
  }
}
