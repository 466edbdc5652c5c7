package io.sidetrack.connect.release;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.cli.command.JsonOutputSamples;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The path and JSON type of every field that the commands print for scripts. */
final class CliJsonFields {
  private CliJsonFields() {}

  static List<String> describe() throws Exception {
    List<String> lines = new ArrayList<>();
    for (Map.Entry<String, String> output : JsonOutputSamples.byCommand().entrySet()) {
      add(output.getKey() + ": $", new ObjectMapper().readTree(output.getValue()), lines);
    }
    return lines;
  }

  private static void add(String path, JsonNode node, List<String> lines) {
    lines.add(path + " " + node.getNodeType().name().toLowerCase(Locale.ROOT));
    if (node.isArray()) {
      node.forEach(element -> add(path + "[]", element, lines));
    } else {
      node.properties().forEach(field -> add(path + "." + field.getKey(), field.getValue(), lines));
    }
  }
}
