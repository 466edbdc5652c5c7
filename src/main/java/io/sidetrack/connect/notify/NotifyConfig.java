package io.sidetrack.connect.notify;

import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.PASSWORD;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.sidetrack.connect.config.Durations;
import io.sidetrack.connect.text.CommaLists;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.types.Password;

/**
 * The notify connector's settings. Each route adds the keys of {@link Route#CONFIG_DEF} under its
 * own prefix.
 */
public final class NotifyConfig {
  static final String ROUTES = "routes";
  static final String DIGEST_WINDOW = "digest.window";
  static final String DIGEST_INTERVAL = "digest.interval";
  static final String CLI_SERVERS = "cli.bootstrap.servers";
  static final String CLI_CONFIG = "cli.command.config";
  static final String EMAIL_FROM = "email.from";
  static final String SMTP_HOST = "smtp.host";
  static final String SMTP_PORT = "smtp.port";
  static final String SMTP_SECURITY = "smtp.security";
  static final String SMTP_USERNAME = "smtp.username";
  static final String SMTP_PASSWORD = "smtp.password";
  static final String CA_LOCATION = "ssl.ca.location";
  static final String SEND_TIMEOUT = "send.timeout";

  public static final ConfigDef CONFIG_DEF =
      new ConfigDef()
          .define(
              ROUTES,
              LIST,
              ConfigDef.NO_DEFAULT_VALUE,
              NotifyValidators.NAME,
              HIGH,
              "The routes' names. Each has its settings under `routes.<name>.`, and an event goes to every route that accepts it.")
          .define(
              DIGEST_WINDOW,
              STRING,
              "1m",
              Durations.ANY,
              MEDIUM,
              "How long a digest collects events after its first event. The start and end of a hold are sent at once.")
          .define(
              DIGEST_INTERVAL,
              STRING,
              "15m",
              Durations.ANY,
              MEDIUM,
              "The shortest time between two digests about one connector. Events in between go into the next digest.")
          .define(
              CLI_SERVERS,
              STRING,
              "HOST:PORT",
              new ConfigDef.NonEmptyString(),
              MEDIUM,
              "The `--bootstrap-server` of the commands that messages suggest.")
          .define(
              CLI_CONFIG,
              STRING,
              "",
              LOW,
              "The `--command-config` of the commands that messages suggest, if they need one.")
          .define(
              EMAIL_FROM,
              STRING,
              "",
              NotifyValidators.ADDRESS,
              MEDIUM,
              "The From address of e-mail.")
          .define(SMTP_HOST, STRING, "", MEDIUM, "The mail server's host name.")
          .define(
              SMTP_PORT,
              INT,
              587,
              ConfigDef.Range.between(1, 65_535),
              MEDIUM,
              "The mail server's port.")
          .define(
              SMTP_SECURITY,
              STRING,
              "starttls",
              ConfigDef.CaseInsensitiveValidString.in("starttls", "tls", "none"),
              MEDIUM,
              "`starttls` sends nothing to a server that doesn't offer it. `tls` is for port 465. `none` sends mail and password in the clear.")
          .define(
              SMTP_USERNAME,
              STRING,
              "",
              MEDIUM,
              "The user name, if the mail server requires a login.")
          .define(SMTP_PASSWORD, PASSWORD, null, MEDIUM, "The password for `smtp.username`.")
          .define(
              CA_LOCATION,
              STRING,
              "",
              LOW,
              "A PEM file, on every worker, of the certificate authorities to trust for webhooks and mail, in place of the JVM's.")
          .define(
              SEND_TIMEOUT,
              STRING,
              "30s",
              Durations.POSITIVE,
              LOW,
              "How long to wait for a webhook or mail server to respond. A send that times out is tried again.");

  private final Map<String, Object> values;
  private final List<Route> routes;

  /** Parses settings that have passed {@link NotifyValidation}. */
  public NotifyConfig(Map<String, String> settings) {
    values = definitionFor(settings).parse(settings);
    routes = routeNames(settings).stream().map(name -> new Route(name, values)).toList();
  }

  /**
   * Returns the definition of the connector's own keys, plus the keys of each route that the
   * settings list.
   */
  static ConfigDef definitionFor(Map<String, String> settings) {
    ConfigDef definition = new ConfigDef(CONFIG_DEF);
    for (String name : routeNames(settings)) {
      definition.embed(Route.prefix(name), "Route " + name, 0, Route.CONFIG_DEF);
    }
    return definition;
  }

  private static List<String> routeNames(Map<String, String> settings) {
    return CommaLists.split(settings.get(ROUTES)).stream().distinct().toList();
  }

  List<Route> routes() {
    return routes;
  }

  Duration digestWindow() {
    return Durations.parse(stringValue(DIGEST_WINDOW));
  }

  Duration digestInterval() {
    return Durations.parse(stringValue(DIGEST_INTERVAL));
  }

  List<NotificationChannel> createChannels(Route route) {
    NotificationFormatter formatter =
        new NotificationFormatter(
            new CommandHints(stringValue(CLI_SERVERS), stringValue(CLI_CONFIG)));
    List<NotificationChannel> receivers = new ArrayList<>();
    route
        .url()
        .ifPresent(
            url ->
                receivers.add(
                    new WebhookChannel(route, url, formatter, timeout(), createSslContext())));
    route
        .recipients()
        .forEach(to -> receivers.add(new EmailChannel(route, to, formatter, smtpServer())));
    return receivers;
  }

  SSLContext createSslContext() {
    return TlsTrust.createSslContext(CA_LOCATION, stringValue(CA_LOCATION));
  }

  String stringValue(String key) {
    return NotifyValidators.strippedText(values.get(key));
  }

  private Duration timeout() {
    return Durations.parse(stringValue(SEND_TIMEOUT));
  }

  private SmtpServer smtpServer() {
    return new SmtpServer(
        stringValue(SMTP_HOST),
        Integer.parseInt(stringValue(SMTP_PORT)),
        SmtpServer.Security.valueOf(stringValue(SMTP_SECURITY).toUpperCase(Locale.ROOT)),
        stringValue(SMTP_USERNAME).isEmpty() ? null : stringValue(SMTP_USERNAME),
        (Password) values.get(SMTP_PASSWORD),
        NotifyValidators.parseAddresses(stringValue(EMAIL_FROM)).get(0),
        timeout(),
        createSslContext());
  }
}
