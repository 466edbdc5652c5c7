package io.sidetrack.connect.cli.io;

import static java.util.Objects.requireNonNull;

/** Detects an interactive terminal, and asks the user for confirmation on it. */
public final class Terminal {
  private Terminal() {}

  /**
   * Whether the command runs in an interactive terminal. On Java 22 to 24 this is true even for a
   * pipe, because those versions always report a console. {@link #confirm} then reads no answer,
   * and treats that as "no".
   */
  @SuppressWarnings("SystemConsoleNull")
  public static boolean isPresent() {
    return System.console() != null;
  }

  /**
   * Asks a yes-or-no question, and returns whether the user said yes.
   *
   * @throws BadInputException if there is no terminal to ask on
   */
  public static boolean confirm(String question) {
    if (!isPresent()) {
      throw new BadInputException(
          "There is no terminal on which to ask \"" + question + "\" Add --yes to go ahead.");
    }
    String answer =
        requireNonNull(System.console())
            .readLine("%s [y/N] ", TerminalEscaper.escapeLine(question));
    return answer != null && answer.strip().matches("(?i)y|yes");
  }
}
