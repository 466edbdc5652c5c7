package io.sidetrack.connect.rig;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A table of {@link Order}s in a Hadoop catalog of its own, on local files, and the worker and
 * config with which Iceberg's sink writes to it. Every column but {@code note} is required.
 */
public final class IcebergTable {
  /** The newest worker on which the sink starts. 4.4.0 has moved a class that the sink uses. */
  public static final String WORKER_VERSION = "4.3.2";

  private static final String SCHEMA =
      """
      {"type":"struct","fields":[
        {"id":1,"name":"id","required":true,"type":"long"},
        {"id":2,"name":"customer","required":true,"type":"string"},
        {"id":3,"name":"amount","required":true,"type":"long"},
        {"id":4,"name":"note","required":false,"type":"string"}]}""";

  private final Path warehouse = Folders.scratch("warehouse");
  private final Path location = warehouse.resolve("shop/orders");
  private int countedVersion = 1;
  private long count;

  private IcebergTable() {}

  public static IcebergTable create() {
    IcebergTable table = new IcebergTable();
    IcebergLibrary.createTable(table.location, SCHEMA);
    return table;
  }

  /** Returns a builder of a worker that has Iceberg's sink beside the rig's usual plugins. */
  public static Worker.Builder workerOn(Broker broker) {
    return Worker.on(broker).version(WORKER_VERSION).plugins(List.of(IcebergLibrary.jars()), true);
  }

  /** The order as JSON without a schema, with a null in the required column {@code customer}. */
  public static String withNullCustomer(Order order) {
    return order.plainJson().replace('"' + order.customer() + '"', "null");
  }

  /** The order as JSON without a schema, with text in the numeric column {@code amount}. */
  public static String withTextAmount(Order order) {
    return order.plainJson().replace("\"amount\":" + order.amount(), "\"amount\":\"n/a\"");
  }

  /**
   * Returns the plain config of a sink that takes {@link Order#plainJson} and commits every two
   * seconds. This creates its control topic, which is named after the source topic.
   */
  public Map<String, String> sinkConfig(KafkaTestClient kafka, String topic) {
    String controlTopic = topic + "_control";
    if (!kafka.exists(controlTopic)) {
      kafka.createTopic(controlTopic, 1, Map.of());
    }
    Map<String, String> config = ConnectorConfigs.sink(ConnectorConfigs.ICEBERG_SINK, topic);
    config.put("value.converter.schemas.enable", "false");
    config.put("iceberg.catalog.type", "hadoop");
    config.put("iceberg.catalog.warehouse", "file:" + warehouse);
    config.put("iceberg.tables", "shop.orders");
    config.put("iceberg.control.topic", controlTopic);
    config.put("iceberg.control.commit.interval-ms", "2000");
    config.put("iceberg.control.commit.timeout-ms", "2000");
    return config;
  }

  /** Reads every committed row. */
  public List<Order> orders() {
    return IcebergLibrary.readRows(location).stream()
        .map(row -> new Order((Long) row[0], (String) row[1], (Long) row[2]))
        .toList();
  }

  /**
   * The number of committed rows. It is cheap enough to poll, because it reads the table's metadata
   * only after a commit.
   */
  public synchronized long count() {
    while (Files.exists(location.resolve("metadata/v" + (countedVersion + 1) + ".metadata.json"))) {
      countedVersion++;
      List<Map<?, ?>> snapshots = snapshots();
      count = Long.parseLong((String) snapshots.get(snapshots.size() - 1).get("total-records"));
    }
    return count;
  }

  /** The summary of each commit, with the oldest first. */
  public List<Map<?, ?>> snapshots() {
    return IcebergLibrary.readSummaries(location);
  }

  /**
   * Runs the action while no data file can be created. A file stands in place of the table's data
   * folder, because permissions would not stop root.
   */
  public void whileUnwritable(Runnable action) {
    Path data = location.resolve("data");
    Path aside = location.resolve("data-aside");
    Unchecked.run(
        () -> {
          Files.move(Files.createDirectories(data), aside);
          Files.createFile(data);
        });
    try {
      action.run();
    } finally {
      Unchecked.run(
          () -> {
            Files.delete(data);
            Files.move(aside, data);
          });
    }
  }
}
