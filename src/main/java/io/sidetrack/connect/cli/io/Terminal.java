package io.sidetrack.connect.cli.io;

import static java.util.Objects.requireNonNull;

/** The person at the keyboard, if there is one. */
public final class Terminal {
  private Terminal() {}

  /** Java 22 to 24 have a console even for a pipe. A question then reads no answer, which is no. */
  @SuppressWarnings("SystemConsoleNull")
  public static boolean isPresent() {
    return System.console() != null;
  }

  /**
   * Asks a question that takes yes or no.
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
