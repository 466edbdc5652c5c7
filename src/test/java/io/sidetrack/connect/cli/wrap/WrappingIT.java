package io.sidetrack.connect.cli.wrap;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.cli.Main;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The steps of docs/wrapping.md, on a sink that has work to do. */
@OnRig
class WrappingIT {
  @TempDir Path folder;

  private record Printed(JsonNode json, String notes) {}

  @Test
  void wrappingAndUnwrappingWithCasesOpenLosesNothing(Sandbox box) throws IOException {
    String topic = box.topic("orders", 3);
    String server = "--bootstrap-server=" + box.broker().clientSettings().get("bootstrap.servers");
    Database database = box.database();
    Order.createTable(database, topic);
    database.execute(
        """
        CREATE TABLE customers (name text PRIMARY KEY);
        INSERT INTO customers SELECT 'c-' || n FROM generate_series(0, 999) n;
        ALTER TABLE %s ADD FOREIGN KEY (customer) REFERENCES customers"""
            .formatted(topic));
    Map<String, String> original = ConnectorConfigs.debezium(database, topic);
    original
        .keySet()
        .removeAll(List.of("flush.max.retries", "hibernate.c3p0.acquireRetryAttempts"));
    DeployedConnector sink = box.deploy(original);
    box.kafka().send(Order.records(topic, orders(1, 100)));
    sink.awaitNoLag(topic);
    // A sink that lost its offsets would bring this row back.
    database.execute("DELETE FROM " + topic + " WHERE id = 1");

    JsonNode wrapped =
        sidetrack("wrap", configFile(sink), server, "--set=sidetrack.retry.delays=1h").json();
    box.kafka().send(Order.records(topic, orders(101, 200)));
    sink.stop();
    box.kafka().send(Order.records(topic, orders(201, 300)));
    sink.call("PUT", "/config", wrapped);
    sink.resume();
    sink.awaitNoLag(topic);
    JsonNode early = sidetrack("unwrap", sink.name(), server, "--only=offsets").json();

    List<Order> cases =
        List.of(
            new Order(301, "late", 1), new Order(302, "late", 2), Order.good(301).withAmount(3));
    box.kafka().send(Order.records(topic, cases));
    box.kafka().send(Order.records(topic, orders(303, 400)));
    sink.awaitNoLag(topic);
    assertThat(database.count(topic)).isEqualTo(397);

    sink.stop();
    Printed back = sidetrack("unwrap", sink.name(), server, "--config", configFile(sink), "--json");
    assertThat(back.notes()).contains("Rewinds to the records still retrying or waiting");
    assertThat(early.get("offsets")).hasSize(3);
    for (int partition = 0; partition < 3; partition++) {
      String offset = "/offsets/" + partition + "/offset/kafka_offset";
      assertThat(early.at(offset).asLong())
          .isLessThanOrEqualTo(back.json().at("/offsets" + offset).asLong());
    }
    database.execute("INSERT INTO customers VALUES ('late')");
    sink.call("PUT", "/config", back.json().get("config"));
    sink.call("PATCH", "/offsets", back.json().get("offsets"));
    sink.resume();
    sink.awaitNoLag(topic);

    assertThat(database.column("SELECT id FROM " + topic + " ORDER BY id"))
        .isEqualTo(LongStream.rangeClosed(2, 400).mapToObj(Long::toString).toList());
    assertThat(database.number("SELECT amount FROM " + topic + " WHERE id = 301")).isEqualTo(3);
    original.put("name", sink.name());
    assertThat(sink.call("GET", "/config", null))
        .isEqualTo(new ObjectMapper().valueToTree(original));
  }

  private static List<Order> orders(long first, long last) {
    return LongStream.rangeClosed(first, last).mapToObj(Order::good).toList();
  }

  private String configFile(DeployedConnector connector) throws IOException {
    String config = connector.call("GET", "/config", null).toString();
    return Files.writeString(folder.resolve("config.json"), config).toString();
  }

  private static Printed sidetrack(String... args) throws IOException {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    assertThat(Main.run(new PrintWriter(out), new PrintWriter(err), args))
        .as(err::toString)
        .isZero();
    return new Printed(new ObjectMapper().readTree(out.toString()), err.toString());
  }
}
