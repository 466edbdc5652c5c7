package io.sidetrack.connect.cases;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.testplugins.HttpSinkConnector;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A web service refuses one record, or all of them, with the same status. */
@OnRig
class HttpSinkIT {
  private static final String[] VALUES =
      IntStream.range(0, 20).mapToObj(i -> "record" + i).toArray(String[]::new);

  private final Set<String> accepted = ConcurrentHashMap.newKeySet();
  private volatile Predicate<String> forbidden = body -> false;
  private String topic;

  private DeployedConnector deploy(Sandbox box) throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress(Ports.HOST, 0), 0);
    server.createContext("/", this::answer);
    server.start();
    box.own(() -> server.stop(0));
    topic = box.topic("orders", 1);
    box.kafka().send(WitnessSinkFixture.records(topic, VALUES));
    Map<String, String> config = ConnectorConfigs.sink(HttpSinkConnector.class.getName(), topic);
    config.put("value.converter", ConnectorConfigs.STRING_CONVERTER);
    config.put("url", "http://" + Ports.HOST + ":" + server.getAddress().getPort() + "/");
    config.put("sidetrack.retry.delays", "100ms");
    return box.deploy(box.wrap(config));
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String body = KafkaTestClient.text(exchange.getRequestBody().readAllBytes());
      boolean refused = forbidden.test(body);
      if (!refused) {
        accepted.add(body);
      }
      exchange.sendResponseHeaders(refused ? 403 : 200, -1);
    }
  }

  @Test
  void a403ForOneRecordMakesItADeadLetter(Sandbox box) throws IOException {
    forbidden = "record7"::equals;
    DeployedConnector sink = deploy(box);

    new CaseInspector(sink).await(DEAD);
    sink.awaitNoLag(topic);
    DeadLetterChecks.assertAreCopies(sink.deadLetters(), box.kafka().read(topic).subList(7, 8));
    assertThat(sink.deadLetters()).map(DeadLetterChecks::code).containsExactly("403");
    assertThat(accepted).hasSize(19);
  }

  @Test
  void a403ForEveryRecordIsWaitedOut(Sandbox box) throws IOException {
    forbidden = body -> true;
    DeployedConnector sink = deploy(box);
    sink.await()
        .until(
            () -> new CaseInspector(sink).probes(), probes -> probes.contains("each failed too"));

    forbidden = body -> false;
    sink.awaitNoLag(topic);
    assertThat(accepted).containsExactlyInAnyOrder(VALUES);
    assertThat(new CaseInspector(sink).retries(1)).isEmpty();
  }
}
