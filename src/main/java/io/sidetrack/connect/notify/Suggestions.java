package io.sidetrack.connect.notify;

import static java.util.stream.Collectors.joining;

import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.notify.Notice.Item;
import io.sidetrack.connect.text.Quoting;
import java.util.ArrayList;
import java.util.List;

/**
 * The command lines that a message suggests, quoted so that they can be pasted into a shell.
 *
 * @param commandConfig empty if the CLI needs no settings file
 */
record Suggestions(String bootstrapServers, String commandConfig) {
  List<String> about(Item item) {
    String connector = item.latest().connector();
    Event.Cause cause = item.latest().cause();
    if (item.kind() == Kind.DEAD_LETTER && !item.mixed() && cause != null) {
      return List.of(
          line("list", connector, "--cause", cause.fingerprint()),
          line("replay", connector, "--cause", cause.fingerprint()));
    }
    return List.of(status(connector));
  }

  String status(String connector) {
    return line("status", connector);
  }

  private String line(String command, String connector, String... options) {
    List<String> words = new ArrayList<>(List.of("sidetrack", command));
    words.addAll(List.of(options));
    words.addAll(List.of("--bootstrap-server", bootstrapServers));
    if (!commandConfig.isEmpty()) {
      words.addAll(List.of("--command-config", commandConfig));
    }
    if (connector.startsWith("-")) {
      words.addAll(List.of("--", connector));
    } else {
      words.add(2, connector);
    }
    return words.stream().map(Quoting::oneLine).map(Quoting::shellWord).collect(joining(" "));
  }
}
