package io.sidetrack.connect.cases;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.testplugins.WitnessSinkConnector;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Configures a {@link WitnessSinkConnector}, sends it plain-text values, and reads back what it
 * recorded.
 */
final class WitnessSinkFixture {
  final RowRefusalTrigger refusals;
  private final Sandbox box;
  private final Database database;

  /** One record as the sink saw it, at that time and in that worker. */
  record SeenRecord(
      String value, String origin, long timestamp, String headers, long at, long pid) {}

  WitnessSinkFixture(Sandbox box) {
    this.box = box;
    database = box.database();
    database.execute(
        """
        CREATE TABLE tried (
          value text, origin text, stamp bigint, headers text, at bigint, pid bigint, n serial);
        CREATE TABLE landed (LIKE tried INCLUDING DEFAULTS)""");
    refusals = new RowRefusalTrigger(database, "landed", "value");
  }

  /** The wrapped sink's config. */
  Map<String, String> config(String delays, String... topics) {
    Map<String, String> config =
        ConnectorConfigs.sink(WitnessSinkConnector.class.getName(), topics);
    config.put("value.converter", ConnectorConfigs.STRING_CONVERTER);
    config.put("url", database.url());
    config.put("user", database.name());
    config.put("password", database.password());
    config.put("sidetrack.retry.delays", delays);
    return box.wrap(config);
  }

  /** Records whose key is their value's first word. */
  static List<ProducerRecord<byte[], byte[]>> records(String topic, String... values) {
    return Stream.of(values)
        .map(value -> KafkaTestClient.record(topic, value.split(" ", 2)[0], value))
        .toList();
  }

  void send(String topic, String... values) {
    box.kafka().send(records(topic, values));
  }

  /** The values that the database took, in order and with any repeats. */
  List<String> landed() {
    return database.column("SELECT value FROM landed ORDER BY n");
  }

  void awaitLanded(DeployedConnector sink, String... values) {
    sink.await().untilAsserted(() -> assertThat(landed()).contains(values));
  }

  /**
   * Returns each time that this value was put to the sink, whether or not the database accepted it.
   */
  List<SeenRecord> tries(String value) {
    return database.rows("SELECT * FROM tried WHERE value = '" + value + "' ORDER BY n").stream()
        .map(
            row ->
                new SeenRecord(
                    row.get(0),
                    row.get(1),
                    Long.parseLong(row.get(2)),
                    row.get(3),
                    Long.parseLong(row.get(4)),
                    Long.parseLong(row.get(5))))
        .toList();
  }
}
