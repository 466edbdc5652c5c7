package io.sidetrack.connect.rig;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Connector configs for sinks of {@link Order}s. Each method returns a new map that the caller may
 * change.
 */
public final class ConnectorConfigs {
  public static final String WRAPPER = "io.sidetrack.connect.SidetrackSinkConnector";
  public static final String DEBEZIUM_SINK = "io.debezium.connector.jdbc.JdbcSinkConnector";
  public static final String MONGO_SINK = "com.mongodb.kafka.connect.MongoSinkConnector";
  public static final String ICEBERG_SINK = "org.apache.iceberg.connect.IcebergSinkConnector";
  public static final String BYTES_CONVERTER =
      "org.apache.kafka.connect.converters.ByteArrayConverter";
  public static final String JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter";
  public static final String STRING_CONVERTER = "org.apache.kafka.connect.storage.StringConverter";
  public static final String CONCURRENCY = "sidetrack.concurrency";

  private ConnectorConfigs() {}

  /** Returns a config for any sink class, with text keys and JSON values. */
  public static Map<String, String> sink(String connectorClass, String... topics) {
    Map<String, String> config = new TreeMap<>();
    config.put("connector.class", connectorClass);
    config.put("topics", String.join(",", topics));
    config.put("tasks.max", "1");
    config.put("key.converter", STRING_CONVERTER);
    config.put("value.converter", JSON_CONVERTER);
    return config;
  }

  /** Upserts by the value's {@code id} into existing tables that are named after the topics. */
  public static Map<String, String> debezium(Database database, String... topics) {
    Map<String, String> config = sink(DEBEZIUM_SINK, topics);
    config.put("connection.url", database.url());
    config.put("connection.username", database.name());
    config.put("connection.password", database.password());
    config.put("connection.pool.min_size", "1");
    config.put("connection.pool.acquire_increment", "1");
    config.put("insert.mode", "upsert");
    config.put("primary.key.mode", "record_value");
    config.put("primary.key.fields", "id");
    config.put("schema.evolution", "none");
    config.put("flush.max.retries", "0");
    config.put("hibernate.c3p0.acquireRetryAttempts", "1");
    return config;
  }

  /**
   * Like {@link #debezium}, but a tombstone deletes its row. Keys must be {@link Order#structKey}s.
   */
  public static Map<String, String> debeziumWithDeletes(Database database, String... topics) {
    Map<String, String> config = debezium(database, topics);
    config.put("key.converter", JSON_CONVERTER);
    config.put("primary.key.mode", "record_key");
    config.put("delete.enabled", "true");
    return config;
  }

  /** Upserts by the value's {@code id} into collections that are named after the topics. */
  public static Map<String, String> mongo(Mongo mongo, String database, String... topics) {
    Map<String, String> config = sink(MONGO_SINK, topics);
    config.put("connection.uri", mongo.uri());
    config.put("database", database);
    config.put(
        "document.id.strategy",
        "com.mongodb.kafka.connect.sink.processor.id.strategy.PartialValueStrategy");
    config.put("document.id.strategy.partial.value.projection.type", "AllowList");
    config.put("document.id.strategy.partial.value.projection.list", "id");
    config.put("mongo.errors.tolerance", "data");
    return config;
  }

  /** Wraps a sink as a user would by hand: {@code delegate.} before each of the sink's own keys. */
  public static Map<String, String> wrap(Map<String, String> plain, Broker broker) {
    List<String> unchanged = List.of("topics", "tasks.max", "consumer.override.", "sidetrack.");
    Map<String, String> config = new TreeMap<>();
    config.put("connector.class", WRAPPER);
    config.put("key.converter", BYTES_CONVERTER);
    config.put("value.converter", BYTES_CONVERTER);
    config.put("header.converter", BYTES_CONVERTER);
    broker.clientSettings().forEach((key, value) -> config.put("sidetrack.kafka." + key, value));
    plain.forEach(
        (key, value) ->
            config.put(
                unchanged.stream().anyMatch(key::startsWith) ? key : "delegate." + key, value));
    return config;
  }

  /** Like {@link #wrap}, in the buffered mode. The replay topic is named after the connector. */
  public static Map<String, String> wrapBuffered(
      Map<String, String> plain, Broker broker, String connectorName) {
    Map<String, String> config = wrap(plain, broker);
    config.put("sidetrack.mode", "buffered");
    config.put("sidetrack.ordering", "none");
    config.put("topics", plain.get("topics") + "," + connectorName + "-replay");
    return config;
  }
}
