package io.sidetrack.connect.rig;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/** The files that ship in {@code config/}. */
public final class ExampleConfigs {
  public static final Path FOLDER = Folders.PROJECT.resolve("config");

  private ExampleConfigs() {}

  /** An example's settings, with a test's own addresses in place of the example's. */
  public static Map<String, String> connector(String file, Map<String, String> changes) {
    JsonNode example = read(file);
    Map<String, String> config = new TreeMap<>();
    example.get("config").properties().forEach(e -> config.put(e.getKey(), e.getValue().asText()));
    config.putAll(changes);
    return config;
  }

  public static String connectorName(String file) {
    return read(file).get("name").asText();
  }

  private static JsonNode read(String file) {
    return Unchecked.get(() -> new ObjectMapper().readTree(FOLDER.resolve(file).toFile()));
  }
}
