package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.Errors.classify;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.Verdict;
import java.io.IOException;
import java.net.SocketTimeoutException;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The errors of Confluent's S3 sink 12.1.9, Snowflake's 4.1.0 and ClickHouse's 1.5.0, in the shapes
 * that their sources give them. Wherever a message quotes a record, it has the word "secret".
 */
class BufferedSinkVerdictsTest {
  private static final String PARTITIONERS = "io.confluent.connect.storage.partitioner.";
  private static final String CLICKHOUSE_WRITER =
      "com.clickhouse.kafka.connect.sink.db.ClickHouseWriter";

  static final class PartitionException extends ConnectException {
    private static final long serialVersionUID = 1L;

    PartitionException() {
      super("Error encoding partition.");
    }
  }

  static final class SchemaParseException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private static Throwable thrownBy(String className, String method, Throwable error) {
    error.setStackTrace(
        new StackTraceElement[] {new StackTraceElement(className, method, null, 1)});
    return error;
  }

  private static Throwable snowflake(Throwable cause) {
    return new DataException(
        "Error inserting Records using Streaming API with msg:" + cause.getMessage(), cause);
  }

  private static Throwable clickHouse(Throwable cause) {
    return new RuntimeException(
        "Number of records: 1", new RuntimeException("Topic: [t], Partition: [0]", cause));
  }

  private static void assertIs(Throwable error, Verdict verdict, String code) {
    ClassifiedError classified = classify(error);
    assertThat(classified.verdict()).isEqualTo(verdict);
    assertThat(classified.failure().code()).isEqualTo(code);
    assertThat(classified.failure().summary()).doesNotContain("secret");
  }

  @Test
  void whatS3sSinkCannotPlaceOrWriteIsADeadLetter() {
    String extractor = PARTITIONERS + "TimeBasedPartitioner$RecordFieldTimestampExtractor";
    String avro = "io.confluent.connect.s3.format.avro.AvroRecordWriterProvider$1";

    assertIs(
        new ConnectException(
            "Null valued records are not writeable with current behavior.on.null.values 'settings."),
        Verdict.DEAD_LETTER,
        "null-value");
    assertIs(
        thrownBy(PARTITIONERS + "FieldPartitioner", "encodePartition", new PartitionException()),
        Verdict.DEAD_LETTER,
        "no-partition");
    assertIs(
        thrownBy(extractor, "extract", new IllegalArgumentException("Invalid format: secret")),
        Verdict.DEAD_LETTER,
        "no-timestamp");
    assertIs(
        thrownBy(avro, "write", new SchemaParseException()),
        Verdict.DEAD_LETTER,
        "unwritable-schema");
    assertIs(new ConnectException("Non-existent S3 bucket: b"), Verdict.HOLD, "NoSuchBucket");
  }

  @Test
  void theSameClassesAndWordsFromAnotherSinkStayUnknown() {
    assertThat(classify(new PartitionException()).trait()).isEqualTo(Trait.UNKNOWN);
    assertThat(classify(new SchemaParseException()).trait()).isEqualTo(Trait.UNKNOWN);
    assertThat(classify(new RuntimeException("Table t does not exist")).trait())
        .isEqualTo(Trait.UNKNOWN);
  }

  @Test
  void whatFailsSnowflakesValidationOrConversionIsADeadLetter() {
    assertIs(
        snowflake(new DataException("Validation failed for column N: secret")),
        Verdict.DEAD_LETTER,
        "unfit");
    assertIs(snowflake(new ClassCastException("secret")), Verdict.DEAD_LETTER, "bad-value");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Structural validation error for table T (schema evolution disabled): extraCols=[A], missingNotNull=[] | HOLD
          Schema mismatch after evolution attempt: extraCols=[A], missingNotNull=[] | HOLD
          Structural validation error (schema evolution disabled): extraCols=[], missingNotNull=[A] | DEAD_LETTER
          Validation failed for column N: Structural validation error: extraCols=[secret] | DEAD_LETTER
          """)
  void aColumnThatSnowflakesTableLacksIsHeldAndKeepsItsCode(String message, Verdict verdict) {
    Throwable error = snowflake(new DataException(message));

    assertIs(error, verdict, "unfit");
    assertThat(classify(error).ambiguity())
        .isEqualTo(verdict == Verdict.HOLD ? Ambiguity.REPEATABLE : Ambiguity.NONE);
  }

  @Test
  void aChannelThatSnowflakesSinkCannotRecoverIsAnOutage() {
    assertIs(
        new ConnectException("Channel c_t_0 failed after 5 consecutive recovery attempts"),
        Verdict.HOLD,
        "unavailable");
  }

  @ParameterizedTest
  @CsvSource({
    "27, DEAD_LETTER",
    "131, DEAD_LETTER",
    "469, DEAD_LETTER",
    "60, HOLD",
    "242, HOLD",
    "252, HOLD",
    "319, HOLD",
    "497, HOLD",
    "516, HOLD"
  })
  void clickHousesCodeDecides(String code, Verdict verdict) {
    String message = "Code: " + code + ". DB::Exception: secret Code: 241. DB::Exception";

    assertIs(clickHouse(new IOException(message)), verdict, code);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          An attempt to write null into not nullable column 'id' | DEAD_LETTER | constraint
          Data schema validation failed. | DEAD_LETTER | bad-value
          Failed to write column `id`: cannot convert Kafka value of type STRING | DEAD_LETTER | bad-value
          Table `shop`.`orders` does not exist | HOLD | missing-table
          BEFORE_PROCESSING: State CONTAINS given [1] records | HOLD | aborted
          """)
  void theWordsOfClickHousesSinkDecide(String message, Verdict verdict, String code) {
    assertIs(
        clickHouse(thrownBy(CLICKHOUSE_WRITER, "doInsert", new RuntimeException(message))),
        verdict,
        code);
  }

  @Test
  void aClickHouseErrorThatWasRecognisedBeforeKeepsItsSummary() {
    Throwable timeout =
        new IOException("Code: 209. DB::NetException", new SocketTimeoutException());

    assertThat(classify(clickHouse(timeout)).failure().summary())
        .isEqualTo("The connection failed or timed out: SocketTimeoutException");
  }
}
