package io.sidetrack.connect.console;

import java.util.List;

/**
 * Where the console listens, and who may do what.
 *
 * @param port 0 for any free port
 * @param hosts the host names that browsers may use, besides localhost, {@code bind} and IP
 *     addresses
 */
public record ConsoleConfig(
    String bind, int port, List<String> hosts, String token, boolean readOnly) {
  /** Leaves out the token, so that it never appears in a message or a log. */
  @Override
  public String toString() {
    return bind + ":" + port;
  }
}
