package io.sidetrack.connect.conformance;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the suite must know to run one sink. docs/conformance.md explains each part.
 *
 * @param plugins the sink's plugin folders, or none for a sink that the rig installs
 * @param target the address that the suite's relay passes connections to
 * @param config the sink's plain config, with its placeholders still in it
 * @param refused words of the reason for which Sidetrack is expected to refuse the sink
 * @param reportsLate whether the sink may confirm a record and report its failure afterwards
 * @param variables the environment, with the values of {@code --set}
 */
record SinkDescription(
    Path file,
    String name,
    List<Path> plugins,
    @Nullable InetSocketAddress target,
    Map<String, String> config,
    Records records,
    Commands commands,
    @Nullable String refused,
    boolean reportsLate,
    Map<String, String> variables) {

  /** Templates of a key and of values, with the placeholders {@code ID} and {@code VERSION}. */
  record Records(String key, String good, List<String> bad, @Nullable String looksLikeOutage) {}

  /** Shell commands that act on the target. */
  record Commands(
      @Nullable String prepare,
      String read,
      @Nullable String stop,
      @Nullable String start,
      @Nullable String clean) {}

  /** Returns this description with the settings added to its config. */
  SinkDescription with(Map<String, String> settings) {
    Map<String, String> changed = new LinkedHashMap<>(config);
    changed.putAll(settings);
    return new SinkDescription(
        file, name, plugins, target, changed, records, commands, refused, reportsLate, variables);
  }

  boolean canMakeOutage() {
    return target != null || commands.stop() != null;
  }
}
