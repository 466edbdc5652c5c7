package io.sidetrack.connect.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The {@code sidetrack} command's own options, without the subcommands that {@link Main} adds. */
@Command(
    name = "sidetrack",
    description = "Understand, correct and replay the records that a Kafka Connect sink refused.",
    synopsisSubcommandLabel = "COMMAND")
class RootCommand {
  static final String LOG_LEVEL = "org.slf4j.simpleLogger.defaultLogLevel";

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Show the version.")
  boolean version;

  private boolean verbose;

  /**
   * A class that is loaded while the options are parsed, such as a command or a mixin, must not
   * have a static logger. SLF4J reads the log level only once, when the first logger is created, so
   * such a logger would fix the level before --verbose could set it.
   */
  @Option(
      names = "--verbose",
      scope = ScopeType.INHERIT,
      description = "Show the Kafka clients' log, and stack traces.")
  void setVerbose(boolean on) {
    verbose = on;
    if (on) {
      System.setProperty(LOG_LEVEL, "info");
    }
  }

  boolean isVerbose() {
    return verbose;
  }
}
