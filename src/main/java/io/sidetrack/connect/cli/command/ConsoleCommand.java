package io.sidetrack.connect.cli.command;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.net.HostAndPort;
import com.google.common.net.UrlEscapers;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.InputFile;
import io.sidetrack.connect.cli.option.ConnectOptions;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.console.ConsoleConfig;
import io.sidetrack.connect.console.ProxyConfig;
import io.sidetrack.connect.console.WebConsole;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code sidetrack console}: starts the {@link WebConsole}, and runs until the process is stopped.
 */
@Command(
    name = "console",
    description = "Serve a web page to see, correct and replay open cases.",
    footer = {
      "",
      "The page needs a token: $"
          + ConsoleCommand.TOKEN_VARIABLE
          + ", or else a new one in the printed link.",
      "With --proxy-config, the proxy's sign-in is enough."
    })
public final class ConsoleCommand extends Subcommand {
  static final String TOKEN_VARIABLE = "SIDETRACK_CONSOLE_TOKEN";
  private static final int TOKEN_BYTES = 16;
  private static final SecureRandom RANDOM = new SecureRandom();

  @Parameters(
      arity = "0..1",
      paramLabel = "CONNECTOR",
      description = "The connector that the link opens. Default: the overview of all.")
  private @Nullable String connector;

  @Mixin private ConnectionOptions connection = new ConnectionOptions();
  @Mixin private ConnectOptions connectOptions = new ConnectOptions();

  @Option(
      names = "--bind",
      paramLabel = "ADDRESS",
      description = "Where to listen. Default: ${DEFAULT-VALUE}.")
  private String bind = "127.0.0.1";

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The port, or 0 for any free one. Default: ${DEFAULT-VALUE}.")
  private int port = 8080;

  @Option(
      names = "--allow-host",
      paramLabel = "NAME",
      split = ",",
      description =
          "A host name that browsers use to reach the console. IP addresses and localhost need none.")
  private List<String> hosts = new ArrayList<>();

  @Option(names = "--read-only", description = "Refuse to replay, discard, release or skip.")
  private boolean readOnly;

  @Option(
      names = "--proxy-config",
      paramLabel = "FILE",
      description =
          "Properties that let an authenticating proxy sign users in, as viewers or operators.")
  private @Nullable Path proxyFile;

  @Override
  public Integer call() throws InterruptedException {
    validateAddresses();
    String userToken = tokenFromEnvironment();
    ConsoleConfig consoleConfig =
        new ConsoleConfig(
            bind,
            port,
            hosts,
            userToken == null ? newToken() : userToken,
            readOnly,
            readProxyConfig());
    Map<String, String> settings = connection.clientSettings();
    String address = requireNonNull(settings.get(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG));
    try (ClusterClient cluster = connection.connect()) {
      String path = checkConnectorAndBuildStartPath(cluster);
      try (WebConsole console =
          new WebConsole(
              cluster,
              address,
              connection.registrySettings(),
              connectOptions.client(),
              consoleConfig)) {
        // A token from the environment stays valid after this run, so it is left out of the printed
        // link, which may end up in a log.
        printLink(
            console.port(),
            userToken == null ? path + "#token=" + consoleConfig.token() : path,
            userToken);
        new CountDownLatch(1).await();
      }
    }
    return ExitCode.OK;
  }

  private void validateAddresses() {
    if (port < 0 || port > 65_535) {
      throw new BadInputException("--port must be from 0 to 65535, and is " + port + ".");
    }
    if (bind.isBlank()) {
      throw new BadInputException("--bind is empty. For every interface, write 0.0.0.0.");
    }
    for (String host : hosts) {
      if (!host.matches("[\\w.-]+(:\\d+)?")) {
        throw new BadInputException(
            "--allow-host takes a name such as console.example.com, and not '" + host + "'.");
      }
    }
  }

  private @Nullable ProxyConfig readProxyConfig() {
    if (proxyFile == null) {
      return null;
    }
    Map<String, String> settings = InputFile.readProperties(proxyFile);
    try {
      return new ProxyConfig(settings);
    } catch (IllegalArgumentException e) {
      throw new BadInputException(proxyFile + ": " + e.getMessage(), e);
    }
  }

  private static @Nullable String tokenFromEnvironment() {
    String token = requireNonNullElse(System.getenv(TOKEN_VARIABLE), "").strip();
    if (!token.matches("[!-~]{0,1000}")) {
      throw new BadInputException(
          TOKEN_VARIABLE
              + " must be printable ASCII with no spaces. Make one with: openssl rand -hex 16");
    }
    return token.isEmpty() ? null : token;
  }

  private static String newToken() {
    byte[] bytes = new byte[TOKEN_BYTES];
    RANDOM.nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }

  private String checkConnectorAndBuildStartPath(ClusterClient cluster) {
    if (connector == null) {
      return "/";
    }
    WrappedConnector.find(cluster, connector);
    return "/connectors/" + UrlEscapers.urlPathSegmentEscaper().escape(connector);
  }

  private void printLink(int actualPort, String path, @Nullable String userToken) {
    String host = Set.of("0.0.0.0", "::").contains(bind) ? "localhost" : bind;
    String url = "http://" + HostAndPort.fromParts(host, actualPort) + path;
    err().println((readOnly ? "The read-only" : "The") + " console runs until Ctrl-C. Open:");
    out().println(connection.json() ? JsonOutput.toOneLineJson(Map.of("url", url)) : url);
    out().flush();
    if (proxyFile != null) {
      err().println("Your team signs in at the proxy. Whoever has the token can act as well.");
    }
    if (userToken != null) {
      err().println("Sign in with the value of " + TOKEN_VARIABLE + ".");
    }
    if (userToken != null && userToken.length() < TOKEN_BYTES) {
      err().println("That token is short enough to guess. Make one with: openssl rand -hex 16");
    }
    if (!bind.matches("localhost|::1|127(\\.\\d+){3}")) {
      err().println("The console listens on " + bind + " in plain HTTP. Put TLS in front of it.");
    }
  }
}
