package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.Main;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.Terminal;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/**
 * What every command shares. It returns an {@link ExitCode} code, or throws: {@link Main} prints
 * the message. Results go to {@link #out}; progress, questions and remarks go to {@link #err}.
 */
@Command(sortOptions = false, abbreviateSynopsis = true)
abstract class Subcommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  private CommandSpec spec;

  /** Buffered: flush it before a wait. */
  final PrintWriter out() {
    return spec.commandLine().getOut();
  }

  final PrintWriter err() {
    return spec.commandLine().getErr();
  }

  /** Prints one line of the result, safe for a terminal whatever it quotes. */
  final void printResult(String text) {
    out().println(TerminalEscaper.escapeLine(text));
  }

  /** The same for what is no part of the result. */
  final void printNote(String text) {
    out().flush();
    err().println(TerminalEscaper.escapeLine(text));
  }

  /** See {@link Terminal#confirm}. */
  final boolean confirm(String question) {
    out().flush();
    return Terminal.confirm(question);
  }
}
