package io.sidetrack.connect.profile;

import static io.sidetrack.connect.profile.BufferedSinkSettingsTest.CLICKHOUSE;
import static io.sidetrack.connect.profile.BufferedSinkSettingsTest.S3;
import static io.sidetrack.connect.profile.BufferedSinkSettingsTest.SNOWFLAKE;
import static io.sidetrack.connect.profile.BufferedSinkSettingsTest.buffered;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.profile.BufferedProfile.PutDiagnosis;
import io.sidetrack.connect.profile.BufferedProfile.PutDiagnosis.AlreadyWritten;
import io.sidetrack.connect.profile.BufferedProfile.PutDiagnosis.AnyRecord;
import io.sidetrack.connect.profile.BufferedProfile.PutDiagnosis.Fatal;
import io.sidetrack.connect.profile.BufferedProfile.PutDiagnosis.NoRecord;
import io.sidetrack.connect.profile.BufferedProfile.PutDiagnosis.OneRecord;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What the profiles make of an exception from {@code put}. The exceptions have the shapes that the
 * sources of Confluent's S3 sink 12.1.9, Snowflake's 4.1.0 and ClickHouse's 1.5.0 give them.
 */
class BufferedSinkDiagnosisTest {
  private static final SinkRecord ORDER = new SinkRecord("t", 0, null, "k", null, "{}", 7);
  private static final SinkRecord TOMBSTONE = new SinkRecord("t", 0, null, "k", null, null, 8);

  static class SdkException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  static final class S3Exception extends SdkException {
    private static final long serialVersionUID = 1L;
  }

  static final class ClientException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private static PutDiagnosis diagnose(String sink, Throwable error) {
    return buffered(sink).diagnose(error, List.of(ORDER));
  }

  private static Throwable thrownBy(String className, Throwable error) {
    error.setStackTrace(new StackTraceElement[] {new StackTraceElement(className, "run", null, 1)});
    return error;
  }

  private static Throwable clickHouse(Throwable cause) {
    return new RuntimeException("Number of records: 1", cause);
  }

  private static Throwable clickHouseInsert(Throwable cause) {
    return clickHouse(
        new RuntimeException(
            "Topic: [t], Partition: [0], MinOffset: [7], MaxOffset: [7], (QueryId: [q])", cause));
  }

  @Test
  void s3RefusesTheFirstTombstoneOfABatchAndStaysSound() {
    Throwable error =
        new ConnectException(
            "Null valued records are not writeable with current behavior.on.null.values 'settings.");

    assertThat(buffered(S3).diagnose(error, List.of(ORDER, TOMBSTONE, ORDER, TOMBSTONE)))
        .isEqualTo(new OneRecord(1, true));
  }

  @Test
  void noRecordCausesAnErrorOfTheStoreButAnyCanCauseOneOfThePartitioner() {
    assertThat(diagnose(S3, new ConnectException(new IOException(new S3Exception()))))
        .isEqualTo(new NoRecord());
    assertThat(diagnose(S3, new NullPointerException())).isEqualTo(new AnyRecord());
  }

  @Test
  void snowflakesRefusalOfARecordIsNeverHarmless() {
    Throwable invalid =
        new DataException("Error inserting Records using Streaming API with msg:Validation failed");
    Throwable noColumnType =
        thrownBy(
            "com.snowflake.kafka.connector.internal.schemaevolution.TableSchemaResolver",
            new RuntimeException());

    assertThat(diagnose(SNOWFLAKE, invalid)).isEqualTo(new OneRecord(0, false));
    assertThat(diagnose(SNOWFLAKE, noColumnType)).isEqualTo(new OneRecord(0, false));
    assertThat(buffered(SNOWFLAKE).awaitsCommitAfterFailure()).isTrue();
  }

  @Test
  void aFailureOfSnowflakesChannelBlamesNoRecord() {
    Throwable error =
        new ConnectException("Channel c failed after 5 consecutive recovery attempts");

    assertThat(diagnose(SNOWFLAKE, error)).isEqualTo(new NoRecord());
  }

  @Test
  void rowsThatSnowflakeOnlyCountsAsRefusedAreFatalButARecordCannotSaySo() {
    String counted =
        "[SF_KAFKA_CONNECTOR] Exception: Channel error count threshold exceeded\nError Code: 5030\n";
    Throwable quoting =
        new DataException("Error inserting Records using Streaming API with msg:" + counted);

    assertThat(buffered(SNOWFLAKE).diagnose(new ConnectException(counted), List.of()))
        .isInstanceOf(Fatal.class);
    assertThat(diagnose(SNOWFLAKE, quoting)).isInstanceOf(OneRecord.class);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "BEFORE_PROCESSING: ERROR State given [1] records for topic: [t]",
        "AFTER_PROCESSING: State MISMATCH as batch already processed - skipping [1] records"
      })
  void aRecordBelowClickHousesStoredRangeIsAlreadyWritten(String message) {
    assertThat(diagnose(CLICKHOUSE, clickHouse(new RuntimeException(message))))
        .isEqualTo(new AlreadyWritten());
  }

  @Test
  void clickHouseBlamesARecordThatWasCertainlyNotWritten() {
    assertThat(
            List.of(
                clickHouseInsert(
                    new ExecutionException(
                        new IOException("Code: 27. DB::Exception: Cannot parse"))),
                clickHouseInsert(new RuntimeException("Data schema validation failed.")),
                clickHouseInsert(new DataException("Failed to write", new ClassCastException())),
                thrownBy("com.clickhouse.kafka.connect.sink.data.Record", new DataException("No"))))
        .allSatisfy(
            error -> assertThat(diagnose(CLICKHOUSE, error)).isEqualTo(new OneRecord(0, true)));
  }

  @Test
  void clickHouseBlamesNoRecordThatMayHaveBeenWritten() {
    assertThat(
            List.of(
                clickHouseInsert(new SocketTimeoutException()),
                clickHouseInsert(new ClientException()),
                clickHouseInsert(new RetriableException("ClickHouse insert timed out after 1")),
                clickHouseInsert(new RuntimeException("Code: 319. DB::Exception: Unknown status")),
                clickHouseInsert(
                    new RuntimeException("Code: 6. DB::Exception: No: while pushing to view v")),
                clickHouse(new RuntimeException("Code: 497. DB::Exception: the state's table")),
                clickHouse(new RuntimeException("BEFORE_PROCESSING: State CONTAINS given [1]"))))
        .allSatisfy(error -> assertThat(diagnose(CLICKHOUSE, error)).isEqualTo(new NoRecord()));
  }
}
