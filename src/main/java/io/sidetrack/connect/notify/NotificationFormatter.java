package io.sidetrack.connect.notify;

import static java.time.temporal.ChronoUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.notify.Notification.EventGroup;
import io.sidetrack.connect.text.Quoting;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Formats a notification as plain text for people to read. */
record NotificationFormatter(CommandHints commands) {
  private static final int MAX_GROUPS_SHOWN = 10;
  private static final int MAX_LINE_LENGTH = 600;

  /** Returns a one-line summary, such as {@code shop: 1,000 dead letters}. */
  String title(Notification notification) {
    if (notification.isHoldAlert()) {
      return toOneLine(
          notification.connector() + ": " + headline(notification.groups().get(0), true));
    }
    Map<EventCategory, Long> totals = new TreeMap<>();
    notification
        .groups()
        .forEach(group -> totals.merge(group.category(), group.count(), Long::sum));
    return toOneLine(
        totals.entrySet().stream()
            .map(total -> formatCount(total.getKey(), total.getValue()))
            .collect(joining(", ", notification.connector() + ": ", "")));
  }

  String body(Notification notification) {
    List<String> paragraphs = new ArrayList<>(List.of(title(notification)));
    List<EventGroup> groups = notification.groups();
    groups.stream()
        .limit(MAX_GROUPS_SHOWN)
        .forEach(group -> paragraphs.add(formatGroup(group, notification.isHoldAlert())));
    if (groups.size() > MAX_GROUPS_SHOWN) {
      paragraphs.add(
          "%d smaller groups are left out. To see all that is open:\n  %s"
              .formatted(
                  groups.size() - MAX_GROUPS_SHOWN,
                  commands.statusCommand(notification.connector())));
    }
    return String.join("\n\n", paragraphs) + "\n";
  }

  private String formatGroup(EventGroup group, boolean isHoldAlert) {
    Event event = group.latest();
    List<String> lines = new ArrayList<>();
    if (!isHoldAlert) {
      lines.add(toOneLine(headline(group, false)));
    }
    Event.Cause cause = event.cause();
    if (cause != null && !group.isOverflow()) {
      addIfKnown(lines, "Cause", cause.summary());
      addIfKnown(lines, "Code", cause.code());
      addIfKnown(lines, "Stage", cause.stage());
    }
    String from = formatTime(group.firstTime());
    String to = formatTime(event.time());
    addIfKnown(lines, "When", from.equals(to) ? from : from + " to " + to);
    if (event.since() != null
        && (group.category() == EventCategory.HOLD_ENDED
            || group.category().hasCumulativeCount())) {
      addIfKnown(lines, "Since", formatTime(event.since()));
    }
    addIfKnown(
        lines,
        isHoldAlert ? "Record" : "Ids",
        group.sampleIds().stream().map(RecordAddress::toString).collect(joining(", ")));
    addIfKnown(lines, "Probes", isHoldAlert ? event.probes() : null);
    addIfKnown(lines, "Note", group.isOverflow() ? null : event.detail());
    if (isHoldAlert
        && group.category() == EventCategory.HOLD_BEGAN
        && HoldEvents.isAboutTaskFailure(event)) {
      lines.add("Other tasks that fail within a minute get no notice of their own.");
    }
    lines.add(
        group.category() == EventCategory.DEAD_LETTER
            ? "Look, then replay once it is mended:"
            : "Look:");
    commands.commandsFor(group).forEach(command -> lines.add("  " + command));
    // The skip command is offered only in a hold's own alert. A hold event is moved to a digest
    // only when newer alerts have piled up behind it, so it is old, and its record may have been
    // dealt with already.
    String skip = isHoldAlert ? commands.skipCommand(event) : null;
    if (skip != null) {
      lines.add("If only this record is at fault, make it a dead letter:");
      lines.add("  " + skip);
    }
    return String.join("\n", lines);
  }

  private static String headline(EventGroup group, boolean isHoldAlert) {
    Event event = group.latest();
    if (!isHoldAlert) {
      String from = event.topic() == null ? "" : " from " + event.topic();
      return formatCount(group.category(), group.count())
          + (group.isOverflow() ? " with other causes" : from);
    }
    String who = event.task() == HoldEvents.CONNECTOR ? "the connector" : "task " + event.task();
    String topic = event.topic() == null ? "" : " " + event.topic();
    boolean failure = HoldEvents.isAboutTaskFailure(event);
    if (group.category() == EventCategory.HOLD_BEGAN) {
      return who
          + (failure ? " has FAILED" : " is holding" + topic)
          + (event.id() == null ? "" : " at " + event.id());
    }
    String after =
        event.since() == null ? "" : ", after " + formatDuration(event.time() - event.since());
    return who + (failure ? " is no longer FAILED" : " is no longer holding" + topic) + after;
  }

  private static String formatCount(EventCategory category, long count) {
    String pattern =
        switch (category) {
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
      lines.add(toOneLine(label + ": " + text));
    }
  }

  private static String formatTime(long millis) {
    return Instant.ofEpochMilli(millis).truncatedTo(SECONDS).toString();
  }

  /** Formats a duration like {@code 1h2m3s}. */
  private static String formatDuration(long millis) {
    Duration seconds = Duration.ofMillis(Math.max(0, millis)).truncatedTo(SECONDS);
    return seconds.toString().substring("PT".length()).toLowerCase(Locale.ROOT);
  }

  private static String toOneLine(String text) {
    return Quoting.oneLine(text, MAX_LINE_LENGTH);
  }
}
