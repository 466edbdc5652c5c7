package io.sidetrack.connect.format.registry;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.format.SchemaJson;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.config.RegistryConfigKeys;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SslConfigs;
import org.jspecify.annotations.Nullable;

/**
 * Sends single HTTP requests to the schema registry or its OAuth issuer, with the configured TLS,
 * proxy and timeouts. It does not retry, and starts no threads.
 */
final class RegistryHttpClient {
  private static final int MAX_REPLY_BYTES = 32 << 20;

  record Response(int status, JsonNode body) {}

  private final int connectTimeoutMs;
  private final int readTimeoutMs;
  private final @Nullable Proxy proxy;
  private final @Nullable SSLSocketFactory socketFactory;
  private final boolean checkHostName;

  RegistryHttpClient(FallbackConverterConfig settings) {
    connectTimeoutMs = settings.getInt(RegistryConfigKeys.CONNECT_TIMEOUT);
    readTimeoutMs = settings.getInt(RegistryConfigKeys.READ_TIMEOUT);
    proxy = createProxy(settings);
    socketFactory =
        settings.originalsWithPrefix(RegistryConfigKeys.PREFIX + "ssl.").isEmpty()
            ? null
            : SslStores.createContext(
                    RegistryConfigKeys.PREFIX,
                    settings.originalsWithPrefix(RegistryConfigKeys.PREFIX))
                .getSocketFactory();
    String identificationAlgorithm =
        settings.textOrNull(
            RegistryConfigKeys.PREFIX + SslConfigs.SSL_ENDPOINT_IDENTIFICATION_ALGORITHM_CONFIG);
    checkHostName =
        identificationAlgorithm != null && !identificationAlgorithm.equalsIgnoreCase("none");
  }

  /**
   * Parses and checks a URL setting. The error message leaves out the URL, which may hold a
   * password.
   */
  static URI parseUrlSetting(String key, String url) {
    String message =
        key
            + " must be like https://host:8081, with any special character in a password percent-encoded";
    try {
      URI uri = new URI(url);
      String authority = uri.getRawAuthority();
      if (authority == null
          || !String.valueOf(uri.getScheme()).matches("(?i)https?")
          || url.indexOf('@', url.indexOf("//") + 2 + authority.length()) >= 0
          || !authority
              .substring(authority.lastIndexOf('@') + 1)
              .matches("(\\[.*]|[^:]+)(:\\d{1,5})?")) {
        throw new ConfigException(message);
      }
      return uri;
    } catch (URISyntaxException e) {
      throw new ConfigException(message);
    }
  }

  /** Sends a POST of {@code body}, or a GET if {@code body} is null. */
  Response send(String url, Map<String, String> headers, @Nullable String body) throws IOException {
    URL target = URI.create(url).toURL();
    HttpURLConnection connection =
        (HttpURLConnection)
            (proxy == null ? target.openConnection() : target.openConnection(proxy));
    try {
      connection.setConnectTimeout(connectTimeoutMs);
      connection.setReadTimeout(readTimeoutMs);
      // A redirect could carry the credentials to another host.
      connection.setInstanceFollowRedirects(false);
      headers.forEach(connection::setRequestProperty);
      if (connection instanceof HttpsURLConnection secure && socketFactory != null) {
        secure.setSSLSocketFactory(socketFactory);
        secure.setHostnameVerifier((host, mismatched) -> !checkHostName);
      }
      if (body != null) {
        connection.setDoOutput(true);
        try (OutputStream out = connection.getOutputStream()) {
          out.write(body.getBytes(StandardCharsets.UTF_8));
        }
      }
      int status = connection.getResponseCode();
      try (InputStream in =
          status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
        return new Response(status, SchemaJson.parseOrMissing(in == null ? "" : readBody(in)));
      }
    } catch (IOException e) {
      connection.disconnect();
      throw e;
    }
  }

  private String readBody(InputStream in) throws IOException {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(readTimeoutMs);
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    byte[] chunk = new byte[8192];
    for (int length = in.read(chunk); length >= 0; length = in.read(chunk)) {
      body.write(chunk, 0, length);
      if (body.size() > MAX_REPLY_BYTES) {
        throw new IOException("The answer is larger than 32 MiB");
      } else if (System.nanoTime() - deadline > 0) {
        throw new SocketTimeoutException("Read timed out");
      }
    }
    return body.toString(StandardCharsets.UTF_8);
  }

  private static @Nullable Proxy createProxy(FallbackConverterConfig settings) {
    String host = settings.textOrNull(RegistryConfigKeys.PROXY_HOST);
    Integer port = settings.getInt(RegistryConfigKeys.PROXY_PORT);
    if (host == null) {
      return null;
    } else if (port == null || port < 1 || port > 65_535) {
      throw new ConfigException(
          RegistryConfigKeys.PROXY_PORT, port, "a proxy needs a port from 1 to 65535");
    }
    return new Proxy(Proxy.Type.HTTP, InetSocketAddress.createUnresolved(host, port));
  }
}
