package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.Terminal;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/**
 * The base class of every command. {@link #call} returns an {@link ExitCode} or throws, and {@code
 * Main} prints an exception's message. Results go to {@link #out}; progress, questions and notes go
 * to {@link #err}.
 */
@Command(sortOptions = false, abbreviateSynopsis = true)
abstract class Subcommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  private CommandSpec spec;

  /** Standard output. It is buffered, so flush it before the command blocks. */
  final PrintWriter out() {
    return spec.commandLine().getOut();
  }

  final PrintWriter err() {
    return spec.commandLine().getErr();
  }

  /** Prints one line of the result to standard output, escaped for a terminal. */
  final void printResult(String text) {
    out().println(TerminalEscaper.escapeLine(text));
  }

  /** Prints one line that is not part of the result to standard error, escaped for a terminal. */
  final void printNote(String text) {
    out().flush();
    err().println(TerminalEscaper.escapeLine(text));
  }

  /** Flushes the output, then asks a yes-or-no question with {@link Terminal#confirm}. */
  final boolean confirm(String question) {
    out().flush();
    return Terminal.confirm(question);
  }
}
