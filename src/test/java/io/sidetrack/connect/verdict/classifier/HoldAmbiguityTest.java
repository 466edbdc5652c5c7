package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.Errors.CLASSIFIER;
import static io.sidetrack.connect.verdict.classifier.Errors.at;
import static io.sidetrack.connect.verdict.classifier.Errors.classify;
import static io.sidetrack.connect.verdict.classifier.Errors.sql;
import static io.sidetrack.connect.verdict.classifier.Errors.wrapped;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoException;
import com.mongodb.MongoSocketOpenException;
import com.mongodb.MongoSocketReadException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.ServerAddress;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpTimeoutException;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientConnectionException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Which holds can be one record's. */
class HoldAmbiguityTest {
  static void assertHeld(ClassifiedError classifiedError, Ambiguity ambiguity) {
    assertThat(classifiedError)
        .extracting(ClassifiedError::verdict, ClassifiedError::ambiguity, ClassifiedError::trait)
        .containsExactly(
            Verdict.HOLD, ambiguity, ambiguity == Ambiguity.NONE ? Trait.WHOLE_SINK : Trait.NONE);
  }

  private static Throwable search(String type) {
    return new Errors.ElasticsearchException("Elasticsearch exception [type=" + type + "]");
  }

  static Stream<Throwable> neverOneRecords() {
    return Stream.of(
        sql("08001"),
        sql("08004"),
        sql("28P01"),
        sql("25006"),
        sql("3D000"),
        sql("53100"),
        sql("53300"),
        sql("57P01"),
        sql("57P03"),
        new SQLException("Server shutdown in progress", "08S01", 1053),
        new ConnectException(),
        new UnknownHostException(),
        new SSLHandshakeException("x"),
        new HttpConnectTimeoutException("x"),
        new SocketTimeoutException("Connect timed out"),
        new RuntimeException("Connection refused"),
        new Errors.HttpException(401),
        new MongoException(11600, "x"),
        new MongoSocketOpenException("x", new ServerAddress(), new IOException()),
        new MongoTimeoutException("No server, caused by {Connection refused}"),
        // Each of these also has a signal that could be one record's.
        new SQLTransientConnectionException("The pool timed out", new ConnectException()),
        new SQLRecoverableException("Link failure", "08S01", new ConnectException()),
        new SQLException("x", "08006", sql("57P01")),
        new SQLException("x", "40001", sql("25006")));
  }

  @ParameterizedTest
  @MethodSource("neverOneRecords")
  void anErrorThatIsNeverOneRecordsHoldsTheSink(Throwable error) {
    assertHeld(classify(wrapped(error)), Ambiguity.NONE);
  }

  static Stream<Throwable> repeatable() {
    return Stream.of(
        sql("42501"),
        sql("42P01"),
        sql("42703"),
        new SQLException("x", "42703", sql("25P02")),
        new SQLException("Cannot alter table t"),
        new SQLException("Got a packet bigger than 'max_allowed_packet' bytes", "08S01", 1153),
        new SQLException("x", "08000", new Errors.MaxAllowedPacketException()),
        new SQLTransientConnectionException("x", "HZ000", new Errors.MaxAllowedPacketException()),
        new Errors.HttpException(403),
        search("cluster_block_exception"),
        new ConfigException("x"),
        new NoClassDefFoundError());
  }

  @ParameterizedTest
  @MethodSource("repeatable")
  void anErrorThatRepeatsForOneRecordHoldsItsTopic(Throwable error) {
    assertHeld(classify(wrapped(error)), Ambiguity.REPEATABLE);
  }

  static Stream<Throwable> load() {
    return Stream.of(
        sql("40001"),
        sql("40P01"),
        sql("55P03"),
        sql("57014"),
        sql("25P02"),
        sql("53200"),
        sql("58030"),
        sql("08003"),
        sql("08S01"),
        new SQLException("x", "08006", new SocketTimeoutException("Read timed out")),
        new SocketException("Connection reset"),
        new SSLException("Connection reset"),
        new IOException("Broken pipe"),
        new HttpTimeoutException("x"),
        new SQLTransientConnectionException("The pool timed out"),
        new Errors.HttpException(408),
        new Errors.HttpException(429),
        new Errors.HttpException(503),
        new RuntimeException("status 503", new IOException("Upstream: connection refused")),
        search("circuit_breaking_exception"),
        search("unavailable_shards_exception"),
        new MongoException(6, "x"),
        new MongoSocketReadException("x", new ServerAddress()));
  }

  @ParameterizedTest
  @MethodSource("load")
  void anErrorThatMayBeLoadHoldsItsTopic(Throwable error) {
    assertHeld(classify(wrapped(error)), Ambiguity.LOAD);
  }

  @Test
  void aRecordsOwnWordsCannotTurnAResetIntoARefusal() {
    Throwable error = new SocketException("Connection reset while sending: connection refused");

    assertHeld(CLASSIFIER.classify(error, Errors.put("connection refused")), Ambiguity.LOAD);
  }

  @ParameterizedTest
  @CsvSource({
    "401, NONE",
    "403, REPEATABLE",
    "404, REPEATABLE",
    "422, REPEATABLE",
    "429, LOAD",
    "500, LOAD",
    "503, LOAD"
  })
  void aRegistrysAnswerCountsBeforeAnEarlierRefusal(String status, Ambiguity ambiguity) {
    assertRegistry(
        new RegistryUnavailableException(status, "x", new ConnectException()), ambiguity);
    // This is how the error of another vendor's converter arrives.
    Throwable cause = new Errors.HttpException(Integer.parseInt(status));
    assertRegistry(new RegistryUnavailableException("unreachable", "x", cause), ambiguity);
  }

  @Test
  void aRegistryThatGaveNoAnswerIsClassifiedByTheCause() {
    assertRegistry(
        new RegistryUnavailableException("unreachable", "x", new ConnectException()),
        Ambiguity.NONE);
    assertRegistry(
        new RegistryUnavailableException("unreachable", "x", new SocketTimeoutException()),
        Ambiguity.LOAD);
  }

  private static void assertRegistry(Throwable error, Ambiguity ambiguity) {
    for (Stage stage : Stage.values()) {
      assertThat(CLASSIFIER.classify(error, at(stage)))
          .extracting(ClassifiedError::verdict, ClassifiedError::ambiguity, ClassifiedError::trait)
          .containsExactly(Verdict.HOLD, ambiguity, Trait.NONE);
    }
  }

  @Test
  void aFailedStartAndAnUnknownErrorAreNotAmbiguous() {
    assertHeld(CLASSIFIER.classifyTaskFailure(sql("42P01"), "Task"), Ambiguity.NONE);
    assertThat(classify(sql("P0001")).ambiguity()).isEqualTo(Ambiguity.NONE);
  }
}
