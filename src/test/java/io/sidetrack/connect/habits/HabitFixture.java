package io.sidetrack.connect.habits;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.testplugins.HabitSinkConnector;
import io.sidetrack.connect.testplugins.HabitSinkConnector.Habit;
import java.util.List;
import java.util.Map;

/** A topic of orders, their table, and the config of a sink with one habit. */
final class HabitFixture {
  final Database database;
  final String topic;
  final Map<String, String> config;
  final Cli cli;
  DeployedConnector sink;
  private final Sandbox box;

  HabitFixture(Sandbox box, Habit habit, int partitions) {
    this.box = box;
    database = box.database();
    topic = box.topic("orders", partitions);
    cli = new Cli(box.broker().bootstrapServers());
    Order.createTable(database, topic);
    config = ConnectorConfigs.sink(HabitSinkConnector.class.getName(), topic);
    config.put("habit", habit.name());
    config.put("url", database.url());
    config.put("user", database.name());
    config.put("password", database.password());
  }

  DeployedConnector deploy() {
    sink = box.deploy(box.wrap(config));
    return sink;
  }

  void send(Order... orders) {
    box.kafka().send(Order.records(topic, List.of(orders)));
  }

  /** Each row as {@code id=amount}, in order. */
  List<String> rows() {
    return database.column("SELECT id || '=' || amount FROM " + topic + " ORDER BY id");
  }

  void awaitRows(String... rows) {
    sink.await().until(this::rows, List.of(rows)::equals);
  }

  void awaitLogged(String text) {
    sink.await().alias(text).until(() -> sink.log().contains(text));
  }

  JsonNode status() {
    String json = cli.run("status", sink.name(), "--json").ok().out();
    return Unchecked.get(() -> new ObjectMapper().readTree(json));
  }

  /** Waits until {@code sidetrack status} shows a hold whose text contains this, and returns it. */
  JsonNode awaitHold(String text) {
    return sink.await()
        .alias("a hold that says " + text)
        .until(() -> status().path("holds").path(0), hold -> hold.toString().contains(text));
  }
}
