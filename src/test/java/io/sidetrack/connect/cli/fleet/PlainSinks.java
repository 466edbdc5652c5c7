package io.sidetrack.connect.cli.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.testplugins.BatchJdbcSinkConnector;
import java.util.Map;

/** Unwrapped sinks of orders, each with a table of its own. */
public final class PlainSinks {
  private PlainSinks() {}

  /** Creates the table, and returns a config that takes its converters from the worker. */
  public static Map<String, String> jdbc(Database database, String table, String topic) {
    Order.createTable(database, table);
    Map<String, String> config =
        ConnectorConfigs.sink(BatchJdbcSinkConnector.class.getName(), topic);
    config.keySet().removeIf(key -> key.endsWith(".converter"));
    config.put("connection.url", database.url());
    config.put("connection.username", database.name());
    config.put("connection.password", database.password());
    config.put("table", table);
    return config;
  }

  static Map<String, String> configOf(DeployedConnector connector) {
    return new ObjectMapper()
        .convertValue(connector.call("GET", "/config", null), new TypeReference<>() {});
  }

  static String stateOf(DeployedConnector connector) {
    return connector.status().at("/connector/state").asText();
  }

  static void assertWrapped(DeployedConnector connector) {
    assertThat(configOf(connector)).containsEntry("connector.class", ConnectorConfigs.WRAPPER);
  }

  public static void awaitRows(DeployedConnector sink, Database database, String table, long rows) {
    sink.await().alias("rows in " + table).until(() -> database.count(table), n -> n == rows);
  }
}
