package io.sidetrack.connect.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Predicate;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;

/**
 * A schema registry on loopback. It keeps its port and its schemas across a stop and a start.
 * {@code RealRegistryIT} compares its answers with a real registry's.
 */
public final class RegistryDouble implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  public record Request(String method, String path, Headers headers, String body) {}

  public record Reply(int status, String body) {}

  private final List<ObjectNode> entries = new CopyOnWriteArrayList<>();
  private final List<Request> requests = new CopyOnWriteArrayList<>();
  private final SSLContext tls;
  private volatile Function<Request, Reply> interceptor = request -> null;
  private HttpServer server;
  private int port;

  private RegistryDouble(SSLContext tls) {
    this.tls = tls;
    start();
  }

  public static RegistryDouble launch() {
    return new RegistryDouble(null);
  }

  /** Over TLS, demanding a client certificate. */
  public static RegistryDouble launch(SSLContext tls) {
    return new RegistryDouble(tls);
  }

  public String url() {
    return (tls == null ? "http" : "https") + "://127.0.0.1:" + port;
  }

  /** Registers the subject's next version, unless it has this schema already, and gives its id. */
  public int register(String subject, String schema) {
    return register(subject, JSON.createObjectNode().put("schema", schema));
  }

  private synchronized int register(String subject, ObjectNode request) {
    String schema = request.get("schema").asText();
    Predicate<ObjectNode> sameText = entry -> has(entry, "schema", schema);
    // A schema has one id under all of its subjects.
    int id = find(sameText).map(same -> same.get("id").asInt()).orElse(entries.size() + 1);
    if (find(sameText.and(entry -> has(entry, "subject", subject))).isEmpty()) {
      int version =
          (int) entries.stream().filter(entry -> has(entry, "subject", subject)).count() + 1;
      add(subject, version, id, schema).setAll(request.retain("schemaType", "references"));
    }
    return id;
  }

  /** Adds an entry as given. The caller may put references, a guid or a schemaType on it. */
  public ObjectNode add(String subject, int version, int id, String schema) {
    ObjectNode entry = JSON.createObjectNode().put("subject", subject).put("version", version);
    entries.add(entry.put("id", id).put("schema", schema));
    return entry;
  }

  /** Answers in the registry's place wherever the function gives a reply rather than null. */
  public void intercept(Function<Request, Reply> interceptor) {
    this.interceptor = interceptor;
  }

  public List<Request> requests() {
    return List.copyOf(requests);
  }

  public synchronized void start() {
    try {
      InetSocketAddress address = new InetSocketAddress(InetAddress.getByName("127.0.0.1"), port);
      server = tls == null ? HttpServer.create(address, 0) : secure(address);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    port = server.getAddress().getPort();
    server.createContext("/", this::handle);
    server.start();
  }

  private HttpServer secure(InetSocketAddress address) throws IOException {
    HttpsServer secure = HttpsServer.create(address, 0);
    secure.setHttpsConfigurator(
        new HttpsConfigurator(tls) {
          @Override
          public void configure(HttpsParameters connection) {
            SSLParameters parameters = tls.getDefaultSSLParameters();
            parameters.setNeedClientAuth(true);
            connection.setSSLParameters(parameters);
          }
        });
    return secure;
  }

  public synchronized void stop() {
    if (server != null) {
      server.stop(0);
      server = null;
    }
  }

  @Override
  public void close() {
    stop();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      String body = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
      Request request =
          new Request(
              exchange.getRequestMethod(),
              exchange.getRequestURI().getRawPath(),
              exchange.getRequestHeaders(),
              body);
      requests.add(request);
      Reply reply = interceptor.apply(request);
      reply = reply == null ? answer(request) : reply;
      byte[] bytes = reply.body.getBytes(StandardCharsets.UTF_8);
      // Without keep-alive a small reply does not wait 40 ms for a delayed ACK.
      exchange.getResponseHeaders().add("Connection", "close");
      exchange.sendResponseHeaders(reply.status, bytes.length == 0 ? -1 : bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  private Reply answer(Request request) throws IOException {
    String[] path = request.path.substring(1).split("/");
    if (request.path.matches("/schemas/ids/-?\\d+")) {
      return reply(
          find(entry -> has(entry, "id", path[2])).map(entry -> entry.deepCopy().without("id")),
          40403);
    } else if (request.path.matches("/schemas/guids/[^/]+")) {
      return reply(
          find(entry -> has(entry, "guid", path[2]))
              .map(entry -> entry.deepCopy().without(List.of("id", "subject", "version"))),
          40403);
    } else if (request.path.matches("/schemas/guids/[^/]+/ids")) {
      return reply(find(entry -> has(entry, "guid", path[2])).map(RegistryDouble::placesOf), 40403);
    } else if (!request.path.matches("/subjects/[^/]+(/versions(/[^/]+)?)?")) {
      return new Reply(404, "{\"error_code\":404,\"message\":\"HTTP 404 Not Found\"}");
    }
    String subject = URLDecoder.decode(path[1], StandardCharsets.UTF_8);
    Predicate<ObjectNode> inSubject = entry -> has(entry, "subject", subject);
    if (path.length == 4) {
      return reply(
          find(inSubject.and(entry -> path[3].equals("latest") || has(entry, "version", path[3]))),
          find(inSubject).isPresent() ? 40402 : 40401);
    }
    ObjectNode body = (ObjectNode) JSON.readTree(request.body);
    String schema = body.path("schema").asText();
    if (path.length == 2) {
      return reply(find(inSubject.and(entry -> has(entry, "schema", schema))), 40403);
    }
    return SchemaJson.parseOrMissing(schema).isMissingNode()
        ? new Reply(422, "{\"error_code\":42201,\"message\":\"Invalid schema\"}")
        : new Reply(200, "{\"id\":" + register(subject, body) + "}");
  }

  private static JsonNode placesOf(ObjectNode entry) {
    String subject = entry.get("subject").asText();
    String context = subject.startsWith(":.") ? subject.split(":")[1] : ".";
    return JSON.createArrayNode()
        .add(JSON.createObjectNode().put("context", context).set("id", entry.get("id")));
  }

  private Optional<ObjectNode> find(Predicate<ObjectNode> wanted) {
    return entries.stream().filter(wanted).reduce((earlier, later) -> later);
  }

  private static boolean has(JsonNode entry, String field, String text) {
    return entry.path(field).asText().equals(text);
  }

  private static Reply reply(Optional<? extends JsonNode> entry, int errorCode) {
    return entry
        .map(found -> new Reply(200, found.toString()))
        .orElse(new Reply(404, "{\"error_code\":" + errorCode + ",\"message\":\"Not found\"}"));
  }
}
