package io.sidetrack.connect.notify;

import static java.util.stream.Collectors.joining;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.notify.Notification.EventGroup;
import io.sidetrack.connect.text.Quoting;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds the CLI commands that a notification suggests, quoted so that they can be pasted into a
 * shell.
 *
 * @param commandConfig the value of {@code --command-config}, or "" if the CLI needs no such file
 */
record CommandHints(String bootstrapServers, String commandConfig) {
  List<String> commandsFor(EventGroup group) {
    String connector = group.latest().connector();
    Event.Cause cause = group.latest().cause();
    if (group.category() == EventCategory.DEAD_LETTER && !group.isOverflow() && cause != null) {
      return List.of(
          commandLine("list", List.of(connector), "--cause", cause.fingerprint()),
          commandLine("replay", List.of(connector), "--cause", cause.fingerprint()));
    }
    return List.of(statusCommand(connector));
  }

  String statusCommand(String connector) {
    return commandLine("status", List.of(connector));
  }

  /**
   * Returns the command that sets aside the record named by a hold, or null if the event offers no
   * skip.
   */
  @Nullable String skipCommand(Event event) {
    RecordAddress id = event.id();
    return id == null || event.skip() == null
        ? null
        : commandLine("skip", List.of(event.connector(), id.toString()));
  }

  private String commandLine(String command, List<String> operands, String... options) {
    List<String> words = new ArrayList<>(List.of("sidetrack", command));
    words.addAll(List.of(options));
    words.addAll(List.of("--bootstrap-server", bootstrapServers));
    if (!commandConfig.isEmpty()) {
      words.addAll(List.of("--command-config", commandConfig));
    }
    if (operands.stream().anyMatch(operand -> operand.startsWith("-"))) {
      words.add("--");
      words.addAll(operands);
    } else {
      words.addAll(2, operands);
    }
    return words.stream().map(Quoting::oneLine).map(Quoting::shellWord).collect(joining(" "));
  }
}
