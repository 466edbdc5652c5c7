package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.rest.ConnectRestClient;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.TriageException;
import io.sidetrack.connect.version.Version;
import java.util.Map;
import java.util.Optional;

/**
 * A running web console: the web server, with all its routes. The caller keeps ownership of the
 * cluster connection, and closes it.
 */
public final class WebConsole implements AutoCloseable {
  private final ConnectorRegistry connectors;
  private final JobRoutes jobs;
  private final WebServer server;

  /**
   * What the page needs to know of the console and of its user.
   *
   * @param user the verified name, or else the console's login as a default for the typed name
   * @param readOnly whether this user may only read
   * @param tokenAccepted whether the request held the console's token
   */
  record Session(
      String version,
      String cluster,
      String user,
      boolean readOnly,
      boolean verified,
      boolean tokenAccepted) {
    static Session of(ConsoleUser user, String cluster, ConsoleConfig consoleConfig) {
      return new Session(
          Version.CURRENT,
          cluster,
          requireNonNullElse(user.verifiedName(), System.getProperty("user.name")),
          consoleConfig.readOnly() || user.role() != ConsoleUser.Role.OPERATOR,
          user.verifiedName() != null,
          user.hasToken());
    }
  }

  /**
   * Starts the web server.
   *
   * @param address the Kafka cluster's bootstrap address, which every page shows
   * @param registry schema registry settings, as {@code DlqAdmin.open} takes them
   * @param connect Connect's REST API, which makes the connectors' states more exact
   * @throws TriageException if the server cannot listen on the address and port in {@code
   *     consoleConfig}
   */
  public WebConsole(
      ClusterClient cluster,
      String address,
      Map<String, ?> registry,
      Optional<ConnectRestClient> connect,
      ConsoleConfig consoleConfig) {
    connectors = new ConnectorRegistry(cluster, registry, connect);
    jobs = new JobRoutes(connectors);
    server =
        new WebServer(
            consoleConfig,
            routes -> {
              routes.get(
                  "/api/session",
                  request ->
                      request.json(Session.of(ConsoleUser.of(request), address, consoleConfig)));
              new ConnectorRoutes(connectors).addTo(routes);
              new CaseRoutes(connectors).addTo(routes);
              new RecordRoutes(connectors).addTo(routes);
              new EditRoutes(connectors).addTo(routes);
              jobs.addTo(routes);
            });
  }

  public int port() {
    return server.port();
  }

  @Override
  public void close() {
    server.close();
    jobs.close();
    connectors.close();
  }
}
