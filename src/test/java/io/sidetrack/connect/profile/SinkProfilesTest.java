package io.sidetrack.connect.profile;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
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
    "MongoSink, other, MongoDB, false",
    "ClickHouseSink, other, ClickHouse, false",
    "ClickHouseSink, exactlyOnce, ClickHouse, true",
    "com.example.ClickHouseSinkConnector, exactlyOnce, ClickHouseSink, true",
    "com.example.S3SinkConnector, other, S3Sink, true",
    "BigQuerySink, other, BigQuerySink, false",
    "BigQuerySink, deleteEnabled, BigQuerySink, true",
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
  void onlyTheTaskClassDecidesWhetherASpareTaskIsKept() {
    UnwrappedConfig subclass = config("com.example.OtherSinkConnector", "other");
    UnwrappedConfig looksLikeDebezium = config("JdbcSink", "primary.key.mode");

    assertThat(SinkProfiles.forTask(DEBEZIUM_TASK, subclass).keepsSpareTask()).isTrue();
    assertThat(SinkProfiles.forTask("com.example.Task", looksLikeDebezium).keepsSpareTask())
        .isFalse();
  }
}
