package io.sidetrack.connect.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import io.sidetrack.connect.cli.command.ConsoleCommand;
import io.sidetrack.connect.cli.command.DiscardCommand;
import io.sidetrack.connect.cli.command.ExportCommand;
import io.sidetrack.connect.cli.command.ForgetCommand;
import io.sidetrack.connect.cli.command.ListCommand;
import io.sidetrack.connect.cli.command.PurgeCommand;
import io.sidetrack.connect.cli.command.ReleaseCommand;
import io.sidetrack.connect.cli.command.ReplayCommand;
import io.sidetrack.connect.cli.command.ShowCommand;
import io.sidetrack.connect.cli.command.SkipCommand;
import io.sidetrack.connect.cli.command.StatusCommand;
import io.sidetrack.connect.cli.command.UnwrapCommand;
import io.sidetrack.connect.cli.command.WithdrawCommand;
import io.sidetrack.connect.cli.command.WrapCommand;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.version.Version;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The entry point of the {@code sidetrack} command. It lists the subcommands, runs the one that was
 * named, and turns every failure into one line on standard error and an {@link ExitCode}.
 *
 * <p>Logging is off unless {@code --verbose} is given. The log goes to standard error, so standard
 * output holds only the command's result.
 */
@Command(
    subcommands = {
      StatusCommand.class,
      ListCommand.class,
      ShowCommand.class,
      ReplayCommand.class,
      DiscardCommand.class,
      ReleaseCommand.class,
      SkipCommand.class,
      WithdrawCommand.class,
      ExportCommand.class,
      PurgeCommand.class,
      ForgetCommand.class,
      WrapCommand.class,
      UnwrapCommand.class,
      ConsoleCommand.class,
    })
public final class Main extends RootCommand {
  public static void main(String[] args) {
    System.getProperties().putIfAbsent(LOG_LEVEL, "off");
    PrintWriter out = new PrintWriter(System.out, false, UTF_8);
    PrintWriter err = new PrintWriter(System.err, true, UTF_8);
    System.exit(run(out, err, args));
  }

  /** Runs one command line, and returns its exit code. */
  public static int run(PrintWriter out, PrintWriter err, String... args) {
    CommandLine line =
        commandLineFor(args)
            .setOut(out)
            .setErr(err)
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setUsageHelpWidth(100)
            .setUsageHelpLongOptionsMaxWidth(32)
            .setParameterExceptionHandler((e, given) -> reportUsageError(e, given.length == 0))
            .setExecutionExceptionHandler((e, command, parsed) -> reportFailure(e, command));
    line.getCommandSpec().version("sidetrack " + Version.CURRENT);
    try {
      return line.execute(args);
    } catch (OutOfMemoryError e) {
      err.println("sidetrack: Out of memory. Allow more, as with SIDETRACK_OPTS=-Xmx2g.");
      return ExitCode.ERROR;
    } finally {
      out.flush();
      err.flush();
    }
  }

  /**
   * Picocli inspects every subcommand that it is given, which is a large part of a short command's
   * time. So if the first argument names a subcommand, the others are left out.
   */
  private static CommandLine commandLineFor(String... args) {
    for (Class<?> subcommand : Main.class.getAnnotation(Command.class).subcommands()) {
      if (args.length > 0 && subcommand.getAnnotation(Command.class).name().equals(args[0])) {
        return new CommandLine(new RootCommand()).addSubcommand(subcommand);
      }
    }
    return new CommandLine(new Main());
  }

  private static int reportUsageError(ParameterException e, boolean noArguments) {
    CommandLine command = e.getCommandLine();
    if (noArguments) {
      command.usage(command.getErr());
      return ExitCode.BAD_INPUT;
    }
    List<String> suggestions =
        e instanceof UnmatchedArgumentException unknown ? unknown.getSuggestions() : List.of();
    String help =
        suggestions.isEmpty()
            ? "See '" + command.getCommandSpec().qualifiedName() + " --help'."
            : "Did you mean " + String.join(" or ", suggestions) + "?";
    printError(command, String.valueOf(e.getMessage()).replaceFirst("\\.?$", ". ") + help);
    return ExitCode.BAD_INPUT;
  }

  private static int reportFailure(Exception e, CommandLine command) {
    RootCommand root = command.getCommandSpec().root().commandLine().getCommand();
    command.getOut().flush();
    if (root.isVerbose()) {
      command.getErr().println(TerminalEscaper.escapeBlock(Throwables.getStackTraceAsString(e)));
    }
    if (e instanceof BadInputException
        || e instanceof ExpressionException
        || e instanceof ConfigException) {
      printError(command, String.valueOf(e.getMessage()));
      return ExitCode.BAD_INPUT;
    }
    if (e instanceof ClusterException clusterError) {
      printError(command, clusterError.getMessage() + " " + clusterError.advice());
      return ExitCode.ERROR;
    }
    boolean expected = e instanceof KafkaException || e instanceof UncheckedIOException;
    printError(
        command, expected ? String.valueOf(e.getMessage()) : e + ". Run with --verbose for more.");
    return ExitCode.ERROR;
  }

  private static void printError(CommandLine command, String message) {
    command.getErr().println("sidetrack: " + TerminalEscaper.escapeLine(message));
  }
}
