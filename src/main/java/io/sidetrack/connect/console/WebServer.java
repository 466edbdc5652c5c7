package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Throwables;
import io.javalin.Javalin;
import io.javalin.config.JavalinConfig;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import io.javalin.json.JavalinJackson;
import io.javalin.security.RouteRole;
import io.javalin.util.JavalinException;
import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.triage.TriageException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.connect.errors.DataException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The HTTP server. It serves the static files, runs the {@link AccessFilter} before every route,
 * and turns exceptions into JSON error responses.
 */
final class WebServer implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(WebServer.class);
  private static final String STATIC_FILES = "io/sidetrack/connect/console/web";
  private static final int MAX_REQUEST_MIB = 8;

  private static final Map<String, String> SECURITY_HEADERS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
              + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
              + " require-trusted-types-for 'script'",
          "Cache-Control",
          "no-store",
          "Cross-Origin-Opener-Policy",
          "same-origin",
          "Cross-Origin-Resource-Policy",
          "same-origin",
          "Referrer-Policy",
          "same-origin",
          "X-Content-Type-Options",
          "nosniff");

  /**
   * Marks the static files, which hold no data and so need no sign-in. Every other route needs a
   * viewer or an operator.
   */
  private enum Role implements RouteRole {
    PUBLIC
  }

  private final Javalin server;

  WebServer(ConsoleConfig consoleConfig, Consumer<RoutesConfig> api) {
    server =
        Javalin.create(
            config -> {
              config.startup.showJavalinBanner = false;
              config.startup.showOldJavalinVersionWarning = false;
              config.startup.startupWatcherEnabled = false;
              config.http.maxRequestSize = MAX_REQUEST_MIB << 20;
              config.jsonMapper(
                  new JavalinJackson(
                      new ObjectMapper().setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL),
                      false));
              addAccessChecks(config.routes, new AccessFilter(consoleConfig));
              addPageRoutes(config);
              addExceptionHandlers(config.routes);
              api.accept(config.routes);
            });
    try {
      server.start(consoleConfig.bind(), consoleConfig.port());
    } catch (JavalinException e) {
      Throwable why = Throwables.getRootCause(e);
      throw new TriageException(
          "The console cannot listen on %s: %s. Choose another --port or --bind."
              .formatted(consoleConfig, requireNonNullElse(why.getMessage(), "no such address")),
          e);
    }
  }

  int port() {
    return server.port();
  }

  private static void addAccessChecks(RoutesConfig routes, AccessFilter filter) {
    routes.before(
        request -> {
          SECURITY_HEADERS.forEach(request::header);
          filter.checkHost(request);
          filter.checkOrigin(request);
        });
    routes.beforeMatched(
        request -> {
          if (!request.routeRoles().contains(Role.PUBLIC)) {
            filter.checkUser(request);
          }
          filter.refuseWriteIfReadOnly(request);
        });
  }

  private static void addPageRoutes(JavalinConfig config) {
    config.staticFiles.add(
        files -> {
          files.hostedPath = "/assets";
          files.directory = "/" + STATIC_FILES;
          files.headers = Map.of();
          files.roles = Set.of(Role.PUBLIC);
        });
    for (String view : List.of("/", "/connectors/*", "/jobs/*")) {
      config.routes.get(view, WebServer::sendPage, Role.PUBLIC);
    }
  }

  private static void sendPage(Context request) {
    request
        .contentType("text/html; charset=utf-8")
        .result(requireNonNull(WebServer.class.getResourceAsStream("web/index.html")));
  }

  private static void addExceptionHandlers(RoutesConfig routes) {
    routes.exception(HttpResponseException.class, WebServer::sendRefusal);
    routes.exception(
        Exception.class,
        (e, request) -> {
          if (e instanceof JsonProcessingException) {
            sendError(
                request, HttpStatus.BAD_REQUEST, "The body is not the JSON that this route takes.");
          } else if (e instanceof ExpressionException || e instanceof DataException) {
            sendError(request, HttpStatus.BAD_REQUEST, String.valueOf(e.getMessage()));
          } else if (e instanceof KafkaException) {
            sendError(request, HttpStatus.BAD_GATEWAY, String.valueOf(e.getMessage()));
          } else {
            log.error("Cannot answer {} {}", request.method(), request.path(), e);
            sendError(
                request, HttpStatus.INTERNAL_SERVER_ERROR, e + ". Run with --verbose for more.");
          }
        });
  }

  private static void sendRefusal(HttpResponseException e, Context request) {
    HttpStatus status = HttpStatus.forStatus(e.getStatus());
    if (status == HttpStatus.NOT_FOUND && !request.path().matches("/(api|assets)(/.*)?")) {
      // The page shows its own view for an address that it does not know.
      sendPage(request.status(status));
      return;
    }
    sendError(
        request,
        status,
        status == HttpStatus.CONTENT_TOO_LARGE
            ? "The request is over the limit of " + MAX_REQUEST_MIB + " MiB."
            : String.valueOf(e.getMessage()));
  }

  private static void sendError(Context request, HttpStatus status, String message) {
    request.status(status).json(Map.of("error", message));
  }

  @Override
  public void close() {
    server.stop();
  }
}
