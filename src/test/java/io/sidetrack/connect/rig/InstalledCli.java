package io.sidetrack.connect.rig;

import io.sidetrack.connect.version.Version;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The CLI in a folder, with a cache folder of its own in place of the user's. */
public record InstalledCli(Path home, Path cache) {
  /** A build with {@code -Dquick} makes it only if it is given {@code -Prelease-files}. */
  public static final Path ARCHIVE =
      Folders.TARGET.resolve("sidetrack-cli-" + Version.CURRENT + ".zip");

  /** Installs an archive as the manual says, in a scratch folder whose name starts as given. */
  public static InstalledCli unzip(Path archive, String folderName) {
    Path folder = Folders.scratch(folderName);
    String unzip = Programs.require("unzip").toString();
    Programs.run(List.of(unzip, archive.toAbsolutePath().toString(), "-d", folder.toString()))
        .orThrow();
    return in(Folders.list(folder).get(0));
  }

  /** The CLI in this folder, with an empty cache. */
  public static InstalledCli in(Path home) {
    return new InstalledCli(home, Folders.scratch("cache"));
  }

  public Programs.Result run(Map<String, String> variables, String... arguments) {
    List<String> command = new ArrayList<>(List.of(home.resolve("bin/sidetrack").toString()));
    command.addAll(List.of(arguments));
    Map<String, String> environment = new HashMap<>(variables);
    environment.putIfAbsent("SIDETRACK_CACHE_DIR", cache.toString());
    return Programs.run(command, environment);
  }

  /** Runs a first command, and returns the class data archive that it leads to. */
  public Path makeClassArchive() {
    run(Map.of(), "--version").orThrow();
    return awaitClassArchives().get(0);
  }

  /** Waits until no class data archive is being made, and returns those that there are. */
  public List<Path> awaitClassArchives() {
    return Wait.patiently()
        .alias("the class data archive is made")
        .pollInterval(Duration.ofMillis(50))
        .until(
            () -> Folders.list(cache.resolve("cli")),
            files -> files.stream().allMatch(Files::isRegularFile));
  }
}
