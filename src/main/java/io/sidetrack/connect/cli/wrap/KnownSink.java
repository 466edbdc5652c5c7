package io.sidetrack.connect.cli.wrap;

import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The sinks whose settings we know: which suit the wrapper, and what they say about order. */
enum KnownSink {
  DEBEZIUM_JDBC(
      List.of("io.debezium.connector.jdbc.JdbcSinkConnector"),
      Setting.whileWrapped("flush.max.retries", "0", Setting.NO_OWN_RETRIES),
      Setting.whileWrapped(
          "hibernate.c3p0.acquireRetryAttempts",
          "1",
          "a start against a dead database then fails in seconds, not in half a minute")),
  JDBC(
      List.of(
          "io.confluent.connect.jdbc.JdbcSinkConnector", "io.aiven.connect.jdbc.JdbcSinkConnector"),
      Setting.whileWrapped("max.retries", "0", Setting.NO_OWN_RETRIES)),
  MONGODB(
      List.of("com.mongodb.kafka.connect.MongoSinkConnector", "MongoSinkConnector", "MongoSink"),
      Setting.whileWrapped(
          "mongo.errors.tolerance",
          "data",
          "the sink then names the documents that it refuses, and throws on an outage")),
  ELASTICSEARCH(
      List.of(
          "io.confluent.connect.elasticsearch.ElasticsearchSinkConnector",
          "ElasticsearchSinkConnector",
          "ElasticsearchSink"),
      Setting.forGood("flush.synchronously", "true", Setting.SEEN_AT_ONCE)),
  OPENSEARCH(
      List.of(
          "io.aiven.kafka.connect.opensearch.OpensearchSinkConnector",
          "io.aiven.kafka.connect.opensearch.OpenSearchSinkConnector",
          "OpensearchSinkConnector",
          "OpensearchSink"),
      Setting.forGood(
          "behavior.on.version.conflict",
          "ignore",
          "a record that is written twice conflicts with itself, which is no failure")),
  CLICKHOUSE(
      List.of(
          "com.clickhouse.kafka.connect.ClickHouseSinkConnector",
          "ClickHouseSinkConnector",
          "ClickHouseSink"),
      Setting.whileWrapped(
          "ignorePartitionsWhenBatching",
          "true",
          "the sink would otherwise take a retried record's old offset for a repeat"),
      Setting.forGood("bufferCount", "0", Setting.SEEN_AT_ONCE)),
  DATASTAX(
      List.of(
          "com.datastax.oss.kafka.sink.CassandraSinkConnector",
          "com.datastax.kafkaconnector.DseSinkConnector"),
      Setting.forGood("ignoreErrors", "None", "an error that the sink ignores is a lost record"));

  /**
   * A value that suits a wrapped sink.
   *
   * @param harmsPlainSink whether, without the wrapper, it makes the sink drop records or give up
   */
  record Setting(String key, String value, String reason, boolean harmsPlainSink) {
    static final String NO_OWN_RETRIES = "Sidetrack retries, without blocking the line";
    static final String SEEN_AT_ONCE = "a failure then shows with the records that caused it";

    static Setting whileWrapped(String key, String value, String reason) {
      return new Setting(key, value, reason, true);
    }

    static Setting forGood(String key, String value, String reason) {
      return new Setting(key, value, reason, false);
    }

    boolean isIn(Map<String, String> config) {
      return ConnectorKeys.value(config, key).equalsIgnoreCase(value);
    }
  }

  /** What a sink does with a record, which decides how much its order matters. */
  enum Writes {
    WHOLE_ROWS(
        Ordering.LATEST,
        "it overwrites a whole row with each record. If the Kafka key names that row, a later"
            + " record need not wait for a failed one"),
    NEW_ROWS(
        Ordering.NONE,
        "it adds a row for each record. If no record depends on an earlier one, none need wait"),
    CHANGES(
        Ordering.STRICT,
        "it changes parts of a row. If each change builds on the last, none should pass a dead"
            + " letter");

    final Ordering ordering;
    final String reason;

    Writes(Ordering ordering, String reason) {
      this.ordering = ordering;
      this.reason = reason;
    }
  }

  @SuppressWarnings("ImmutableEnumChecker") // List.of
  private final List<String> classNames;

  @SuppressWarnings("ImmutableEnumChecker") // List.of
  private final List<Setting> settings;

  KnownSink(List<String> classNames, Setting... settings) {
    this.classNames = classNames;
    this.settings = List.of(settings);
  }

  /** Finds the sink of a plain config, by its class or by an alias that Connect takes for it. */
  static Optional<KnownSink> of(Map<String, String> plain) {
    String name = ConnectorKeys.value(plain, ConnectorKeys.CONNECTOR_CLASS);
    if (name.equals("JdbcSinkConnector") || name.equals("JdbcSink")) {
      // Three sinks answer to this alias. Only Debezium's has these keys.
      boolean debezium =
          plain.containsKey("connection.username") || plain.containsKey("primary.key.mode");
      return Optional.of(debezium ? DEBEZIUM_JDBC : JDBC);
    }
    return Arrays.stream(values()).filter(sink -> sink.classNames.contains(name)).findFirst();
  }

  List<Setting> settings() {
    return settings;
  }

  /** Nothing, if the config does not tell. */
  Optional<Writes> writes(Map<String, String> plain) {
    return switch (this) {
      case DEBEZIUM_JDBC, JDBC -> jdbc(plain);
      case MONGODB -> mongo(plain);
      case ELASTICSEARCH -> Optional.of(search(plain, "write.method"));
      case OPENSEARCH -> Optional.of(search(plain, "index.write.method"));
      case CLICKHOUSE -> Optional.of(Writes.NEW_ROWS);
      case DATASTAX -> Optional.empty();
    };
  }

  private static Optional<Writes> jdbc(Map<String, String> plain) {
    String keyMode =
        ConnectorKeys.lowerCaseValue(plain, "primary.key.mode")
            + ConnectorKeys.lowerCaseValue(plain, "pk.mode");
    if (ConnectorKeys.lowerCaseValue(plain, "insert.mode").equals("upsert")
        && !keyMode.equals("kafka")) {
      return Optional.of(Writes.WHOLE_ROWS);
    }
    boolean changes =
        ConnectorKeys.lowerCaseValue(plain, "insert.mode").equals("update")
            || ConnectorKeys.lowerCaseValue(plain, "delete.enabled").equals("true");
    return changes ? Optional.empty() : Optional.of(Writes.NEW_ROWS);
  }

  private static Optional<Writes> mongo(Map<String, String> plain) {
    String model = ConnectorKeys.value(plain, "writemodel.strategy");
    String id = ConnectorKeys.value(plain, "document.id.strategy");
    if (plain.containsKey("change.data.capture.handler") || model.contains(".Update")) {
      return Optional.of(Writes.CHANGES);
    }
    if (id.isEmpty() || id.matches(".*\\.(BsonOid|Uuid|KafkaMetaData)Strategy")) {
      return Optional.of(Writes.NEW_ROWS);
    }
    boolean replaces =
        model.isEmpty() || model.matches(".*\\.(ReplaceOne\\w+|DefaultWriteModelStrategy)");
    return replaces ? Optional.of(Writes.WHOLE_ROWS) : Optional.empty();
  }

  private static Writes search(Map<String, String> plain, String methodKey) {
    if (ConnectorKeys.lowerCaseValue(plain, "key.ignore").equals("true")) {
      return Writes.NEW_ROWS;
    }
    return ConnectorKeys.lowerCaseValue(plain, methodKey).equals("upsert")
        ? Writes.CHANGES
        : Writes.WHOLE_ROWS;
  }
}
