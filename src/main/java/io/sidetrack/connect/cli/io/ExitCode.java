package io.sidetrack.connect.cli.io;

/** The exit codes, which scripts rely on. */
public final class ExitCode {
  public static final int OK = 0;

  /**
   * The command ran, and found a fault: a check failed, or a record failed again or was refused.
   */
  public static final int ATTENTION = 1;

  /** An option, an expression or a file is wrong. Nothing was changed. */
  public static final int BAD_INPUT = 2;

  /** The command could not run: the cluster is out of reach, say, or has no such connector. */
  public static final int ERROR = 3;

  /** The requests are safely in Kafka, and some have no outcome yet. */
  public static final int PENDING = 4;

  private ExitCode() {}
}
