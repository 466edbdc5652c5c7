package io.sidetrack.connect.console;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HandlerType;
import io.javalin.http.Header;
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
  private final Authenticator authenticator;

  AccessFilter(ConsoleConfig consoleConfig) {
    this.consoleConfig = consoleConfig;
    this.authenticator = new Authenticator(consoleConfig);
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

  /** Refuses a request unless it is from a viewer or an operator, and attaches its user to it. */
  void checkUser(Context request) {
    ConsoleUser user = authenticator.authenticate(request);
    if (!user.hasToken()) {
      checkSentByOwnPage(request);
    }
    if (user.role() == ConsoleUser.Role.NONE) {
      log.debug("Refused a request because its user is neither a viewer nor an operator");
      throw new ForbiddenResponse(
          "You are signed in as %s, who is in none of the console's viewer.groups or operator.groups."
              .formatted(user.verifiedName()));
    }
    if (user.role() == ConsoleUser.Role.VIEWER && !onlyReads(request)) {
      log.debug("Refused a {} request because its user is a viewer", request.method());
      throw new ForbiddenResponse(
          "You are signed in as %s, who may only read. To act, join one of the console's operator.groups."
              .formatted(user.verifiedName()));
    }
    user.attachTo(request);
  }

  /**
   * A browser adds the proxy's cookie or password to a request whichever page makes it, and {@link
   * #checkOrigin} admits every port of an allowed host. Browsers say which site a request is from,
   * but only over TLS or to localhost. Everywhere, they let another origin send JSON only after a
   * preflight request, which the console never grants.
   */
  private static void checkSentByOwnPage(Context request) {
    String site = request.header("Sec-Fetch-Site");
    if (site != null && !site.equals("same-origin") && !site.equals("none")) {
      log.debug("Refused a request because the browser says that another site made it");
      throw new ForbiddenResponse("The request came from another site.");
    }
    if (!onlyReads(request)
        && !header(request, Header.CONTENT_TYPE).matches("(?i)application/json\\s*(;.*)?")) {
      log.debug("Refused a {} request because a form could have sent it", request.method());
      throw new ForbiddenResponse(
          "The request may have come from another site. Send Content-Type: application/json.");
    }
  }

  void refuseWriteIfReadOnly(Context request) {
    if (consoleConfig.readOnly() && !onlyReads(request)) {
      log.debug("Refused a {} request because the console is read-only", request.method());
      throw new ForbiddenResponse("The console is read-only. Start it without --read-only.");
    }
  }

  private static boolean onlyReads(Context request) {
    return request.method().equals(HandlerType.GET) || request.method().equals(HandlerType.HEAD);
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
