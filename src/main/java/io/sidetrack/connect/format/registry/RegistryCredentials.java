package io.sidetrack.connect.format.registry;

import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.config.RegistryConfigKeys;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Builds the authentication headers for the schema registry: basic credentials, a fixed bearer
 * token or an OAuth token. An OAuth token is fetched on first use, and again after four fifths of
 * its lifetime. Thread-safe.
 */
final class RegistryCredentials {
  private static final Logger LOG = LoggerFactory.getLogger(RegistryCredentials.class);
  private static final String BECAUSE_OAUTH = RegistryConfigKeys.BEARER_SOURCE + " is OAUTHBEARER";
  private static final String HEADER_TEXT = "[\\x20-\\x7E]+";

  private final FallbackConverterConfig settings;
  private final RegistryHttpClient http;
  private final boolean usesOAuth;
  private @Nullable String token;
  private long renewAtNanos;

  RegistryCredentials(FallbackConverterConfig settings, RegistryHttpClient http) {
    this.settings = settings;
    this.http = http;
    this.usesOAuth = settings.isSetTo(RegistryConfigKeys.BEARER_SOURCE, "OAUTHBEARER");
    if (usesOAuth) {
      RegistryHttpClient.parseUrlSetting(
          RegistryConfigKeys.ISSUER_URL,
          settings.requireText(RegistryConfigKeys.ISSUER_URL, BECAUSE_OAUTH));
      oauthClientAuthHeader();
    } else {
      token = settings.textOrNull(RegistryConfigKeys.TOKEN);
    }
    // Check the token here, to keep it out of error messages. The JDK would reject an illegal
    // header value with an exception that quotes the value, which includes the token.
    if (token != null && !token.matches(HEADER_TEXT)) {
      throw new ConfigException(RegistryConfigKeys.TOKEN + " must be one line of ASCII");
    }
    if (settings.isSetTo(RegistryConfigKeys.BASIC_SOURCE, "USER_INFO")) {
      settings.requireText(
          RegistryConfigKeys.USER_INFO, RegistryConfigKeys.BASIC_SOURCE + " is USER_INFO");
    }
  }

  /**
   * The authentication headers for one request.
   *
   * @param urlUserInfo the {@code user:password} part of the registry's URL, still percent-encoded
   */
  synchronized Map<String, String> authHeaders(@Nullable String urlUserInfo) throws IOException {
    if (usesOAuth && (token == null || System.nanoTime() - renewAtNanos > 0)) {
      fetchOAuthToken();
    }
    Map<String, String> headers = new HashMap<>();
    String userInfo = settings.textOrNull(RegistryConfigKeys.USER_INFO);
    if (urlUserInfo != null && settings.isSetTo(RegistryConfigKeys.BASIC_SOURCE, "URL")) {
      userInfo = URLDecoder.decode(urlUserInfo.replace("+", "%2B"), StandardCharsets.UTF_8);
    }
    if (token != null) {
      headers.put("Authorization", "Bearer " + token);
      headers.compute(
          "target-sr-cluster",
          (name, none) -> settings.textOrNull(RegistryConfigKeys.LOGICAL_CLUSTER));
      headers.compute(
          "Confluent-Identity-Pool-Id",
          (name, none) -> settings.textOrNull(RegistryConfigKeys.IDENTITY_POOL_ID));
    } else if (userInfo != null) {
      headers.put("Authorization", basicAuthHeader(userInfo));
    }
    return headers;
  }

  /**
   * Called after an HTTP 401. The token may have been revoked, so the next request fetches a new
   * token.
   */
  synchronized void discardOAuthToken() {
    if (usesOAuth) {
      LOG.debug("The registry answered HTTP 401. Discarding the OAuth token");
      token = null;
    }
  }

  private void fetchOAuthToken() throws IOException {
    RegistryHttpClient.Response response = requestOAuthToken();
    String issued = response.body().path("access_token").asText();
    if (response.status() != 200 || !issued.matches(HEADER_TEXT)) {
      throw new TokenIssuerException("HTTP " + response.status(), null);
    }
    LOG.debug("Fetched a new OAuth token for the registry");
    token = issued;
    renewAtNanos =
        System.nanoTime()
            + TimeUnit.SECONDS.toNanos(response.body().path("expires_in").asInt(300)) / 5 * 4;
  }

  private RegistryHttpClient.Response requestOAuthToken() throws TokenIssuerException {
    String scope = settings.textOrNull(RegistryConfigKeys.SCOPE);
    try {
      return http.send(
          settings.requireText(RegistryConfigKeys.ISSUER_URL, BECAUSE_OAUTH),
          Map.of(
              "Authorization",
              oauthClientAuthHeader(),
              "Content-Type",
              "application/x-www-form-urlencoded",
              "Accept",
              "application/json"),
          "grant_type=client_credentials"
              + (scope == null
                  ? ""
                  : "&scope=" + URLEncoder.encode(scope, StandardCharsets.UTF_8)));
    } catch (IOException e) {
      throw new TokenIssuerException(e.getClass().getSimpleName() + ": " + e.getMessage(), e);
    }
  }

  private String oauthClientAuthHeader() {
    return basicAuthHeader(
        settings.requireText(RegistryConfigKeys.CLIENT_ID, BECAUSE_OAUTH)
            + ":"
            + settings.requireText(RegistryConfigKeys.CLIENT_SECRET, BECAUSE_OAUTH));
  }

  private static String basicAuthHeader(String userInfo) {
    return "Basic " + Base64.getEncoder().encodeToString(userInfo.getBytes(StandardCharsets.UTF_8));
  }
}
