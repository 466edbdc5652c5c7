package io.sidetrack.connect.cli;

/** The exit codes, which scripts rely on. */
final class ExitCode {
  static final int OK = 0;

  /**
   * The command ran, and found a fault: a check failed, or a record failed again or was refused.
   */
  static final int ATTENTION = 1;

  /** An option, an expression or a file is wrong. Nothing was changed. */
  static final int BAD_INPUT = 2;

  /** The command could not run: the cluster is out of reach, say, or has no such connector. */
  static final int ERROR = 3;

  /** The requests are safely in Kafka, and some have no outcome yet. */
  static final int PENDING = 4;

  private ExitCode() {}
}
