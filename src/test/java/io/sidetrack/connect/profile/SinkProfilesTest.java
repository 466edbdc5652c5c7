package io.sidetrack.connect.profile;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SinkProfilesTest {
  private static final String DEBEZIUM_TASK = "io.debezium.connector.jdbc.JdbcSinkConnectorTask";

  private static UnwrappedConfig config(String connectorClass, String trueKey) {
    return new UnwrappedConfig(Map.of("connector.class", connectorClass, trueKey, "true"));
  }

  @ParameterizedTest
  @CsvSource({
    "io.debezium.connector.jdbc.JdbcSinkConnector, other, Debezium JDBC, false",
    "JdbcSink, primary.key.mode, Debezium JDBC, false",
    "JdbcSink, pk.mode, Confluent or Aiven JDBC, false",
    "io.aiven.connect.jdbc.JdbcSinkConnector, other, Aiven JDBC, false",
    "MongoSink, other, MongoDB, false",
    "OpensearchSink, other, Aiven OpenSearch, false",
    "OpenSearchSink, other, Aiven OpenSearch, false",
    "io.aiven.kafka.connect.http.HttpSinkConnector, other, Aiven HTTP, false",
    "HttpSink, http.url, Aiven HTTP, false",
    "HttpSink, http.api.url, unknown sink, false",
    "io.aiven.kafka.connect.s3.AivenKafkaConnectS3SinkConnector, other, Aiven S3, false",
    "CassandraSink, contactPoints, DataStax, false",
    "CassandraSink, other, unknown sink, false",
    "ClickHouseSink, other, ClickHouse, false",
    "ClickHouseSink, exactlyOnce, ClickHouse, true",
    "com.example.ClickHouseSinkConnector, exactlyOnce, ClickHouseSink, true",
    "com.example.S3SinkConnector, other, S3Sink, true",
    "BigQuerySink, other, BigQuerySink, false",
    "BigQuerySink, deleteEnabled, BigQuerySink, true",
    "BigQuerySink, useStorageWriteApi, BigQuerySink, false",
    "BigQuerySink, enableBatchMode, BigQuerySink, false",
    "com.example.OtherSinkConnector, exactlyOnce, unknown sink, false"
  })
  void theConfigChoosesTheProfile(
      String connectorClass, String trueKey, String name, boolean ownsOffsets) {
    UnwrappedConfig config = config(connectorClass, trueKey);
    SinkProfile profile = SinkProfiles.forConfig(config);

    assertThat(profile.name()).isEqualTo(name);
    assertThat(profile.ownsOffsets(config)).isEqualTo(ownsOffsets);
  }

  @Test
  void onlyElasticsearchsReportOfASkippedTombstoneIsHarmless() {
    SinkProfile elasticsearch = SinkProfiles.forConfig(config("ElasticsearchSink", "other"));
    SinkProfile unknown = SinkProfiles.forConfig(config("com.example.Sink", "other"));
    SinkRecord tombstone = new SinkRecord("orders", 0, null, "k", null, null, 0);
    SinkRecord document = new SinkRecord("orders", 0, null, "k", null, "{}", 0);
    Throwable skipped = new ConnectException("Cannot write null valued record.");
    Throwable failedDelete = new RuntimeException("Indexing failed: cluster_block_exception");

    assertThat(elasticsearch.isHarmlessReport(tombstone, skipped)).isTrue();
    assertThat(elasticsearch.isHarmlessReport(tombstone, failedDelete)).isFalse();
    assertThat(elasticsearch.isHarmlessReport(document, skipped)).isFalse();
    assertThat(unknown.isHarmlessReport(tombstone, skipped)).isFalse();
  }

  @Test
  void onlyTheTaskClassDecidesWhetherASpareTaskIsKept() {
    UnwrappedConfig subclass = config("com.example.OtherSinkConnector", "other");
    UnwrappedConfig looksLikeDebezium = config("JdbcSink", "primary.key.mode");

    assertThat(SinkProfiles.forTask(DEBEZIUM_TASK, subclass).keepsSpareTask()).isTrue();
    assertThat(SinkProfiles.forTask("com.example.Task", looksLikeDebezium).keepsSpareTask())
        .isFalse();
  }
}
