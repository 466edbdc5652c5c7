package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.Errors.CLASSIFIER;
import static io.sidetrack.connect.verdict.classifier.Errors.at;
import static io.sidetrack.connect.verdict.classifier.Errors.classify;
import static io.sidetrack.connect.verdict.classifier.Errors.put;
import static io.sidetrack.connect.verdict.classifier.Errors.sql;
import static io.sidetrack.connect.verdict.classifier.Errors.wrapped;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.ServerAddress;
import com.mongodb.bulk.BulkWriteError;
import com.mongodb.bulk.BulkWriteResult;
import io.sidetrack.connect.expression.RuleViolationException;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.UndecodableException;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.reader.CauseChain;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class BuiltInRulesTest {
  private static void assertIs(
      ClassifiedError classifiedError, Verdict verdict, Trait trait, String code) {
    assertThat(
            List.<Object>of(
                classifiedError.verdict(),
                classifiedError.trait(),
                classifiedError.failure().code()))
        .containsExactly(verdict, trait, code);
  }

  @ParameterizedTest
  @CsvSource({
    "22003, 0, DEAD_LETTER, NONE",
    "23514, 0, DEAD_LETTER, NONE",
    "23505, 0, DEAD_LETTER, DUPLICATE_KEY",
    "23000, 1062, DEAD_LETTER, DUPLICATE_KEY",
    "23503, 0, RETRY, NONE",
    "23000, 1452, RETRY, NONE",
    "23000, 547, RETRY, NONE",
    "08001, 0, HOLD, WHOLE_SINK",
    "08006, 0, HOLD, NONE",
    "25006, 0, HOLD, WHOLE_SINK",
    "28P01, 0, HOLD, WHOLE_SINK",
    "53300, 0, HOLD, WHOLE_SINK",
    "57P01, 0, HOLD, WHOLE_SINK",
    "57014, 0, HOLD, NONE",
    "40P01, 0, HOLD, NONE",
    "42501, 0, HOLD, NONE",
    "42P01, 0, HOLD, NONE",
    "42703, 0, HOLD, NONE",
    "25P02, 0, HOLD, NONE",
    "P0001, 0, RETRY, UNKNOWN"
  })
  void sqlStates(String state, int vendor, Verdict verdict, Trait trait) {
    assertIs(classify(wrapped(new SQLException("x", state, vendor))), verdict, trait, state);
  }

  @ParameterizedTest
  @CsvSource({
    "400, DEAD_LETTER, NONE",
    "413, DEAD_LETTER, NONE",
    "401, HOLD, WHOLE_SINK",
    "403, HOLD, NONE",
    "429, HOLD, NONE",
    "503, HOLD, NONE",
    "500, RETRY, UNKNOWN",
    "599, RETRY, UNKNOWN"
  })
  void httpStatusesFromAGetterOrTheMessage(int status, Verdict verdict, Trait trait) {
    String code = Integer.toString(status);
    assertIs(classify(wrapped(new Errors.HttpException(status))), verdict, trait, code);
    assertIs(classify(new ConnectException("Got status code " + status)), verdict, trait, code);
  }

  @Test
  void aNumberThatIsNoErrorStatusIsNoCode() {
    assertIs(classify(new Errors.HttpException(399)), Verdict.RETRY, Trait.UNKNOWN, "");
    assertIs(classify(new Errors.HttpException(600)), Verdict.RETRY, Trait.UNKNOWN, "");
    assertIs(classify(sql("odd")), Verdict.RETRY, Trait.UNKNOWN, "");
    assertIs(classify(new MongoException(0, "x")), Verdict.RETRY, Trait.UNKNOWN, "");
  }

  static MongoBulkWriteException bulk(int code, int index) {
    return new MongoBulkWriteException(
        BulkWriteResult.unacknowledged(),
        List.of(new BulkWriteError(code, "x", new BsonDocument(), index)),
        null,
        new ServerAddress(),
        Set.of());
  }

  @Test
  void mongoCodesFromTheDriverOrTheSinksReport() {
    assertIs(classify(new DataException(bulk(121, 0))), Verdict.DEAD_LETTER, Trait.NONE, "121");
    assertIs(classify(new MongoException(10107, "x")), Verdict.HOLD, Trait.WHOLE_SINK, "10107");
    assertIs(
        classify(new Errors.NoStackTraceDlqException("v=1, code=11000, message=E11000")),
        Verdict.DEAD_LETTER,
        Trait.DUPLICATE_KEY,
        "11000");
    assertIs(
        classify(new DataException(new MongoTimeoutException("x"))),
        Verdict.HOLD,
        Trait.NONE,
        "unreachable");
    assertThat(ErrorClassifier.meansNotAttempted(new Errors.WriteSkippedException())).isTrue();
    assertThat(ErrorClassifier.meansNotAttempted(bulk(121, 0))).isFalse();
  }

  @Test
  void aSearchErrorsTypeCountsBeforeItsStatus() {
    String type = "mapper_parsing_exception";
    String typed = "Elasticsearch exception [type=" + type + ", reason=connection refused]";
    assertIs(
        classify(new Errors.ElasticsearchException(typed)), Verdict.DEAD_LETTER, Trait.NONE, type);
    assertIs(classify(new ConnectException(typed)), Verdict.DEAD_LETTER, Trait.NONE, type);
    // Beside another code free text no longer counts, so the class itself must give the type.
    Exception coded = new Errors.ElasticsearchException(typed);
    coded.addSuppressed(sql("ZZ999"));
    assertIs(classify(coded), Verdict.DEAD_LETTER, Trait.NONE, type);
    assertIs(classify(new Errors.ElasticsearchException("x")), Verdict.HOLD, Trait.NONE, "429");
  }

  @Test
  void codesAreFoundBehindNextAndSuppressedExceptions() {
    SQLException batch = new SQLException("Exception chain");
    batch.setNextException(sql("23514"));
    assertThat(classify(new RetriableException(batch)).verdict()).isEqualTo(Verdict.DEAD_LETTER);

    RuntimeException rollback = new RuntimeException();
    rollback.addSuppressed(wrapped(sql("08003")));
    assertThat(classify(rollback).verdict()).isEqualTo(Verdict.HOLD);
  }

  @Test
  void anOutageOutranksBadDataButAnAbortedTransactionDoesNot() {
    SQLException bad = sql("23514");
    bad.setNextException(sql("25P02"));
    assertThat(classify(bad).verdict()).isEqualTo(Verdict.DEAD_LETTER);

    bad.setNextException(sql("08006"));
    assertThat(classify(bad).verdict()).isEqualTo(Verdict.HOLD);
  }

  @Test
  void aChainThatLoopsOrRunsOnIsCutShort() {
    RuntimeException first = new RuntimeException();
    first.initCause(new RuntimeException(first));
    assertThat(new CauseChain(first).all()).hasSize(2);

    Throwable deep = new RuntimeException();
    for (int i = 0; i < 100; i++) {
      deep = wrapped(deep);
    }
    assertThat(new CauseChain(deep).all()).hasSize(32);
  }

  @Test
  void errorsWithNoCode() {
    assertIs(
        classify(new SQLException("Cannot create table t")),
        Verdict.HOLD,
        Trait.NONE,
        "missing-table");
    assertIs(classify(new ConfigException("x")), Verdict.HOLD, Trait.NONE, "misconfigured");
    assertIs(classify(new NoSuchMethodError()), Verdict.HOLD, Trait.NONE, "broken-plugin");
    assertIs(classify(wrapped(new DataException("x"))), Verdict.DEAD_LETTER, Trait.NONE, "unfit");
    assertIs(
        classify(new DataException(new IllegalStateException())), Verdict.RETRY, Trait.UNKNOWN, "");
    assertIs(classify(new NullPointerException()), Verdict.RETRY, Trait.UNKNOWN, "");
  }

  static Stream<Object> valuesThatQuote() {
    String text = "Connection Refused, status 503";
    Schema schema = SchemaBuilder.struct().field("note", Schema.STRING_SCHEMA).build();
    return Stream.of(
        text,
        text.getBytes(UTF_8),
        ByteBuffer.wrap(text.getBytes(UTF_8)),
        new Struct(schema).put("note", text),
        Map.of("note", List.of(1, text)),
        Map.of(text, 1));
  }

  @ParameterizedTest
  @MethodSource("valuesThatQuote")
  void aRecordCannotPassItselfOffAsAnOutage(Object value) {
    Throwable error = new ConnectException("Cannot store: connection refused, status 503");

    assertThat(CLASSIFIER.classify(error, put("other", value)).trait()).isEqualTo(Trait.UNKNOWN);
  }

  @Test
  void norCanItsKeyOrHeaders() {
    Throwable error = new ConnectException("Broken pipe");
    SinkRecord keyed = new SinkRecord("orders", 0, null, "broken pipe", null, null, 0);
    SinkRecord headed = new SinkRecord("orders", 0, null, null, null, null, 0);
    headed.headers().addString("note", "broken pipe");

    for (SinkRecord record : List.of(keyed, headed)) {
      ErrorContext errorContext = new ErrorContext(Stage.TASK_PUT, "", "orders", List.of(record));
      assertThat(CLASSIFIER.classify(error, errorContext).trait()).isEqualTo(Trait.UNKNOWN);
    }
  }

  @Test
  void textThatNoRecordHoldsIsBelieved() {
    Schema schema = SchemaBuilder.struct().field("note", Schema.STRING_SCHEMA).build();
    ErrorContext errorContext =
        put(
            "a",
            new byte[1],
            ByteBuffer.allocate(1),
            new Struct(schema).put("note", "a"),
            Map.of("a", List.of("b")));
    errorContext.records().get(0).headers().addString("note", "a");

    assertIs(
        CLASSIFIER.classify(new ConnectException("Broken pipe"), errorContext),
        Verdict.HOLD,
        Trait.NONE,
        "unreachable");
  }

  @Test
  void textIsIgnoredWhereThereIsACode() {
    assertThat(classify(new SQLException("Connection refused", "P0001")).trait())
        .isEqualTo(Trait.UNKNOWN);
  }

  @Test
  void aConverterErrorIsUndecodableUnlessAServerFailed() {
    ErrorContext errorContext = at(Stage.VALUE_CONVERTER);
    Map<Throwable, String> held =
        Map.of(
            new DataException(new SocketTimeoutException()), "unreachable",
            new DataException(new Errors.HttpException(500)), "500",
            new RetriableException("x"), "registry",
            new RegistryUnavailableException("registry-503", "x", null), "registry-503");
    Map<Throwable, String> dead =
        Map.of(
            new DataException("Unexpected token: connection refused"), "undecodable",
            new DataException(new Errors.HttpException(404)), "404",
            new UndecodableException("not-json", "x"), "not-json");

    held.forEach(
        (e, code) ->
            assertIs(CLASSIFIER.classify(e, errorContext), Verdict.HOLD, Trait.NONE, code));
    dead.forEach(
        (e, code) ->
            assertIs(CLASSIFIER.classify(e, errorContext), Verdict.DEAD_LETTER, Trait.NONE, code));
  }

  @Test
  void aTransformThatFailsOnDataDeadLettersTheRecord() {
    ErrorContext errorContext = at(Stage.TRANSFORMATION, "v");

    assertIs(
        CLASSIFIER.classify(new NumberFormatException(), errorContext),
        Verdict.DEAD_LETTER,
        Trait.NONE,
        "unfit");
    assertIs(
        CLASSIFIER.classify(new RuleViolationException("positive", "x"), errorContext),
        Verdict.DEAD_LETTER,
        Trait.NONE,
        "positive");
    assertIs(
        CLASSIFIER.classify(new IllegalStateException(), errorContext),
        Verdict.RETRY,
        Trait.UNKNOWN,
        "");
  }

  @Test
  void aFailedStartIsAnOutageWhateverItsCause() {
    ClassifiedError odd = CLASSIFIER.classifyTaskFailure(sql("23514"), "Task");
    assertIs(odd, Verdict.HOLD, Trait.WHOLE_SINK, "23514");
    assertThat(odd.advice()).contains("would not start", "delegate. settings");
    assertThat(CLASSIFIER.classifyTaskFailure(sql("28P01"), "Task").advice()).contains("password");
  }
}
