package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.Errors.classify;
import static io.sidetrack.connect.verdict.classifier.HoldAmbiguityTest.assertHeld;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.classifier.Errors.JDBCConnectionException;
import java.net.ConnectException;
import java.net.SocketException;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.SQLInvalidAuthorizationSpecException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;
import java.sql.SQLTransientConnectionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An SQLState outranks the class of the exception that carries it. */
class SqlStatePrecedenceTest {
  static Stream<Throwable> triggerRefusals() {
    SQLException mariaDb = new SQLTransientConnectionException("No", "45000", 1644);
    return Stream.of(
        mariaDb,
        new BatchUpdateException("No", "45000", 1644, new int[0], mariaDb),
        new JDBCConnectionException(mariaDb),
        new SQLTimeoutException("No", "45000"),
        new SQLRecoverableException("No", "45000"),
        new SQLTransactionRollbackException("No", "45000"),
        new SQLInvalidAuthorizationSpecException("No", "45000"));
  }

  @ParameterizedTest
  @MethodSource("triggerRefusals")
  void aStateThatNoRuleKnowsIsAnUnknownError(Throwable error) {
    assertThat(classify(error))
        .extracting(
            ClassifiedError::verdict, ClassifiedError::trait, found -> found.failure().code())
        .containsExactly(Verdict.RETRY, Trait.UNKNOWN, "45000");
  }

  @Test
  void aStateForBadDataIsADeadLetter() {
    assertThat(classify(new SQLTimeoutException("No", "22003")))
        .extracting(ClassifiedError::verdict, found -> found.failure().code())
        .containsExactly(Verdict.DEAD_LETTER, "22003");
  }

  @Test
  void theClassCountsWhereTheStateSaysNothing() {
    ClassifiedError timeout = classify(new SQLTimeoutException("Interrupted", "70100", 1969));

    assertHeld(timeout, Ambiguity.LOAD);
    assertThat(timeout.failure().summary())
        .isEqualTo("The write lost to a lock, a deadlock or a time limit: error 1969");
    assertHeld(classify(new SQLTimeoutException("x", "HY008")), Ambiguity.LOAD);
    assertHeld(classify(new SQLTransientConnectionException("Failover", "25S03")), Ambiguity.LOAD);
    assertHeld(classify(new JDBCConnectionException(new SQLException("x"))), Ambiguity.LOAD);
  }

  @Test
  void aSocketsErrorIsStillAnOutage() {
    assertHeld(
        classify(new SQLTransientConnectionException("x", "45000", new SocketException())),
        Ambiguity.LOAD);
    assertHeld(
        classify(new SQLTransientConnectionException("x", "45000", new ConnectException())),
        Ambiguity.NONE);
  }

  @Test
  void whereBothHoldTheStateDecidesAndTheCodeStays() {
    ClassifiedError readOnly =
        classify(new SQLInvalidAuthorizationSpecException("x", "25006", 1792));

    assertHeld(readOnly, Ambiguity.NONE);
    assertThat(readOnly.advice()).contains("writable");
    assertThat(readOnly.failure().code()).isEqualTo("credentials");
    assertHeld(classify(new SQLInvalidAuthorizationSpecException("x", "25P02")), Ambiguity.LOAD);
  }
}
