package io.sidetrack.connect.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.record.Requester;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who may read and act behind a proxy. The test plays the proxy, by writing its headers. */
class ProxyAccessTest {
  private static final String TOKEN = "0123456789abcdef";
  private static final String SECRET = "X-Sidetrack-Proxy-Secret: fedcba9876543210";
  private static final String USER = "X-User: on-call";
  private static final String OPERATOR = "X-Groups: payments";
  private static final String JSON = "Content-Type: application/json";

  private static WebServer server;

  @BeforeAll
  static void start() {
    server = start("127.0.0.0/8", false);
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "payments; 200; 200",
        "other , support,payments; 200; 200",
        "support; 200; 403",
        "payments-interns; 403; 403",
        "Payments; 403; 403",
        "''; 403; 403"
      })
  void viewersReadAndOperatorsAct(String groups, String read, String act) throws IOException {
    assertThat(send(server, "GET", SECRET, USER, "X-Groups: " + groups)).startsWith(read);
    assertThat(send(server, "POST", SECRET, USER, "X-Groups: " + groups, JSON)).startsWith(act);
  }

  @Test
  void aVerifiedNameReplacesTheTypedOne() throws IOException {
    assertThat(send(server, "POST", SECRET, "X-User: équipe de nuit", OPERATOR, JSON))
        .isEqualTo("200 équipe de nuit, verified");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Accept: */*", "X-Sidetrack-Proxy-Secret:", SECRET + "0"})
  void aNameNeedsTheSecret(String header) throws IOException {
    assertThat(send(server, "GET", header, USER, OPERATOR)).contains("403", "proxy.secret");
  }

  @Test
  void aNameNeedsTheProxysAddress() throws IOException {
    try (WebServer elsewhere = start("127.0.0.2, ::1", false)) {
      assertThat(
              send(
                  elsewhere,
                  "GET",
                  SECRET,
                  USER,
                  OPERATOR,
                  "X-Forwarded-For: 127.0.0.2",
                  "Forwarded: for=127.0.0.2"))
          .contains("403", "proxy.addresses");
    }
  }

  @Test
  void groupsWithoutANameAreNobodys() throws IOException {
    assertThat(send(server, "GET", SECRET, OPERATOR)).startsWith("401");
    assertThat(send(server, "GET", SECRET, "X-User:", OPERATOR)).startsWith("401");
  }

  @Test
  void refusesAProxyThatAddsToTheClientsHeaders() throws IOException {
    assertThat(send(server, "GET", SECRET, USER, "X-User: analyst", OPERATOR))
        .contains("403", "X-User came more than once");
    assertThat(send(server, "GET", SECRET, USER, OPERATOR, "X-Groups: support"))
        .contains("403", "X-Groups came more than once");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Authorization: Bearer " + TOKEN, "X-Sidetrack-Token: " + TOKEN})
  void theTokenActsUnderAVerifiedNameOnlyIfTheProxyGivesOne(String token) throws IOException {
    assertThat(send(server, "POST", token)).isEqualTo("200 anyone, typed");
    assertThat(send(server, "POST", token, SECRET)).isEqualTo("200 anyone, typed");
    assertThat(send(server, "POST", token, USER)).isEqualTo("200 anyone, typed");
    assertThat(send(server, "POST", token, SECRET, USER)).isEqualTo("200 on-call, verified");
  }

  @Test
  void anotherBearerTokenDoesNotSpoilTheProxysSignIn() throws IOException {
    assertThat(send(server, "POST", "Authorization: Bearer id-token", SECRET, USER, OPERATOR, JSON))
        .isEqualTo("200 on-call, verified");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Accept: */*",
        "Content-Type: text/plain",
        "Content-Type: text/plain; application/json",
        "Content-Type: application/x-www-form-urlencoded",
        JSON + "\r\nSec-Fetch-Site: same-site",
        JSON + "\r\nSec-Fetch-Site: cross-site",
        JSON + "\r\nOrigin: https://other.example"
      })
  void anotherSitesPageCannotUseTheProxysSignIn(String headers) throws IOException {
    assertThat(send(server, "POST", SECRET, USER, OPERATOR, headers))
        .contains("403", "another site");
  }

  @Test
  void aReadOnlyConsoleRefusesOperatorsToo() throws IOException {
    try (WebServer readOnly = start("127.0.0.1", true)) {
      assertThat(send(readOnly, "POST", SECRET, USER, OPERATOR, JSON))
          .contains("403", "--read-only");
    }
  }

  private static WebServer start(String proxyAddresses, boolean readOnly) {
    ProxyConfig proxy =
        new ProxyConfig(
            Map.of(
                "proxy.addresses", proxyAddresses,
                "proxy.secret", "fedcba9876543210",
                "user.header", "X-User",
                "groups.header", "X-Groups",
                "viewer.groups", "support",
                "operator.groups", "payments"));
    return new WebServer(
        new ConsoleConfig("127.0.0.1", 0, List.of(), TOKEN, readOnly, proxy),
        routes -> {
          routes.get("/api/route", request -> request.result("data"));
          routes.post(
              "/api/route",
              request -> {
                Requester asker = ConsoleUser.of(request).toRequester("anyone", "");
                String trust = asker.verified() ? ", verified" : ", typed";
                request.result((asker.by() + trust).getBytes(UTF_8));
              });
        });
  }

  /** Returns the status and the body. */
  private static String send(WebServer to, String method, String... headers) throws IOException {
    try (Socket socket = new Socket("127.0.0.1", to.port())) {
      String request =
          "%s /api/route HTTP/1.0\r\nHost: localhost\r\n%s\r\n\r\n"
              .formatted(method, String.join("\r\n", headers));
      socket.getOutputStream().write(request.getBytes(UTF_8));
      String[] parts =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return parts[0].split(" ")[1] + " " + parts[1];
    }
  }
}
