package io.sidetrack.connect.cli.io;

/** The exit codes, which scripts rely on. */
public final class ExitCode {
  public static final int OK = 0;

  /**
   * The command ran, but something needs attention: a check failed, or a record failed again or was
   * refused.
   */
  public static final int ATTENTION = 1;

  /** An option, an expression or a file is wrong. Nothing was changed. */
  public static final int BAD_INPUT = 2;

  /**
   * The command could not run, for example because the cluster is unreachable or has no such
   * connector.
   */
  public static final int ERROR = 3;

  /** The requests are stored in Kafka, but the connector has not yet answered all of them. */
  public static final int PENDING = 4;

  private ExitCode() {}
}
