package io.sidetrack.connect.cli.option;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options with which {@code wrap} and {@code unwrap} change connectors through Connect. */
public final class FleetOptions {
  @Mixin private ConnectOptions connect = new ConnectOptions();

  @Option(names = "--all", description = "Take every connector, in place of their names.")
  private boolean all;

  @Option(names = "--apply", description = "Carry the plan out. Without it, nothing is changed.")
  private boolean apply;

  @Option(names = "--yes", description = "With --apply: do not ask.")
  private boolean yes;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      converter = OptionConverters.ToDuration.class,
      description = "How long a connector may take to stop, and to run again. Default: 90s.")
  private Duration timeout = Duration.ofSeconds(90);

  @Option(
      names = "--state-dir",
      paramLabel = "DIR",
      description =
          "Where the old configs are saved, with what a later run needs to finish an interrupted"
              + " change. Default: ~/.sidetrack.")
  private @Nullable Path stateDir;

  /**
   * Whether the command is to work through Connect, and not on a file. A URL in the environment
   * does not change what a script that names a file has always done.
   *
   * @param namesNoFile whether the other arguments are free of any sign of a file
   */
  public boolean asksForConnect(boolean namesNoFile) {
    return all || apply || connect.isUrlOnCommandLine() || (namesNoFile && connect.hasUrl());
  }

  public ConnectOptions connect() {
    return connect;
  }

  public boolean all() {
    return all;
  }

  public boolean apply() {
    return apply;
  }

  public boolean yes() {
    return yes;
  }

  public Duration timeout() {
    return timeout;
  }

  public Path stateDir() {
    return stateDir == null ? Path.of(System.getProperty("user.home"), ".sidetrack") : stateDir;
  }
}
