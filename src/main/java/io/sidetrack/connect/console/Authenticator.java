package io.sidetrack.connect.console;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Utf8;
import com.google.common.net.InetAddresses;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.Header;
import io.javalin.http.UnauthorizedResponse;
import java.net.InetAddress;
import java.security.MessageDigest;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out who sent an HTTP request, from the console's token and from the headers of the trusted
 * proxy. The token makes its holder an operator, and never hides a name that the proxy gave.
 */
final class Authenticator {
  /** The page sends the token here, because a proxy's sign-in may need {@code Authorization}. */
  private static final String TOKEN_HEADER = "X-Sidetrack-Token";

  private static final Logger log = LoggerFactory.getLogger(Authenticator.class);

  private final String token;
  private final @Nullable ProxyConfig proxy;

  Authenticator(ConsoleConfig consoleConfig) {
    this.token = consoleConfig.token();
    this.proxy = consoleConfig.proxy();
  }

  /** Returns the request's user, or throws the error response if nothing identifies one. */
  ConsoleUser authenticate(Context request) {
    boolean hasToken =
        hasHeader(request, TOKEN_HEADER, token)
            || hasHeader(request, Header.AUTHORIZATION, "Bearer " + token);
    boolean namesUser = proxy != null && request.header(proxy.userHeader()) != null;
    if (proxy != null && namesUser && isFromProxy(request, proxy)) {
      String name = singleHeader(request, proxy.userHeader());
      if (!name.isEmpty()) {
        ConsoleUser.Role role = proxy.roleOf(singleHeader(request, proxy.groupsHeader()));
        return new ConsoleUser(name, hasToken ? ConsoleUser.Role.OPERATOR : role, hasToken);
      }
    } else if (namesUser && !hasToken) {
      throw new ForbiddenResponse(
          "The request names a user, but did not come from the trusted proxy. Check"
              + " proxy.addresses and proxy.secret in the console's --proxy-config.");
    }
    if (!hasToken) {
      log.debug("Refused a request because it has neither the token nor a user");
      request.header(Header.WWW_AUTHENTICATE, "Bearer");
      throw new UnauthorizedResponse("The console needs its token.");
    }
    return new ConsoleUser(null, ConsoleUser.Role.OPERATOR, true);
  }

  private static boolean hasHeader(Context request, String name, String expected) {
    String given = requireNonNullElse(request.header(name), "");
    return MessageDigest.isEqual(given.getBytes(UTF_8), expected.getBytes(UTF_8));
  }

  private static boolean isFromProxy(Context request, ProxyConfig proxy) {
    // This is the other end of the connection, which no header can change. Jetty puts an IPv6
    // address in brackets.
    InetAddress peer =
        InetAddresses.forString(request.req().getRemoteAddr().replaceAll("^\\[|(%.*)?]$", ""));
    if (!proxy.isProxyAddress(peer)) {
      log.debug("Ignoring a user's name because {} is not the proxy", peer.getHostAddress());
      return false;
    }
    if (!proxy.isSecret(requireNonNullElse(request.header(ProxyConfig.SECRET_HEADER), ""))) {
      log.debug("Ignoring a user's name because the proxy's secret is missing or wrong");
      return false;
    }
    return true;
  }

  /**
   * The text of a header, or empty if it is missing. A repeated header is refused, because a proxy
   * that adds its header to the client's own would let the client choose a name or a group.
   */
  private static String singleHeader(Context request, String name) {
    List<String> values = Collections.list(request.req().getHeaders(name));
    if (values.size() > 1) {
      log.debug("Refused a request because it repeats the header {}", name);
      throw new ForbiddenResponse(
          "The header " + name + " came more than once. Make the proxy replace it, not add to it.");
    }
    String latin1 = values.isEmpty() ? "" : values.get(0);
    // Jetty reads a header as Latin-1, but most proxies write UTF-8.
    byte[] bytes = latin1.getBytes(ISO_8859_1);
    return (Utf8.isWellFormed(bytes) ? new String(bytes, UTF_8) : latin1).strip();
  }
}
