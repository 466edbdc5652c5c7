package io.sidetrack.connect.console;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the console listens, and who may do what.
 *
 * @param port 0 for any free port
 * @param hosts the host names that browsers may use, besides localhost, {@code bind} and IP
 *     addresses
 * @param proxy the authenticating proxy; null if only the token signs users in
 */
public record ConsoleConfig(
    String bind,
    int port,
    List<String> hosts,
    String token,
    boolean readOnly,
    @Nullable ProxyConfig proxy) {
  /** A console to which only the token signs users in. */
  public ConsoleConfig(String bind, int port, List<String> hosts, String token, boolean readOnly) {
    this(bind, port, hosts, token, readOnly, null);
  }

  /** Leaves out the token, so that it never appears in a message or a log. */
  @Override
  public String toString() {
    return bind + ":" + port;
  }
}
