package io.sidetrack.connect.demo;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.ReprocessorSourceConnector;
import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.RegistryDouble;
import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.LocalBroker;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Postgres;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The demo's servers, its topic of mixed orders, and its two connectors. */
final class DemoEnvironment {
  static final String TOPIC = "orders";
  static final String SINK = "shop";

  /**
   * The thousands in which the bad order is undecodable. None is sent during the outage, because
   * such a record reaches the DLQ without the database, and the demo shows that an outage causes no
   * dead letters.
   */
  private static final List<Long> GARBAGE_THOUSANDS = List.of(0L, 2L, 4L);

  private static final String SCHEMA =
      """
      {"type":"record","name":"Order","fields":[{"name":"id","type":"long"},\
      {"name":"customer","type":"string"},{"name":"amount","type":"long"}]}""";

  /** The id of the one order whose producer has added a field that the table lacks. */
  private static final long STRAY_ORDER = 2_500;

  private static final String STRAY_SCHEMA =
      SCHEMA.replace("]}", ",{\"name\":\"coupon\",\"type\":\"string\"}]}");

  final Broker broker;
  final Postgres postgres;
  final Database database;
  final RegistryDouble registry;
  final Worker worker;
  private final int schemaId;
  private final int straySchemaId;

  /** Starts every server. Closing the sandbox stops them. */
  DemoEnvironment(Sandbox box) {
    broker = box.own(LocalBroker.builder().start());
    postgres = box.own(Postgres.launch());
    registry = box.own(RegistryDouble.launch());
    worker = box.own(Worker.on(broker).start());
    database = postgres.createDatabase("shop");
    Order.createTable(database, TOPIC);
    broker.kafka().createTopic(TOPIC, 3, Map.of());
    schemaId = registry.register(TOPIC + "-value", SCHEMA);
    straySchemaId = registry.register("coupon-orders-value", STRAY_SCHEMA);
  }

  DeployedConnector deploySink() {
    Map<String, String> plain = ConnectorConfigs.debezium(database, TOPIC);
    plain.put("value.converter", FallbackConverter.class.getName());
    plain.put("value.converter.formats", "avro,json");
    plain.put("value.converter.schema.registry.url", registry.url());
    plain.put("value.converter.json.schema.subject", TOPIC + "-value");
    // With the default delays, a record would take eleven minutes to reach the DLQ.
    plain.put("sidetrack.retry.delays", "1s");
    return worker.deploy(SINK, ConnectorConfigs.wrap(plain, broker)).awaitRunning();
  }

  DeployedConnector deployReprocessor(Map<String, String> rules) {
    Map<String, String> config = new HashMap<>(rules);
    config.put("connector.class", ReprocessorSourceConnector.class.getName());
    for (String part : List.of("key", "value", "header")) {
      config.put(part + ".converter", ConnectorConfigs.BYTES_CONVERTER);
    }
    config.put("sidetrack.kafka.bootstrap.servers", broker.bootstrapServers());
    config.put("reprocess.connector", SINK);
    return worker.deploy(SINK + "-corrections", config).awaitRunning();
  }

  /** Even ids are Avro, and odd ones plain JSON. */
  private ProducerRecord<byte[], byte[]> record(Order order) {
    byte[] value =
        order.id() % 2 == 0
            ? AvroBytes.record(schemaId, SCHEMA, order.id(), order.customer(), order.amount())
            : KafkaTestClient.bytes(
                "{\"id\":%d,\"customer\":\"%s\",\"amount\":%d}"
                    .formatted(order.id(), order.customer(), order.amount()));
    return new ProducerRecord<>(TOPIC, KafkaTestClient.bytes(Long.toString(order.id())), value);
  }

  private ProducerRecord<byte[], byte[]> withCoupon(Order order) {
    byte[] value =
        AvroBytes.record(
            straySchemaId, STRAY_SCHEMA, order.id(), order.customer(), order.amount(), "SPRING");
    return new ProducerRecord<>(TOPIC, KafkaTestClient.bytes(Long.toString(order.id())), value);
  }

  private ProducerRecord<byte[], byte[]> garbage(long id) {
    return KafkaTestClient.record(TOPIC, Long.toString(id), "<html>502 Bad Gateway</html>");
  }

  /** Sends the orders with these ids. One in a thousand is bad: mostly negative, else garbage. */
  void send(long first, long last) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (long id = first; id <= last; id++) {
      long thousand = id / 1000;
      if (id == STRAY_ORDER) {
        records.add(withCoupon(Order.good(id)));
      } else if (id % 1000 != 300 + thousand) {
        records.add(record(Order.good(id)));
      } else {
        records.add(
            GARBAGE_THOUSANDS.contains(thousand % 10) ? garbage(id) : record(Order.bad(id)));
      }
    }
    broker.kafka().send(records);
  }
}
