package io.sidetrack.connect.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.triage.TriageException;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Writes requests by hand, because HTTP clients will not send a Host header of our choosing. */
class WebServerTest {
  private static final String TOKEN = "0123456789abcdef";
  private static final String AUTHORIZED = "Authorization: Bearer " + TOKEN;
  private static final String HOST = "Host: localhost:8080";
  private static final AtomicInteger changes = new AtomicInteger();

  private static WebServer server;

  private record Response(int status, String head, String body) {}

  record Note(String text) {}

  @BeforeAll
  static void start() {
    server = start(false);
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Accept: */*",
        "Authorization: Bearer",
        "Authorization: Bearer 0123456789abcde",
        AUTHORIZED + "0",
        "Cookie: token=" + TOKEN
      })
  void dataNeedsTheToken(String header) throws IOException {
    Response response = send(server, "GET /api/data/x?token=" + TOKEN, "", HOST, header);

    assertThat(response.status()).isEqualTo(401);
    assertThat(response.body()).isEqualTo("{\"error\":\"The console needs its token.\"}");
    assertThat(send(server, "POST /api/change", "{}", HOST, header).status()).isEqualTo(401);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/assets/../api/data/secret",
        "/connectors/../api/data/secret",
        "//api/data/secret",
        "/API/data/secret",
        "/assets/../WebServer.class",
        "/assets/%2e%2e/WebServer.class"
      })
  void noOtherSpellingOfAPathGivesData(String path) throws IOException {
    Response response = send(server, "GET " + path, "", HOST);

    assertThat(response.body()).doesNotContain("\"data\"", "java/lang/Object");
  }

  @ParameterizedTest
  @CsvSource({
    "localhost:8080, 200",
    "LOCALHOST, 200",
    "127.0.0.1:9999, 200",
    "[::1]:8080, 200",
    "Console.Example:443, 200",
    "other.example:8080, 403",
    "localhost.other.example, 403",
    "127.0.0.1.other.example, 403"
  })
  void answersOnlyToKnownHostNames(String host, int status) throws IOException {
    for (String path : List.of("/", "/assets/js/main.js", "/api/data/x")) {
      assertThat(send(server, "GET " + path, "", "Host: " + host, AUTHORIZED).status())
          .as(path)
          .isEqualTo(status);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "http://localhost:8080, 200",
    "https://console.example, 200",
    "http://localhost:3000, 403",
    "http://127.0.0.1:8080, 403",
    "https://console.example.other.example, 403",
    "null, 403"
  })
  void refusesOtherOriginsEvenWithTheToken(String origin, int status) throws IOException {
    int before = changes.get();

    Response response =
        send(server, "POST /api/change", "{}", HOST, AUTHORIZED, "Origin: " + origin);

    assertThat(response.status()).isEqualTo(status);
    assertThat(response.head()).doesNotContainIgnoringCase("Access-Control-Allow");
    assertThat(changes.get() - before).isEqualTo(status == 200 ? 1 : 0);
  }

  @Test
  void aReadOnlySiteChangesNothing() throws IOException {
    int before = changes.get();
    try (WebServer readOnly = start(true)) {
      Response refused = send(readOnly, "POST /api/change", "{}", HOST, AUTHORIZED);

      assertThat(refused.status()).isEqualTo(403);
      assertThat(refused.body()).contains("--read-only");
      assertThat(send(readOnly, "GET /api/data/x", "", HOST, AUTHORIZED).status()).isEqualTo(200);
    }
    assertThat(changes.get()).isEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource({
    "/, text/html",
    "/connectors/a%2Fb/cases/orders-0@4/edit, text/html",
    "/jobs/1, text/html",
    "/assets/js/views/job.js, text/javascript",
    "/assets/css/base.css, text/css"
  })
  void servesThePageUnderAStrictPolicy(String path, String type) throws IOException {
    Response response = send(server, "GET " + path, "", HOST);

    assertThat(response.status()).isEqualTo(200);
    assertThat(response.head())
        .contains("Content-Type: " + type, "default-src 'none'", "no-store", "nosniff")
        .doesNotContain("unsafe-");
  }

  @ParameterizedTest
  @CsvSource({
    "/foo, text/html",
    "/apiary/a/b, text/html",
    "/api, application/json",
    "/api/foo, application/json",
    "/assets/foo.js, application/json"
  })
  void anUnknownAddressGetsThePageUnlessAProgramAsks(String path, String type) throws IOException {
    Response response = send(server, "GET " + path, "", HOST, AUTHORIZED);

    assertThat(response.status()).isEqualTo(404);
    assertThat(response.head()).contains("Content-Type: " + type, "default-src 'none'");
  }

  @Test
  void aNameInAPathMayHoldAnyCharacter() throws IOException {
    Response response =
        send(server, "GET /api/data/a%2Fb%20%25%2B%3B%5C%C3%A9", "", HOST, AUTHORIZED);

    assertThat(response.body()).isEqualTo("{\"data\":\"a/b %+;\\\\é\"}");
  }

  @Test
  void aFailureGetsOneLine() throws IOException {
    assertThat(send(server, "POST /api/change", "{", HOST, AUTHORIZED))
        .extracting(Response::status, Response::body)
        .containsExactly(400, "{\"error\":\"The body is not the JSON that this route takes.\"}");
    assertThat(send(server, "GET /api/trouble", "", HOST, AUTHORIZED))
        .extracting(Response::status, Response::body)
        .containsExactly(502, "{\"error\":\"The journal was deleted.\"}");
  }

  @Test
  void namesAPortThatIsTaken() {
    ConsoleConfig taken = new ConsoleConfig("127.0.0.1", server.port(), List.of(), TOKEN, false);

    assertThatThrownBy(() -> new WebServer(taken, routes -> {}))
        .isInstanceOf(TriageException.class)
        .hasMessageContainingAll("cannot listen on 127.0.0.1:" + server.port(), "--port");
  }

  private static WebServer start(boolean readOnly) {
    return new WebServer(
        new ConsoleConfig("127.0.0.1", 0, List.of("console.example"), TOKEN, readOnly),
        routes -> {
          routes.get(
              "/api/data/{name}",
              request -> request.json(Map.of("data", request.pathParam("name"))));
          routes.post(
              "/api/change",
              request -> {
                request.bodyAsClass(Note.class);
                changes.incrementAndGet();
              });
          routes.get(
              "/api/trouble",
              request -> {
                throw new TriageException("The journal was deleted.");
              });
        });
  }

  private static Response send(WebServer to, String line, String body, String... headers)
      throws IOException {
    try (Socket socket = new Socket("127.0.0.1", to.port())) {
      String request =
          "%s HTTP/1.0\r\n%s\r\nContent-Length: %d\r\n\r\n%s"
              .formatted(line, String.join("\r\n", headers), body.length(), body);
      socket.getOutputStream().write(request.getBytes(UTF_8));
      String[] parts =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return new Response(Integer.parseInt(parts[0].split(" ")[1]), parts[0], parts[1]);
    }
  }
}
