package io.sidetrack.connect.format;

import java.io.IOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** The headers that identify us to the registry. */
final class Credentials {
  private static final String BECAUSE_OAUTH = RegistrySettings.BEARER_SOURCE + " is OAUTHBEARER";
  private static final String HEADER_TEXT = "[\\x20-\\x7E]+";

  private final FormatSettings settings;
  private final Http http;
  private final boolean oauth;
  private @Nullable String token;
  private long renewAt;

  Credentials(FormatSettings settings, Http http) {
    this.settings = settings;
    this.http = http;
    this.oauth = settings.is(RegistrySettings.BEARER_SOURCE, "OAUTHBEARER");
    if (oauth) {
      Http.address(
          RegistrySettings.ISSUER, settings.required(RegistrySettings.ISSUER, BECAUSE_OAUTH));
      clientCredentials();
    } else {
      token = settings.text(RegistrySettings.TOKEN);
    }
    // The JDK would put an illegal header's value into its exception.
    if (token != null && !token.matches(HEADER_TEXT)) {
      throw new ConfigException(RegistrySettings.TOKEN + " must be one line of ASCII");
    }
    if (settings.is(RegistrySettings.BASIC_SOURCE, "USER_INFO")) {
      settings.required(
          RegistrySettings.USER_INFO, RegistrySettings.BASIC_SOURCE + " is USER_INFO");
    }
  }

  /** The headers for a URL that has, still percent-encoded, the given {@code user:password}. */
  synchronized Map<String, String> headers(@Nullable String urlUserInfo) throws IOException {
    if (oauth && (token == null || System.nanoTime() - renewAt > 0)) {
      renew();
    }
    Map<String, String> headers = new HashMap<>();
    String userInfo = settings.text(RegistrySettings.USER_INFO);
    if (urlUserInfo != null && settings.is(RegistrySettings.BASIC_SOURCE, "URL")) {
      userInfo = URLDecoder.decode(urlUserInfo.replace("+", "%2B"), StandardCharsets.UTF_8);
    }
    if (token != null) {
      headers.put("Authorization", "Bearer " + token);
      headers.compute("target-sr-cluster", (name, none) -> settings.text(RegistrySettings.CLUSTER));
      headers.compute(
          "Confluent-Identity-Pool-Id", (name, none) -> settings.text(RegistrySettings.POOL));
    } else if (userInfo != null) {
      headers.put("Authorization", basic(userInfo));
    }
    return headers;
  }

  /** The registry refused us, so an issued token may have been revoked. */
  synchronized void refused() {
    if (oauth) {
      token = null;
    }
  }

  private void renew() throws IOException {
    String scope = settings.text(RegistrySettings.SCOPE);
    Http.Reply reply =
        http.send(
            settings.required(RegistrySettings.ISSUER, BECAUSE_OAUTH),
            Map.of(
                "Authorization",
                clientCredentials(),
                "Content-Type",
                "application/x-www-form-urlencoded",
                "Accept",
                "application/json"),
            "grant_type=client_credentials"
                + (scope == null
                    ? ""
                    : "&scope=" + URLEncoder.encode(scope, StandardCharsets.UTF_8)));
    String issued = reply.body().path("access_token").asText();
    if (reply.status() != 200 || !issued.matches(HEADER_TEXT)) {
      throw new IOException("The OAuth issuer gave no token (HTTP " + reply.status() + ")");
    }
    token = issued;
    renewAt =
        System.nanoTime()
            + TimeUnit.SECONDS.toNanos(reply.body().path("expires_in").asInt(300)) / 5 * 4;
  }

  private String clientCredentials() {
    return basic(
        settings.required(RegistrySettings.CLIENT_ID, BECAUSE_OAUTH)
            + ":"
            + settings.required(RegistrySettings.CLIENT_SECRET, BECAUSE_OAUTH));
  }

  private static String basic(String userInfo) {
    return "Basic " + Base64.getEncoder().encodeToString(userInfo.getBytes(StandardCharsets.UTF_8));
  }
}
