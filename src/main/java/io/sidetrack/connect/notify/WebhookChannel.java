package io.sidetrack.connect.notify;

import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;

/**
 * Posts notifications to a URL. For most webhooks the URL is also the password, so an error message
 * never includes the URL's path, nor a response body, which may quote the path. Redirects are not
 * followed, for the same reason.
 */
final class WebhookChannel implements NotificationChannel {
  private static final Duration MAX_RETRY_AFTER = Duration.ofDays(1);

  private final Route route;
  private final URI url;
  private final NotificationFormatter formatter;
  private final Duration timeout;
  private final HttpClient client;

  WebhookChannel(
      Route route,
      URI url,
      NotificationFormatter formatter,
      Duration timeout,
      SSLContext sslContext) {
    this.route = route;
    this.url = url;
    this.formatter = formatter;
    this.timeout = timeout;
    client =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(timeout)
            .sslContext(sslContext)
            .build();
  }

  @Override
  public void send(Notification notification) throws NotSentException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(url)
            .timeout(timeout)
            .header("Content-Type", "application/json; charset=utf-8")
            .POST(
                HttpRequest.BodyPublishers.ofString(
                    route.format().requestBody(notification, formatter)));
    route.authorization().ifPresent(value -> request.header("Authorization", value));
    HttpResponse<InputStream> response;
    try {
      // The body is closed unread, because the request's timeout does not cover a response body
      // that never ends.
      response = client.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
      response.body().close();
    } catch (IOException e) {
      throw new NotSentException(describeFailure(e), Duration.ZERO);
    }
    if (response.statusCode() / 100 != 2) {
      throw new NotSentException(
          "it answered HTTP " + response.statusCode() + adviceForStatus(response.statusCode()),
          parseRetryAfter(response.headers().firstValue("Retry-After").orElse("0"), Instant.now()));
    }
  }

  private String describeFailure(IOException e) {
    String check = ". Check " + Route.prefix(route.name()) + Route.URL;
    if (e instanceof ConnectException) {
      // HttpClient gives no message for an unknown host or for a refused connection.
      boolean unknownHost = Throwables.getRootCause(e) instanceof UnresolvedAddressException;
      return (unknownHost ? "unknown host " : "no connection to ") + url.getAuthority() + check;
    }
    return e + (e instanceof SSLException ? check + " and " + NotifyConfig.CA_LOCATION : "");
  }

  private String adviceForStatus(int status) {
    String check = ". Check " + Route.prefix(route.name());
    return switch (status) {
      case 301, 302, 303, 307, 308 -> ", and redirects are not followed" + check + Route.URL;
      case 404, 405, 410 -> check + Route.URL;
      case 401, 403 -> check + Route.AUTHORIZATION + " and the URL";
      case 400, 415, 422 -> check + Route.FORMAT;
      default -> "";
    };
  }

  /** Parses a Retry-After header, which holds seconds or a date. Any other text means no wait. */
  static Duration parseRetryAfter(String header, Instant now) {
    BigInteger seconds;
    try {
      seconds =
          header.matches("\\d+")
              ? new BigInteger(header)
              : BigInteger.valueOf(
                  RFC_1123_DATE_TIME.parse(header, Instant::from).getEpochSecond()
                      - now.getEpochSecond());
    } catch (DateTimeParseException e) {
      return Duration.ZERO;
    }
    return Duration.ofSeconds(
        seconds
            .max(BigInteger.ZERO)
            .min(BigInteger.valueOf(MAX_RETRY_AFTER.toSeconds()))
            .longValue());
  }

  @Override
  public String toString() {
    return "the webhook of route " + route.name();
  }
}
