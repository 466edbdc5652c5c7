package io.sidetrack.connect.cli.fleet;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Mistakes that end {@code wrap} before it plans. The rig has no worker without the plugin. */
class FleetMistakesTest {
  private static final String WORKER = "bootstrap.servers=kafka:9092\n";

  private final Map<String, String> answers = new ConcurrentHashMap<>();
  private final List<String> logins = new CopyOnWriteArrayList<>();
  private HttpServer server;
  private FleetCli cli;
  @TempDir Path folder;

  @BeforeEach
  void startServer() throws IOException {
    answers.put("/", "{\"version\":\"4.4.0\",\"kafka_cluster_id\":\"c\"}");
    answers.put("/connectors", "{\"shop\":{\"info\":{\"type\":\"sink\"},\"status\":{}}}");
    answers.put("/connector-plugins", "[]");
    server = HttpServer.create(new InetSocketAddress(Ports.HOST, 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            logins.add(String.valueOf(exchange.getRequestHeaders().getFirst("Authorization")));
            byte[] body = answers.get(exchange.getRequestURI().getPath()).getBytes(UTF_8);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
          }
        });
    server.start();
    cli =
        new FleetCli(
            "http://" + Ports.HOST + ":" + server.getAddress().getPort(),
            Files.writeString(folder.resolve("worker.properties"), WORKER),
            folder.resolve("state"));
  }

  @AfterEach
  void stopServer() {
    server.stop(0);
  }

  @Test
  void aMissingOrOldPluginIsNamed() {
    assertThat(cli.apply("wrap", "--all").expect(ExitCode.ERROR).err())
        .contains("no Sidetrack plugin", "plugin.path");
    answers.put(
        "/connector-plugins",
        "[{\"class\":\"io.sidetrack.connect.SidetrackSinkConnector\",\"version\":\"0.1.0\"}]");
    assertThat(cli.apply("wrap", "--all").expect(ExitCode.ERROR).err())
        .contains("only Sidetrack 0.1.0");
    assertThat(cli.stateDir()).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        WORKER + "offset.storage.file.filename=/tmp/offsets",
        """
        apiVersion: kafka.strimzi.io/v1
        kind: KafkaConnect
        metadata:
          name: shop
          annotations: {strimzi.io/use-connector-resources: "true"}
        spec: {bootstrapServers: "kafka:9092"}
        """
      })
  void aChangeThatWouldNotLastIsRefused(String workerConfig) throws IOException {
    Files.writeString(cli.workerConfig(), workerConfig);

    assertThat(cli.apply("unwrap", "--all").expect(ExitCode.BAD_INPUT).err())
        .contains("rewrite each connector's file");
  }

  @Test
  void aUrlThatIsNotConnectsIsNamedWithoutItsPassword() {
    for (String url : List.of("worker:8083", "http://admin:secret/1@worker:8083")) {
      assertThat(cli.through(url).run("wrap", "--all").expect(ExitCode.BAD_INPUT).err())
          .contains("like http://host:8083")
          .doesNotContain("secret");
    }
    String closed = "http://admin:secret@" + Ports.HOST + ":" + Ports.free();
    assertThat(cli.through(closed).run("wrap", "--all").expect(ExitCode.ERROR).err())
        .contains("does not answer")
        .doesNotContain("secret");
    answers.put("/", "<html>Welcome</html>");
    assertThat(cli.run("wrap", "--all").expect(ExitCode.ERROR).err())
        .contains("not as Connect would");
  }

  @Test
  void aLoginIsReadAsUsersSaveIt() throws IOException {
    Path file = folder.resolve("connect.properties");
    Files.writeString(file, "# Connect\r\n\r\n basic.auth.user.info = admin:pä:ss \r\n", UTF_16);

    cli.through(cli.url() + "/connectors/").run("wrap", "--all", "--connect-config=" + file);

    assertThat(logins)
        .containsOnly("Basic " + Base64.getEncoder().encodeToString("admin:pä:ss".getBytes(UTF_8)));
    Files.writeString(file, "secret-on-its-own\n");
    assertThat(
            cli.run("wrap", "--all", "--connect-config=" + file).expect(ExitCode.BAD_INPUT).err())
        .contains("basic.auth.user.info=USER:PASSWORD")
        .doesNotContain("secret");
  }

  @Test
  void namesAndAllExcludeEachOther() {
    assertThat(cli.run("wrap").expect(ExitCode.BAD_INPUT).err()).contains("--all");
    assertThat(cli.run("unwrap", "shop", "--all").expect(ExitCode.BAD_INPUT).err())
        .contains("--all");
  }
}
