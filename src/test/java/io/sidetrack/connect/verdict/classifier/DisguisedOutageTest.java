package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.Errors.CLASSIFIER;
import static io.sidetrack.connect.verdict.classifier.Errors.at;
import static io.sidetrack.connect.verdict.classifier.Errors.classify;
import static io.sidetrack.connect.verdict.classifier.Errors.postgres;
import static io.sidetrack.connect.verdict.classifier.Errors.put;
import static io.sidetrack.connect.verdict.classifier.Errors.sql;
import static io.sidetrack.connect.verdict.classifier.Errors.wrapped;
import static io.sidetrack.connect.verdict.classifier.HoldAmbiguityTest.assertHeld;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.expression.RuleViolationException;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** Codes that a target gives both to bad data and to an outage. */
public class DisguisedOutageTest {
  private static final String NO_PARTITION = "no partition of relation \"orders\" found for row";
  private static final String WRAPAROUND =
      "database is not accepting commands to avoid wraparound data loss in database \"shop\"";
  private static final String SHARD_LIMIT =
      "Validation Failed: 1: this action would add [2] total shards, but this cluster currently"
          + " has [1000]/[1000] maximum shards open;";

  /** Has the getters of both versions of the AWS SDK. */
  public static final class AwsException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String code;
    private final boolean throttling;

    AwsException(String code, boolean throttling) {
      this.code = code;
      this.throttling = throttling;
    }

    public int statusCode() {
      return 400;
    }

    public String getErrorCode() {
      return code;
    }

    public boolean isThrottlingException() {
      return throttling;
    }
  }

  private static void assertDead(ClassifiedError classifiedError, Ambiguity ambiguity) {
    assertThat(classifiedError)
        .extracting(ClassifiedError::verdict, ClassifiedError::ambiguity)
        .containsExactly(Verdict.DEAD_LETTER, ambiguity);
  }

  private static Throwable search(String type, String reason) {
    return new Errors.ElasticsearchException(
        "OpenSearch exception [type=" + type + ", reason=" + reason + "]");
  }

  @Test
  void aMissingPartitionIsHeldInAnyLanguageAndKeepsItsSummary() {
    SQLException german = postgres("C23514", "Mkeine Partition", "torders", "RExecFindPartition");
    ClassifiedError classifiedError =
        classify(wrapped(new BatchUpdateException("Batch entry 0", "23514", new int[0], german)));

    assertHeld(classifiedError, Ambiguity.REPEATABLE);
    assertThat(classifiedError.failure().summary())
        .isEqualTo("The row breaks a constraint (23514)");
    assertThat(classifiedError.advice()).contains("no partition");
  }

  @Test
  void aMissingPartitionIsHeldWhenOnlyTheMessageSurvives() {
    assertHeld(classify(new SQLException("ERROR: " + NO_PARTITION, "23514")), Ambiguity.REPEATABLE);
    assertHeld(classify(new SQLException("Chain: ERROR: " + NO_PARTITION)), Ambiguity.REPEATABLE);
  }

  @Test
  void aBrokenCheckIsADeadLetterWhateverItQuotes() {
    assertDead(classify(postgres("C23514", "M" + NO_PARTITION, "npositive")), Ambiguity.NONE);
    assertDead(classify(postgres("C23514", "MToo cheap", "Rexec_stmt_raise")), Ambiguity.NONE);
    assertDead(classify(sql("23514")), Ambiguity.NONE);
  }

  @Test
  void wraparoundProtectionHoldsTheSink() {
    assertHeld(classify(postgres("C54000", "Mx", "RGetNewTransactionId")), Ambiguity.NONE);
    assertHeld(classify(new SQLException(WRAPAROUND, "54000")), Ambiguity.NONE);
    assertHeld(classify(new SQLException(WRAPAROUND)), Ambiguity.NONE);
  }

  @Test
  void aRowThatIsTooLargeIsADeadLetter() {
    assertDead(classify(postgres("C54000", "Mx", "Rindex_form_tuple")), Ambiguity.NONE);
    assertDead(
        classify(new SQLException("index row requires 9000 bytes", "54000")), Ambiguity.NONE);
    assertDead(classify(sql("54000")), Ambiguity.REPEATABLE);
  }

  @Test
  void anExhaustedSequenceIsHeld() {
    ClassifiedError classifiedError =
        classify(postgres("C2200H", "Mnextval: reached maximum value"));

    assertHeld(classifiedError, Ambiguity.REPEATABLE);
    assertThat(classifiedError.failure().summary()).isEqualTo("The target refuses a value (2200H)");
  }

  @Test
  void throttlingWithStatus400MayBeLoad() {
    assertHeld(classify(new AwsException("", true)), Ambiguity.LOAD);
    assertHeld(classify(new AwsException("ThrottlingException", false)), Ambiguity.LOAD);
    assertHeld(classify(new RuntimeException("Rate exceeded (Status Code: 400)")), Ambiguity.LOAD);
  }

  @Test
  void anyOther400IsADeadLetterThatMayBeAnOutage() {
    assertDead(classify(new AwsException("ValidationException", false)), Ambiguity.REPEATABLE);
    assertDead(classify(new Errors.HttpException(400)), Ambiguity.REPEATABLE);
    assertDead(classify(new Errors.HttpException(422)), Ambiguity.NONE);

    Throwable explained = search("mapper_parsing_exception", "x");
    explained.addSuppressed(new Errors.HttpException(400));
    assertDead(classify(explained), Ambiguity.NONE);
  }

  @Test
  void theShardLimitIsHeld() {
    assertHeld(classify(search("illegal_argument_exception", SHARD_LIMIT)), Ambiguity.REPEATABLE);
    assertHeld(classify(search("validation_exception", SHARD_LIMIT)), Ambiguity.REPEATABLE);
    assertHeld(classify(new RuntimeException("HTTP/1.1 400 " + SHARD_LIMIT)), Ambiguity.REPEATABLE);
    assertHeld(classify(new RuntimeException(SHARD_LIMIT)), Ambiguity.REPEATABLE);
    assertDead(classify(search("illegal_argument_exception", "x")), Ambiguity.NONE);
  }

  @Test
  void aRecordCannotPassItselfOffAsAnOutage() {
    assertDead(
        CLASSIFIER.classify(new SQLException(NO_PARTITION, "23514"), put(NO_PARTITION)),
        Ambiguity.NONE);
    assertDead(
        CLASSIFIER.classify(new SQLException("index row: " + WRAPAROUND, "54000"), put(WRAPAROUND)),
        Ambiguity.NONE);
    assertDead(
        CLASSIFIER.classify(new RuntimeException("status 400: Throttled"), put("Throttled")),
        Ambiguity.REPEATABLE);
    assertDead(
        CLASSIFIER.classify(search("illegal_argument_exception", SHARD_LIMIT), put(SHARD_LIMIT)),
        Ambiguity.NONE);
    assertDead(classify(new SQLException(WRAPAROUND, "22P02")), Ambiguity.NONE);
    assertDead(
        CLASSIFIER.classify(new RuntimeException(WRAPAROUND), at(Stage.VALUE_CONVERTER)),
        Ambiguity.NONE);
  }

  @Test
  void aValidateRuleMayHaveAnyName() {
    assertDead(classify(new RuleViolationException("2200H", "x")), Ambiguity.NONE);
  }
}
