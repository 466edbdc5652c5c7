package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.profile.IcebergErrors.failedWrite;
import static io.sidetrack.connect.profile.IcebergErrors.frequentNull;
import static io.sidetrack.connect.profile.IcebergErrors.nullInRequiredColumn;
import static io.sidetrack.connect.profile.IcebergErrors.textInNumber;
import static io.sidetrack.connect.profile.IcebergErrors.thrownIn;
import static io.sidetrack.connect.profile.IcebergErrors.unwritableFile;
import static io.sidetrack.connect.verdict.classifier.Errors.CLASSIFIER;
import static io.sidetrack.connect.verdict.classifier.Errors.classify;
import static io.sidetrack.connect.verdict.classifier.Errors.put;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.classifier.SinkWordingsTest.AmazonS3Exception;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.junit.jupiter.api.Test;

class IcebergVerdictsTest {
  private static final String LOAD_TABLE = "connect.data.IcebergWriterFactory.createWriter";
  private static final String CONTROL = "connect.channel.CommitterImpl.processControlEvents";

  static final class NoSuchTableException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  static final class NotRunningException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  static final class ServiceUnavailableException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private static void assertIsDeadLetter(ClassifiedError error, String summary) {
    assertThat(error.verdict()).isEqualTo(Verdict.DEAD_LETTER);
    assertThat(error.ambiguity()).isEqualTo(Ambiguity.NONE);
    assertThat(error.failure().summary()).isEqualTo(summary);
  }

  private static void assertIsHeld(Throwable thrown, String code, Ambiguity ambiguity) {
    ClassifiedError error = classify(thrown);
    assertThat(error.verdict()).isEqualTo(Verdict.HOLD);
    assertThat(error.failure().code()).isEqualTo(code);
    assertThat(error.ambiguity()).isEqualTo(ambiguity);
  }

  @Test
  void aNullHasOneFingerprintInEachFormatAndWithoutAStackTrace() {
    Throwable inAvro =
        new RuntimeException(
            thrownIn(
                new IllegalArgumentException("Cannot write null to required string column"),
                "avro.ValueWriters$StringWriter.write"));

    for (Throwable cause : List.of(nullInRequiredColumn(), frequentNull(), inAvro)) {
      assertIsDeadLetter(
          classify(failedWrite(7, cause)), "The row breaks a constraint (null-in-required-column)");
    }
  }

  @Test
  void textInANumberIsADeadLetterWhateverItSays() {
    for (String text : List.of("n/a", "connection refused", "HTTP 503")) {
      assertIsDeadLetter(
          CLASSIFIER.classify(failedWrite(7, textInNumber(text)), put(Map.of("amount", text))),
          "The target refuses a value (wrong-type): it cannot be converted to a long");
    }
  }

  @Test
  void aDecimalWithTooManyDigitsIsADeadLetter() {
    Throwable cause =
        thrownIn(
            new IllegalArgumentException("Cannot write value as decimal(4,2), too large: 12345.60"),
            "parquet.ParquetValueWriters$IntegerDecimalWriter.write");

    assertIsDeadLetter(
        classify(failedWrite(7, cause)),
        "The target refuses a value (value-does-not-fit): it does not have its column's precision"
            + " or length");
  }

  @Test
  void aValueWithNoPlaceForTheRouteFieldIsADeadLetter() {
    Throwable error =
        thrownIn(
            new UnsupportedOperationException("Cannot extract value from type: java.lang.String"),
            "connect.data.RecordUtils.extractFromRecordValue");

    assertIsDeadLetter(
        classify(error),
        "The target refuses a value (wrong-type): the route field is not inside a struct or a map");
  }

  @Test
  void failedIoHoldsTheSinkEvenIfItNamesARecord() {
    assertIsHeld(unwritableFile(CONTROL), "io-error", Ambiguity.NONE);
    assertIsHeld(
        failedWrite(7, unwritableFile("parquet.ParquetWriter.add")), "io-error", Ambiguity.NONE);
  }

  @Test
  void failedCommitsAndCatalogsHoldTheSink() {
    assertIsHeld(thrownIn(new NotRunningException(), CONTROL), "commit-failed", Ambiguity.NONE);
    assertIsHeld(
        thrownIn(new ProducerFencedException("Fenced"), "connect.channel.Channel.send"),
        "commit-failed",
        Ambiguity.NONE);
    assertIsHeld(
        thrownIn(new ServiceUnavailableException(), LOAD_TABLE), "catalog-error", Ambiguity.NONE);
  }

  @Test
  void whatSomeRecordsAloneMayAskForIsAnAmbiguousHold() {
    Throwable unsupported =
        thrownIn(
            new UnsupportedOperationException("Unsupported type: TIMESTAMP_NANO"),
            "connect.data.RecordConverter.convertValue",
            "connect.data.RecordConverter.convert");

    assertIsHeld(
        thrownIn(new NoSuchTableException(), LOAD_TABLE), "no-such-table", Ambiguity.REPEATABLE);
    assertIsHeld(failedWrite(7, unsupported), "unsupported-column", Ambiguity.REPEATABLE);
  }

  @Test
  void theStoragesBadRequestIsNotTheRowsFault() {
    assertIsHeld(
        failedWrite(7, new AmazonS3Exception(400, "KMS.DisabledException")),
        "400",
        Ambiguity.REPEATABLE);
  }

  @Test
  void anErrorThatMayNotBeThisRowsStaysUnknown() {
    Throwable elsewhere = thrownIn(new NullPointerException(), "aws.s3.S3OutputStream.write");
    Throwable ofEarlierRow =
        thrownIn(
            new NullPointerException(),
            "parquet.ParquetValueWriters$StringWriter.write",
            "io.BufferedFileAppender.initialize");

    assertThat(classify(failedWrite(7, elsewhere)).trait()).isEqualTo(Trait.UNKNOWN);
    assertThat(classify(failedWrite(7, ofEarlierRow)).trait()).isEqualTo(Trait.UNKNOWN);
  }

  @Test
  void anotherSinksErrorsOfTheSameNamesStayUnknown() {
    assertThat(classify(new NoSuchTableException()).trait()).isEqualTo(Trait.UNKNOWN);
    assertThat(classify(new UncheckedIOException(new IOException())).trait())
        .isEqualTo(Trait.UNKNOWN);
  }
}
