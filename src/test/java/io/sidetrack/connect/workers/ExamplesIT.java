package io.sidetrack.connect.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.ExampleConfigs;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.Worker;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The connectors in {@code config/}, on a real worker, with the rig's addresses for theirs. */
@OnRig
class ExamplesIT {
  static Stream<String> examples() {
    return Folders.list(ExampleConfigs.FOLDER).stream()
        .map(file -> file.getFileName().toString())
        .filter(name -> name.endsWith(".json"));
  }

  @ParameterizedTest
  @MethodSource("examples")
  void isValid(String file, Sandbox box) {
    Map<String, String> config = onRig(file, box);
    config.put("name", ExampleConfigs.connectorName(file));
    if (config.containsKey("reprocess.connector")) {
      DeployedConnector wrapped = box.deploy(onRig("debezium-jdbc.json", box));
      wrapped.await().until(() -> box.kafka().count(wrapped.name() + "-journal"), n -> n > 0);
      config.put("reprocess.connector", wrapped.name());
    }

    boolean isIceberg = config.containsValue(ConnectorConfigs.ICEBERG_SINK);
    Worker worker = isIceberg ? SharedServers.icebergWorker() : SharedServers.worker();
    assertThat(worker.api().validate(config)).isEmpty();
  }

  /** Debezium checks its settings only as its task starts, so validation proves little. */
  @Test
  void theRulesExampleRuns(Sandbox box) {
    Map<String, String> config = onRig("rules.json", box);
    String topic = config.get("topics");
    Order.createTable(box.database(), topic);
    box.kafka().send(Order.records(topic, Order.series(10, 1)));

    DeployedConnector sink = box.deploy(config);
    sink.awaitNoLag(topic);

    assertThat(box.database().count(topic)).isEqualTo(9);
    assertThat(sink.deadLetters())
        .extracting(DeadLetterChecks::code)
        .containsExactly("positive-amount");
  }

  private static Map<String, String> onRig(String file, Sandbox box) {
    String topic = box.name("orders");
    if (!box.kafka().exists(topic)) {
      box.topic("orders", 1);
    }
    Map<String, String> config = ExampleConfigs.connector(file, Map.of());
    config.replaceAll((key, value) -> onRig(key.replaceFirst("^delegate\\.", ""), value, box));
    return config;
  }

  private static String onRig(String key, String value, Sandbox box) {
    Database database = box.database();
    if (key.endsWith("bootstrap.servers")) {
      return box.broker().bootstrapServers();
    } else if (key.endsWith("webhook.url") || key.endsWith("schema.registry.url")) {
      return SharedServers.worker().api().url();
    }
    return switch (key) {
      case "topics" -> value.replaceFirst("^[^,]+", box.name("orders"));
      case "connection.url" -> database.url();
      case "connection.username" -> database.name();
      case "connection.password" -> database.password();
      case "connection.uri" -> SharedServers.mongo().uri();
      case "smtp.host" -> "127.0.0.1";
      default -> value;
    };
  }
}
