package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.IcebergTable;
import io.sidetrack.connect.rig.KafkaTestClient;
import java.util.Map;

/** Iceberg's sink, which writes Parquet files to a Hadoop catalog on the local disk. */
final class IcebergTarget implements Target {
  private final KafkaTestClient kafka;
  private IcebergTable table;

  IcebergTarget(KafkaTestClient kafka) {
    this.kafka = kafka;
  }

  @Override
  public String name() {
    return "Apache Iceberg";
  }

  /**
   * A run ends with a commit, so a short interval keeps the wait for it a small part of the run.
   */
  @Override
  public Map<String, String> prepare(String topic) {
    table = IcebergTable.create();
    Map<String, String> config = table.sinkConfig(kafka, topic);
    config.put("iceberg.control.commit.interval-ms", "1000");
    return config;
  }

  @Override
  public Map<String, String> wrap(Map<String, String> plain, Broker broker, String name) {
    return ConnectorConfigs.wrapBuffered(plain, broker, name);
  }

  @Override
  public boolean hasAtLeast(long rows) {
    return table.count() >= rows;
  }

  @Override
  public long rows() {
    return table.count();
  }
}
