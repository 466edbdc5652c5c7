package io.sidetrack.connect.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.eclipse.jetty.util.InetAddressSet;

/**
 * How to recognise the authenticating proxy in front of the console, where it puts the user's name
 * and groups, and which groups may do what.
 *
 * <p>The proxy is recognised by both its address and a shared secret. The address alone would admit
 * every process on the proxy's host, and the secret alone would work from anywhere once it leaked.
 */
public final class ProxyConfig {
  static final String SECRET_HEADER = "X-Sidetrack-Proxy-Secret";

  private static final String ADDRESSES = "proxy.addresses";
  private static final String SECRET = "proxy.secret";
  private static final String USER_HEADER = "user.header";
  private static final String GROUPS_HEADER = "groups.header";
  private static final String GROUPS_SEPARATOR = "groups.separator";
  private static final String VIEWERS = "viewer.groups";
  private static final String OPERATORS = "operator.groups";
  private static final List<String> KEYS =
      List.of(ADDRESSES, SECRET, USER_HEADER, GROUPS_HEADER, GROUPS_SEPARATOR, VIEWERS, OPERATORS);

  private final InetAddressSet addresses = new InetAddressSet();
  private final byte[] secret;
  private final String userHeader;
  private final String groupsHeader;
  private final Splitter groupSplitter;
  private final Set<String> viewers;
  private final Set<String> operators;

  /**
   * Reads the settings of a {@code --proxy-config} file.
   *
   * @throws IllegalArgumentException if a setting is wrong. The message never holds the secret.
   */
  public ProxyConfig(Map<String, String> file) {
    Map<String, String> settings = withKnownKeys(file);
    splitter(",").split(settings.getOrDefault(ADDRESSES, "")).forEach(this::addAddress);
    require(
        !addresses.isEmpty(), ADDRESSES + " must list the addresses that the proxy calls from.");
    String secretText = settings.getOrDefault(SECRET, "");
    require(
        secretText.matches("[!-~]{16,1000}"),
        SECRET
            + " must be 16 to 1,000 printable ASCII characters, with no spaces. Make one with:"
            + " openssl rand -hex 16");
    secret = secretText.getBytes(UTF_8);
    userHeader = headerName(settings, USER_HEADER);
    groupsHeader = headerName(settings, GROUPS_HEADER);
    String separator = settings.getOrDefault(GROUPS_SEPARATOR, ",");
    require(separator.length() == 1, GROUPS_SEPARATOR + " must be one character, such as |.");
    groupSplitter = splitter(separator);
    viewers = splitGroups(settings.getOrDefault(VIEWERS, ""));
    operators = splitGroups(settings.getOrDefault(OPERATORS, ""));
    require(
        !viewers.isEmpty() || !operators.isEmpty(),
        "Name a group in " + VIEWERS + " or " + OPERATORS + ", or every user would be refused.");
  }

  private static Map<String, String> withKnownKeys(Map<String, String> file) {
    Map<String, String> settings = new HashMap<>();
    file.forEach(
        (written, value) -> {
          String key = written.toLowerCase(Locale.ROOT);
          // A secret that was pasted on a line of its own is read as a key with no value, or
          // with the rest of its base64 padding as the value.
          String shown = value.matches("=*") ? "A line with no value" : "'" + written + "'";
          require(
              KEYS.contains(key),
              shown + " is not a setting. The settings are " + String.join(", ", KEYS) + ".");
          require(!value.matches("([\"']).*\\1"), key + " is in quotes. Remove them.");
          require(settings.put(key, value) == null, key + " is set twice. Remove one.");
        });
    return settings;
  }

  /** Host names are refused, so that the trust does not depend on DNS. */
  private void addAddress(String text) {
    String problem =
        "%s takes IP addresses and ranges such as 10.0.8.0/24, and not '%s'."
            .formatted(ADDRESSES, text);
    require(InetAddresses.isInetAddress(text.replaceFirst("/\\d{1,3}$", "")), problem);
    try {
      addresses.add(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(problem, e);
    }
  }

  private static String headerName(Map<String, String> settings, String key) {
    String name = settings.getOrDefault(key, "");
    require(name.matches("[\\w-]+"), key + " must be the name of a header that the proxy sets.");
    return name;
  }

  private static Splitter splitter(String separator) {
    return Splitter.on(separator).trimResults().omitEmptyStrings();
  }

  private Set<String> splitGroups(String text) {
    return Set.copyOf(groupSplitter.splitToList(text));
  }

  private static void require(boolean condition, String problem) {
    if (!condition) {
      throw new IllegalArgumentException(problem);
    }
  }

  boolean isProxyAddress(InetAddress peer) {
    return addresses.test(peer);
  }

  boolean isSecret(String given) {
    return MessageDigest.isEqual(given.getBytes(UTF_8), secret);
  }

  String userHeader() {
    return userHeader;
  }

  String groupsHeader() {
    return groupsHeader;
  }

  /** The role of a user whose groups header has this value. */
  ConsoleUser.Role roleOf(String groups) {
    Set<String> memberOf = splitGroups(groups);
    if (memberOf.stream().anyMatch(operators::contains)) {
      return ConsoleUser.Role.OPERATOR;
    }
    return memberOf.stream().anyMatch(viewers::contains)
        ? ConsoleUser.Role.VIEWER
        : ConsoleUser.Role.NONE;
  }
}
