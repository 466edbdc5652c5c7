package io.sidetrack.connect.console;

import java.util.List;

/**
 * Where the console listens, and whom it lets do what.
 *
 * @param port 0 for any free one
 * @param hosts the names that browsers may reach it by, besides localhost, {@code bind} and IP
 *     addresses
 */
public record ConsoleConfig(
    String bind, int port, List<String> hosts, String token, boolean readOnly) {
  @Override
  public String toString() {
    return bind + ":" + port;
  }
}
