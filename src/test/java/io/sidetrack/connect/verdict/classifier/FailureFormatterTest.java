package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.Errors.CLASSIFIER;
import static io.sidetrack.connect.verdict.classifier.Errors.NO_SECRETS;
import static io.sidetrack.connect.verdict.classifier.Errors.at;
import static io.sidetrack.connect.verdict.classifier.Errors.classify;
import static io.sidetrack.connect.verdict.classifier.Errors.postgres;
import static io.sidetrack.connect.verdict.classifier.Errors.put;
import static io.sidetrack.connect.verdict.classifier.Errors.sql;
import static io.sidetrack.connect.verdict.classifier.Errors.wrapped;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.expression.RuleViolationException;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.SecretRedactor;
import io.sidetrack.connect.verdict.Stage;
import java.io.CharConversionException;
import java.net.SocketException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What a failure says, and what it must not. */
class FailureFormatterTest {
  private static final String VALUE = "ada@example.com";

  static Stream<Arguments> errorsThatQuoteAValue() {
    return Stream.of(
        Arguments.of(
            postgres("C23514", "Mviolates", "DFailing row contains (" + VALUE + ")", "npositive"),
            "The row breaks a constraint (23514): constraint \"positive\""),
        Arguments.of(
            postgres("C23502", "Mnull value", "D(" + VALUE + ")", "cname", "torders"),
            "The row breaks a constraint (23502): column \"name\" of \"orders\""),
        Arguments.of(
            postgres("C22P02", "Minvalid input syntax for type bigint: \"" + VALUE + '"'),
            "The target refuses a value (22P02): invalid input syntax for type bigint"),
        Arguments.of(
            new SQLException("Duplicate entry '" + VALUE + "' for key 'email'", "23000", 1062),
            "Duplicate key (23000): key 'email'"),
        Arguments.of(
            new SQLException("Odd words about " + VALUE, "22007", 1292),
            "The target refuses a value (22007): error 1292"),
        Arguments.of(new SQLException(VALUE, "22007"), "The target refuses a value (22007)"),
        Arguments.of(
            new Errors.NoStackTraceDlqException(
                "v=1, code=11000, message=E11000 duplicate key error collection: a.b index: email_1 dup key: "
                    + VALUE),
            "Duplicate key (11000): index: email_1"),
        Arguments.of(
            new RuleViolationException("positive", VALUE), "The record breaks a rule (positive)"),
        Arguments.of(
            new SocketException(VALUE), "The connection failed or timed out: SocketException"));
  }

  @ParameterizedTest
  @MethodSource("errorsThatQuoteAValue")
  void theSummaryNamesTheSchemaAndNoValue(Throwable error, String summary) {
    Failure failure = classify(wrapped(error)).failure();

    assertThat(failure.summary()).isEqualTo(summary);
    assertThat(failure.rootCause()).startsWith(error.getClass().getName() + ": ").contains(VALUE);
  }

  @ParameterizedTest
  @MethodSource("errorsThatQuoteAValue")
  void withoutValuesNoPartHoldsOne(Throwable error, String summary) {
    ClassifiedError classifiedError =
        new ErrorClassifier(List.of(), NO_SECRETS, false)
            .classify(new ConnectException(VALUE, error), put());

    assertThat(classifiedError.toString()).doesNotContain(VALUE);
    assertThat(classifiedError.failure().message()).isEqualTo(summary);
    assertThat(classifiedError.failure().rootCause()).endsWith(summary);
  }

  @Test
  void anUnknownErrorIsSummedUpByItsPlace() {
    Throwable error = new IllegalStateException(VALUE);
    error.setStackTrace(
        new StackTraceElement[] {
          new StackTraceElement(null, "java.base", null, "java.util.Objects", "check", null, 1),
          new StackTraceElement("com.example.Writer", "bind", "Writer.java", 42)
        });

    assertThat(classify(wrapped(error)).failure().summary())
        .isEqualTo("Unknown error: IllegalStateException in Writer.bind:42");
    assertThat(CLASSIFIER.classify(error, at(Stage.KEY_CONVERTER)).failure().summary())
        .isEqualTo("The bytes cannot be decoded: IllegalStateException in Writer.bind");
    error.setStackTrace(new StackTraceElement[0]);
    assertThat(classify(error).failure().summary())
        .isEqualTo("Unknown error: IllegalStateException");
  }

  @Test
  void aParsersRefusalHasNoFrames() {
    Failure failure =
        CLASSIFIER
            .classify(wrapped(new CharConversionException("x")), at(Stage.VALUE_CONVERTER))
            .failure();

    assertThat(failure.summary()).isEqualTo("The bytes cannot be decoded: CharConversionException");
    assertThat(failure.stackTrace()).endsWith("CharConversionException: x");
  }

  @Test
  void theDecisiveCauseIsTheInnermostWithTheFirstCode() {
    SQLException error =
        new SQLException("outer", "P0001", new SQLException("inner", "P0001", sql("P0002")));

    assertThat(classify(error).failure().rootCause()).endsWith("inner");
    assertThat(
            classify(new SQLException("outer", "23514", new SQLException("inner", "23514")))
                .failure()
                .rootCause())
        .endsWith("inner");
  }

  @Test
  void likeFailuresShareAFingerprint() {
    String one = classify(postgres("C23514", "Mrow 1", "npositive")).failure().fingerprint();

    assertThat(classify(wrapped(postgres("C23514", "Mrow 2", "npositive"))).failure().fingerprint())
        .isEqualTo(one);
    assertThat(classify(postgres("C23514", "Mrow 1", "nshort")).failure().fingerprint())
        .isNotEqualTo(one);
  }

  @Test
  void anExceptionWithNoMessageIsStillDescribed() {
    Failure failure = classify(new ConnectException((String) null)).failure();

    assertThat(failure.message()).isEmpty();
    assertThat(failure.rootCause()).isEqualTo(ConnectException.class.getName());
    assertThat(failure.stage()).isEqualTo("TASK_PUT");
    assertThat(failure.component()).isEqualTo("com.example.Part");
  }

  @Test
  void theTraceHasAFewCausesAndTheDecisiveCausesTopFrames() {
    Throwable error = sql("23514");
    for (int i = 0; i < 10; i++) {
      error = wrapped(error);
    }

    List<String> lines = classify(error).failure().stackTrace().lines().toList();

    assertThat(lines).hasSize(13);
    assertThat(lines.get(0)).isEqualTo(error.toString());
    assertThat(lines.get(6)).isEqualTo("Caused by: java.sql.SQLException: Refused");
    assertThat(lines.subList(7, 13)).allMatch(line -> line.startsWith("\tat "));
    assertThat(classify(new RuleViolationException("a", "b")).failure().stackTrace())
        .hasLineCount(1);
  }

  @Test
  void aLongMessageIsCutBetweenCharacters() {
    String fits = "x".repeat(4096);
    assertThat(classify(new ConnectException(fits)).failure().message()).isEqualTo(fits);
    assertThat(classify(new ConnectException(fits + "y")).failure().message())
        .isEqualTo(fits + "...");
    assertThat(classify(new ConnectException(fits.substring(1) + "😀")).failure().message())
        .isEqualTo(fits.substring(1) + "...");
  }

  @Test
  void aSecretIsHiddenEvenWhereTheCutWouldSplitIt() {
    ErrorClassifier classifier =
        new ErrorClassifier(
            List.of(), new SecretRedactor(Map.of("password", "hunter2"), Set.of()), true);

    ClassifiedError classifiedError =
        classifier.classify(new ConnectException("x".repeat(196) + "hunter2"), put());

    assertThat(classifiedError.toString()).doesNotContain("hunt");
  }
}
