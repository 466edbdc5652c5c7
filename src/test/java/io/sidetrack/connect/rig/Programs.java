package io.sidetrack.connect.rig;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.opentest4j.TestAbortedException;

/** Finds installed programs and runs the short-lived ones. */
public final class Programs {
  public static final String JAVA = System.getProperty("java.home") + "/bin/java";

  private Programs() {}

  /** How a program ended. */
  public record Result(int exitCode, String out, String err) {
    /** The standard output of a program that must have succeeded. */
    public String orThrow() {
      if (exitCode != 0) {
        throw new IllegalStateException("Exit code " + exitCode + "\n" + out + err);
      }
      return out;
    }
  }

  /** Looks at {@code -Drig.NAME=FILE}, then on PATH, then where {@code .ci/run} installs. */
  public static Optional<Path> find(String name) {
    String setting = System.getProperty("rig." + name);
    if (setting != null) {
      return Optional.of(Path.of(setting));
    }
    return Stream.concat(
            Arrays.stream(System.getenv("PATH").split(File.pathSeparator)).map(Path::of),
            Stream.of(Folders.CACHE.resolve("tools/bin"), Path.of("/usr/sbin")))
        .map(folder -> folder.resolve(name))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /** Skips the running test if the program is missing, or fails it when {@code CI=true}. */
  public static Path require(String name) {
    return find(name)
        .orElseThrow(
            () ->
                missing(
                    "%s is not installed. Run .ci/run, put it on PATH, or pass -Drig.%s=FILE."
                        .formatted(name, name)));
  }

  /** Like {@link #require(String)}, for a package that is installed if the command succeeds. */
  public static void require(String name, List<String> command) {
    if (run(command).exitCode() != 0) {
      throw missing(name + " is not installed. Run .ci/run.");
    }
  }

  private static RuntimeException missing(String message) {
    if (Boolean.parseBoolean(System.getenv("CI"))) {
      return new IllegalStateException(message);
    }
    System.err.println("Skipping a test: " + message);
    return new TestAbortedException(message);
  }

  public static Result run(List<String> command) {
    return run(command, Map.of());
  }

  /** Runs a command to its end, in an empty folder and with no input. */
  public static Result run(List<String> command, Map<String, String> environment) {
    Path output = Folders.scratch("output");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(Folders.scratch("run").toFile())
            .redirectInput(new File("/dev/null"))
            .redirectOutput(output.resolve("out").toFile())
            .redirectError(output.resolve("err").toFile());
    builder.environment().putAll(environment);
    Process process = ChildProcess.spawn(builder, "KILL");
    return Unchecked.get(
        () -> {
          if (!process.waitFor(10, TimeUnit.MINUTES)) {
            process.destroyForcibly();
            throw new IllegalStateException("Still running after ten minutes: " + command);
          }
          return new Result(
              process.exitValue(),
              Files.readString(output.resolve("out")),
              Files.readString(output.resolve("err")));
        });
  }
}
