package io.sidetrack.connect.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HandlerType;
import io.javalin.http.Header;
import io.javalin.http.UnauthorizedResponse;
import java.security.MessageDigest;
import java.util.Objects;

/** Decides which requests are answered. Each check throws the response that refuses one. */
final class AccessFilter {
  private final ConsoleConfig consoleConfig;

  AccessFilter(ConsoleConfig consoleConfig) {
    this.consoleConfig = consoleConfig;
  }

  /**
   * Another site can point its own name at this machine, so names must be known. It cannot do that
   * with an IP address. The port is free, since tunnels and containers change it.
   */
  void checkHost(Context request) {
    String host = hostOf(header(request, Header.HOST));
    if (!InetAddresses.isInetAddress(host)
        && !host.equalsIgnoreCase("localhost")
        && !host.equalsIgnoreCase(consoleConfig.bind())
        && !isAllowedHost(host)) {
      throw new ForbiddenResponse(
          "The console does not answer to this host name. Start it with --allow-host NAME.");
    }
  }

  /** A proxy may replace the Host header, so a listed name passes as an origin too. */
  void checkOrigin(Context request) {
    String origin = request.header(Header.ORIGIN);
    if (origin == null) {
      return;
    }
    String authority = origin.replaceFirst("^https?://", "");
    if (!authority.equalsIgnoreCase(header(request, Header.HOST))
        && !isAllowedHost(hostOf(authority))) {
      throw new ForbiddenResponse(
          "The request came from another site. Behind a proxy, start the console with"
              + " --allow-host NAME.");
    }
  }

  void checkToken(Context request) {
    String given = header(request, Header.AUTHORIZATION);
    if (!MessageDigest.isEqual(
        given.getBytes(UTF_8), ("Bearer " + consoleConfig.token()).getBytes(UTF_8))) {
      request.header(Header.WWW_AUTHENTICATE, "Bearer");
      throw new UnauthorizedResponse("The console needs its token.");
    }
  }

  void checkReadOnly(Context request) {
    boolean reads =
        request.method().equals(HandlerType.GET) || request.method().equals(HandlerType.HEAD);
    if (consoleConfig.readOnly() && !reads) {
      throw new ForbiddenResponse("The console is read-only. Start it without --read-only.");
    }
  }

  private boolean isAllowedHost(String host) {
    return !host.isEmpty()
        && consoleConfig.hosts().stream()
            .map(AccessFilter::hostOf)
            .anyMatch(host::equalsIgnoreCase);
  }

  private static String header(Context request, String name) {
    return Objects.requireNonNullElse(request.header(name), "");
  }

  private static String hostOf(String authority) {
    try {
      return HostAndPort.fromString(authority).getHost();
    } catch (IllegalArgumentException malformed) {
      return "";
    }
  }
}
