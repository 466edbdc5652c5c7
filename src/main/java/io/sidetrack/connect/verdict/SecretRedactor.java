package io.sidetrack.connect.verdict;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.types.Password;

/** Takes a connector's secrets, and any password in a URL, out of text that others will read. */
public final class SecretRedactor {
  private static final Pattern SECRET_KEY =
      Pattern.compile(
          "(?i).*(password|passwd|pwd|passphrase|secret|token|credentials?|authorization"
              + "|(api|access|account|private|secret|keystore)[._-]?key|jaas\\.config|user\\.info)");

  /** In this pattern and the next two, group 1 is a password in a URL, a JAAS line or a header. */
  private static final Pattern USER_INFO = Pattern.compile("://[^\\s:/@]*:([^\\s/]+)@");

  private static final Pattern PARAMETER =
      Pattern.compile(
          "(?i)(?:password|pwd|secret|token|api_?key)=(\"[^\"]*\"|'[^']*'|\\{[^}]*}|[^\\s&;,]+)");
  private static final Pattern OTHER_FORMS =
      Pattern.compile("(?:Bearer |Basic |jdbc:oracle:\\w+:\\w+/)([^\\s,|@]+)");

  /**
   * A shorter secret also occurs inside ordinary words. Hiding it there would make the text
   * unreadable, and would let a reader work the secret out from the gaps.
   */
  private static final int MIN_SECRET_LENGTH = 3;

  private final List<String> secretsLongestFirst;

  /**
   * Finds the secrets in a config.
   *
   * @param passwordKeys keys that are secret although their names may not say so
   */
  public SecretRedactor(Map<String, String> config, Set<String> passwordKeys) {
    Set<String> found = new HashSet<>();
    config.forEach(
        (key, value) -> {
          if (value != null) {
            collectSecrets(key, value.strip(), passwordKeys.contains(key), found);
          }
        });
    secretsLongestFirst =
        found.stream()
            .filter(
                value -> value.length() >= MIN_SECRET_LENGTH && !value.matches("(?i)true|false"))
            .sorted(Comparator.comparing(String::length).reversed())
            .toList();
  }

  /** Whether a setting is a secret, or contains one as a URL may. */
  public static boolean containsSecret(String key, String value) {
    Set<String> found = new HashSet<>();
    collectSecrets(key, value, false, found);
    return !found.isEmpty();
  }

  private static void collectSecrets(
      String key, String value, boolean declared, Set<String> found) {
    if (declared || SECRET_KEY.matcher(key).matches()) {
      found.add(value);
    }
    if (key.endsWith("user.info")) {
      found.add(value.substring(value.indexOf(':') + 1));
    }
    for (Pattern embedded : List.of(USER_INFO, PARAMETER, OTHER_FORMS)) {
      for (Matcher matcher = embedded.matcher(value); matcher.find(); ) {
        String password = matcher.group(1).replaceAll("^[\"'{]|[\"'}]$", "");
        found.add(password);
        found.add(URLDecoder.decode(password.replaceAll("%(?!\\p{XDigit}{2})", "%25"), UTF_8));
      }
    }
  }

  /** Replaces each secret in the text with {@code [hidden]}. */
  public String redact(String text) {
    String clean = text;
    for (String value : secretsLongestFirst) {
      clean = clean.replace(value, Password.HIDDEN);
    }
    return clean.contains("://")
        ? redactMatches(PARAMETER, redactMatches(USER_INFO, clean))
        : clean;
  }

  private static String redactMatches(Pattern pattern, String text) {
    StringBuilder clean = new StringBuilder();
    int copied = 0;
    for (Matcher matcher = pattern.matcher(text); matcher.find(); copied = matcher.end(1)) {
      clean.append(text, copied, matcher.start(1)).append(Password.HIDDEN);
    }
    return clean.append(text, copied, text.length()).toString();
  }
}
