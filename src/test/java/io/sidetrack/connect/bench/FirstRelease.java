package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Builds release 0.1.0 from git's history, into {@code target}. */
final class FirstRelease {
  static final String VERSION = "0.1.0";

  private static final String COMMIT = "38d8d5d575ef0c4a1f202a98410f2b71387f49b8";
  private static final String BUILD =
      """
      mkdir -p "$3"
      git -C "$1" archive --output="$3.tar" "$2"
      tar -xf "$3.tar" -C "$3"
      mvn -B -q -f "$3/pom.xml" -Dquick -Prelease-files -Dmaven.test.skip package
      """;

  private FirstRelease() {}

  /** Returns the CLI's archive, which is built only if an earlier run has not left it. */
  static Path buildCliArchive(BenchEnvironment environment) {
    Path project = Folders.TARGET.resolve("release-" + VERSION);
    Path archive = project.resolve("target/sidetrack-cli-" + VERSION + ".zip");
    if (Files.exists(archive)) {
      return archive;
    }
    environment.progress("Building release " + VERSION + ", this once.");
    Programs.Result build =
        Programs.run(
            List.of(
                "sh", "-ec", BUILD, "sh", Folders.PROJECT.toString(), COMMIT, project.toString()));
    if (build.exitCode() != 0) {
      throw new IllegalStateException(
          ("Release %s is unavailable, because commit %s could not be built. Fetch git's whole"
                  + " history, or give the release's CLI with --first-release ZIP.%n%s%s")
              .formatted(VERSION, COMMIT, build.out(), build.err()));
    }
    return archive;
  }
}
