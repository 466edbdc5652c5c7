package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.BufferedSettings;
import java.time.Duration;
import java.util.function.Function;

/** The sinks that keep their own offsets, each with its profile's settings and its model. */
enum BufferedSinkKind {
  ICEBERG(true, true, 5_000L, true, true, IcebergModel::new),
  /** Iceberg's behaviour with the other way of guaranteeing progress, for comparison. */
  ICEBERG_WITHOUT_SCOUT(true, true, 5_000L, true, false, IcebergModel::new),
  S3(false, true, null, false, false, S3Model::new),
  SNOWFLAKE(false, false, 5_000L, true, false, SnowflakeModel::new),
  CLICKHOUSE(false, false, 0L, true, false, ClickHouseModel::new);

  final BufferedSettings settings;
  final Function<BufferedWorkerTask, BufferedSinkModel> model;

  BufferedSinkKind(
      boolean commitsToGroup,
      boolean takesBatches,
      Long commitsWithinMs,
      boolean awaitsCommit,
      boolean hasScout,
      Function<BufferedWorkerTask, BufferedSinkModel> model) {
    Duration within = commitsWithinMs == null ? null : Duration.ofMillis(commitsWithinMs);
    settings =
        new BufferedSettings(
            FakeKafka.REPLAY, commitsToGroup, takesBatches, within, awaitsCommit, hasScout);
    this.model = model;
  }
}
