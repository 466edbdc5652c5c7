package io.sidetrack.connect.packaging;

import io.sidetrack.connect.cli.StoppedConnectorFixture;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.InstalledCli;
import io.sidetrack.connect.rig.LocalBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * Writes {@code libexec/cli.classlist}, which names the classes for the CLI's class data archive.
 * It runs the common commands against a broker, and lists what they load.
 */
public final class ClassListWriter {
  private static final String HEADER =
      """
      # The classes in the CLI's class data archive. A name that is missing or out of date only costs time.
      # Written by: RIG_PROFILE=release-files bin/rig %s"""
          .formatted(ClassListWriter.class.getName());

  private static final List<String> COMMANDS =
      List.of(
          "status",
          "status shop --json",
          "list shop",
          "show shop shop-source-0@0",
          "replay shop --all --dry-run");

  /** A proxy exists only at run time, and one JVM may refuse the lambda forms of another. */
  private static final Pattern LEFT_OUT = Pattern.compile("^#|^@lambda-form-invoker|\\$Proxy\\d");

  private ClassListWriter() {}

  public static void main(String[] args) throws IOException {
    InstalledCli cli = InstalledCli.unzip(InstalledCli.ARCHIVE, "cli");
    Set<String> classes = new TreeSet<>();
    try (LocalBroker broker = LocalBroker.builder().start()) {
      new StoppedConnectorFixture(broker.kafka(), "shop").badOrders(1000, Instant.now());
      for (String command : COMMANDS) {
        classes.addAll(loadedBy(cli, command, broker));
      }
    }
    List<String> lines = new ArrayList<>(List.of(HEADER));
    lines.addAll(classes);
    Files.write(Folders.PROJECT.resolve("libexec/cli.classlist"), lines);
  }

  private static List<String> loadedBy(InstalledCli cli, String command, LocalBroker broker)
      throws IOException {
    Path list = Folders.scratch("classes").resolve("loaded");
    Map<String, String> variables =
        Map.of(
            "SIDETRACK_OPTS",
            "-Xshare:off -XX:DumpLoadedClassList=" + list,
            "SIDETRACK_BOOTSTRAP_SERVER",
            broker.bootstrapServers());
    cli.run(variables, command.split(" ")).orThrow();
    return Files.readAllLines(list).stream()
        .filter(LEFT_OUT.asPredicate().negate())
        .map(line -> line.replaceFirst(" id: .*", ""))
        .toList();
  }
}
