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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which HTTP requests the console answers. Each check refuses a request by throwing the
 * error response.
 */
final class AccessFilter {
  private static final Logger log = LoggerFactory.getLogger(AccessFilter.class);

  private final ConsoleConfig consoleConfig;

  AccessFilter(ConsoleConfig consoleConfig) {
    this.consoleConfig = consoleConfig;
  }

  /**
   * Refuses an unknown host name. This prevents DNS rebinding, in which another site points its own
   * name at this machine. An IP address cannot be rebound, so it is always allowed. The port is not
   * checked, because tunnels and containers change it.
   */
  void checkHost(Context request) {
    String host = hostOf(header(request, Header.HOST));
    if (!InetAddresses.isInetAddress(host)
        && !host.equalsIgnoreCase("localhost")
        && !host.equalsIgnoreCase(consoleConfig.bind())
        && !isAllowedHost(host)) {
      log.debug("Refused a request because its Host header is not an allowed name");
      throw new ForbiddenResponse(
          "The console does not answer to this host name. Start it with --allow-host NAME.");
    }
  }

  /**
   * Refuses a request from another site's page. A proxy may replace the Host header, so an origin
   * that {@code --allow-host} lists is accepted too.
   */
  void checkOrigin(Context request) {
    String origin = request.header(Header.ORIGIN);
    if (origin == null) {
      return;
    }
    String authority = origin.replaceFirst("^https?://", "");
    if (!authority.equalsIgnoreCase(header(request, Header.HOST))
        && !isAllowedHost(hostOf(authority))) {
      log.debug("Refused a request because its Origin header names another site");
      throw new ForbiddenResponse(
          "The request came from another site. Behind a proxy, start the console with"
              + " --allow-host NAME.");
    }
  }

  void checkToken(Context request) {
    String given = header(request, Header.AUTHORIZATION);
    if (!MessageDigest.isEqual(
        given.getBytes(UTF_8), ("Bearer " + consoleConfig.token()).getBytes(UTF_8))) {
      log.debug("Refused a request because its token is missing or wrong");
      request.header(Header.WWW_AUTHENTICATE, "Bearer");
      throw new UnauthorizedResponse("The console needs its token.");
    }
  }

  void refuseWriteIfReadOnly(Context request) {
    boolean reads =
        request.method().equals(HandlerType.GET) || request.method().equals(HandlerType.HEAD);
    if (consoleConfig.readOnly() && !reads) {
      log.debug("Refused a {} request because the console is read-only", request.method());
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
