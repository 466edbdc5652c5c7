package io.sidetrack.connect.profile;

import static io.sidetrack.connect.profile.IcebergErrors.failedWrite;
import static io.sidetrack.connect.profile.IcebergErrors.frequentNull;
import static io.sidetrack.connect.profile.IcebergErrors.nullInRequiredColumn;
import static io.sidetrack.connect.profile.IcebergErrors.textInNumber;
import static io.sidetrack.connect.profile.IcebergErrors.thrownIn;
import static io.sidetrack.connect.profile.IcebergErrors.unwritableFile;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.profile.BufferedProfile.ControlGroup;
import io.sidetrack.connect.profile.BufferedProfile.PutDiagnosis.AnyRecord;
import io.sidetrack.connect.profile.BufferedProfile.PutDiagnosis.NoRecord;
import io.sidetrack.connect.profile.BufferedProfile.PutDiagnosis.OneRecord;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IcebergProfileTest {
  private static final List<SinkRecord> BATCH = records(1, 11, 111);

  private static List<SinkRecord> records(long... offsets) {
    return LongStream.of(offsets)
        .mapToObj(offset -> new SinkRecord("orders", 0, null, null, null, Map.of(), offset))
        .toList();
  }

  private static UnwrappedConfig config(String... settings) {
    Map<String, String> config = new HashMap<>();
    config.put("connector.class", "org.apache.iceberg.connect.IcebergSinkConnector");
    config.put("name", "lake");
    config.put("iceberg.tables", "shop.orders");
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      config.put(parts[0], parts[1]);
    }
    return new UnwrappedConfig(config);
  }

  private static BufferedProfile buffered(String... settings) {
    UnwrappedConfig config = config(settings);
    return SinkProfiles.forConfig(config).buffered(config).orElseThrow();
  }

  @ParameterizedTest
  @ValueSource(strings = {"io.tabular.iceberg.connect.IcebergSinkConnector", "IcebergSink"})
  void anotherVendorsSinkIsStillRefused(String connectorClass) {
    UnwrappedConfig config = config("connector.class=" + connectorClass);
    SinkProfile profile = SinkProfiles.forConfig(config);

    assertThat(profile.ownsOffsets(config)).isTrue();
    assertThat(profile.buffered(config)).isEmpty();
  }

  @Test
  void aConversionErrorIsHarmless() {
    assertThat(buffered().diagnose(failedWrite(11, textInNumber("n/a")), BATCH))
        .isEqualTo(new OneRecord(1, true));
  }

  @Test
  void aConversionErrorIsNotHarmlessIfAnotherTableMayHaveTheRecord() {
    BufferedProfile twoTables = buffered("iceberg.tables=shop.orders, shop.audit");

    assertThat(twoTables.diagnose(failedWrite(1, textInNumber("n/a")), BATCH))
        .isEqualTo(new OneRecord(0, false));
  }

  @Test
  void anErrorOfTheFileWriterLeavesTheTaskUnsound() {
    for (Throwable cause :
        List.of(
            nullInRequiredColumn(), frequentNull(), unwritableFile("parquet.ParquetWriter.add"))) {
      assertThat(buffered().diagnose(failedWrite(111, cause), BATCH))
          .isEqualTo(new OneRecord(2, false));
    }
  }

  @Test
  void noRecordIsBlamedUnlessTheErrorNamesExactlyOne() {
    Throwable error = failedWrite(7, textInNumber("n/a"));

    assertThat(buffered().diagnose(error, BATCH)).isEqualTo(new AnyRecord());
    assertThat(buffered().diagnose(error, records(7, 7))).isEqualTo(new AnyRecord());
  }

  @Test
  void aFailedCommitIsNoRecordsFault() {
    for (Throwable error :
        List.of(
            unwritableFile("connect.channel.CommitterImpl.processControlEvents"),
            thrownIn(new IllegalStateException(), "connect.channel.CommitterImpl.startWorker"),
            new ProducerFencedException("There is a newer producer"))) {
      assertThat(buffered().diagnose(error, BATCH)).isEqualTo(new NoRecord());
    }
  }

  @Test
  void anyRecordMayHaveAskedForAMissingTable() {
    Throwable missing =
        thrownIn(
            new RuntimeException("Table does not exist: shop.orders"),
            "connect.data.IcebergWriterFactory.createWriter",
            "connect.channel.CommitterImpl.save");

    assertThat(buffered().diagnose(missing, BATCH)).isEqualTo(new AnyRecord());
  }

  @Test
  void theCommitsTimeAndGroupFollowTheConfig() {
    BufferedProfile custom =
        buffered(
            "iceberg.control.commit.interval-ms=1000",
            "iceberg.control.topic=control",
            "iceberg.connect.group-id=mine");

    assertThat(buffered().commitsWithin()).contains(Duration.ofSeconds(330));
    assertThat(custom.commitsWithin()).contains(Duration.ofSeconds(31));
    assertThat(buffered().controlGroup())
        .contains(new ControlGroup("connect-lake-coord", "control-iceberg"));
    assertThat(custom.controlGroup()).contains(new ControlGroup("mine-coord", "control"));
  }

  @Test
  void eachTasksScoutHasATransactionalIdOfItsOwn() {
    String key = "iceberg.coordinator.transactional.suffix";

    assertThat(buffered().scoutSettings(Map.of(key, "-txn-a-1")))
        .contains(Map.of(key, "-txn-a-1-scout"));
  }

  @ParameterizedTest
  @CsvSource({
    "name=lake, tasks.max=2, false",
    "iceberg.connect.group-id=connect-lake, tasks.max=2, false",
    "iceberg.connect.group-id=mine, consumer.override.group.id=mine, false",
    "iceberg.connect.group-id=mine, name=, false",
    "iceberg.connect.group-id=mine, tasks.max=2, true",
    "consumer.override.group.id=mine, tasks.max=2, true",
    "iceberg.tables.write-props.write.parquet.shred-variants=true, tasks.max=2, true"
  })
  void anotherGroupAndLateWritesAreUnsafe(String first, String second, boolean unsafe) {
    UnwrappedConfig config = config(first, second);

    assertThat(SinkProfiles.forConfig(config).unsafeSettings(config)).hasSize(unsafe ? 1 : 0);
  }
}
