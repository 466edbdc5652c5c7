package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.Errors.CLASSIFIER;
import static io.sidetrack.connect.verdict.classifier.Errors.at;
import static io.sidetrack.connect.verdict.classifier.Errors.classify;
import static io.sidetrack.connect.verdict.classifier.Errors.put;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import java.sql.SQLException;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The errors of sinks that pass on words but no code. Their shapes are those of Confluent's
 * Elasticsearch sink 15.1.3, and of Aiven's OpenSearch 3.1.1 and 4.0.1, HTTP 0.9.0, JDBC 6.10.0 and
 * S3 3.4.2 sinks. Wherever a message quotes a record, it has the word "secret".
 */
class SinkWordingsTest {
  private static final String BAD_NUMBER =
      "failed to parse field [n] of type [long] in document with id 'secret'. Preview of field's"
          + " value: 'secret'";
  private static final String PG = "org.postgresql.util.PSQLException: ";

  public static final class AmazonS3Exception extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int status;
    private final String code;

    AmazonS3Exception(int status, String code) {
      this.status = status;
      this.code = code;
    }

    public int getStatusCode() {
      return status;
    }

    public String getErrorCode() {
      return code;
    }
  }

  static final class ActionRequestValidationException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;
  }

  static final class NotXContentException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private static void assertIs(ClassifiedError error, Verdict verdict, String summary) {
    assertThat(error.verdict()).isEqualTo(verdict);
    assertThat(error.failure().summary()).isEqualTo(summary);
  }

  private static Throwable openSearch(String message) {
    return new ConnectException(
        "Non-repeatable exception trown by bulk processing", new ConnectException(message));
  }

  private static Throwable openSearch4(String reason) {
    return openSearch("One of the item in the bulk response aborted. Reason: " + reason);
  }

  private static Throwable aivenJdbc(String joined) {
    return new RetriableException(new SQLException(joined));
  }

  private static Throwable aivenPostgres(String row, String error) {
    return aivenJdbc(
        "java.sql.BatchUpdateException: Batch entry 0 INSERT INTO \"t\"(\"s\") VALUES(('%s')) was aborted: %s  Call getNextException to see other errors in the batch.\n%s%2$s\n"
            .formatted(row, error, PG));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          failed to parse | DEAD_LETTER | The target refuses a value (mapper_parsing_exception)
          object mapping for [secret] tried to parse field [secret] as object, but found a concrete value | DEAD_LETTER | The target refuses a value (mapper_parsing_exception)
          mapping set to strict, dynamic introduction of [secret] within [_doc] is not allowed | DEAD_LETTER | The target refuses a value (strict_dynamic_mapping_exception)
          Document contains at least one immense term in field="k" | DEAD_LETTER | The target refuses a value (illegal_argument_exception)
          Limit of total fields [8] has been exceeded | DEAD_LETTER | The target refuses a value (illegal_argument_exception)
          [secret]: version conflict, current version [5] is higher or equal to the one provided [5] | DEAD_LETTER | Duplicate key (version_conflict_engine_exception)
          [secret]: version conflict, required seqNo [6], primary term [1]. current document has seqNo [7] and primary term [1] | HOLD | Duplicate key (version_conflict_engine_exception)
          index [t] blocked by: [FORBIDDEN/8/index write (api)]; | HOLD | The index takes no writes (cluster_block_exception)
          closed | HOLD | The index takes no writes (index_closed_exception)
          """)
  void openSearch4GivesOnlyTheReasonAndGetsWhatTheTypeWouldGive(
      String reason, Verdict verdict, String summary) {
    ClassifiedError byReason = classify(openSearch4(reason));
    assertIs(byReason, verdict, summary);

    String typed =
        "Bulk request failed: OpenSearchException[OpenSearch exception [type=%s, reason=%s]]";
    assertIs(
        classify(openSearch(typed.formatted(byReason.failure().code(), reason))), verdict, summary);
  }

  @Test
  void aBadValueReadsTheSameFromEverySearchSink() {
    String summary =
        "The target refuses a value (mapper_parsing_exception): failed to parse field [n] of type"
            + " [long]";
    Throwable reportedByElasticsearch =
        new RuntimeException(
            "Indexing failed: ElasticsearchException[Elasticsearch exception"
                + " [type=mapper_parsing_exception, reason="
                + BAD_NUMBER
                + "]]; nested: ElasticsearchException[Elasticsearch exception"
                + " [type=illegal_argument_exception, reason=For input string: \"secret\"]];");

    assertIs(classify(reportedByElasticsearch), Verdict.DEAD_LETTER, summary);
    assertIs(classify(openSearch4(BAD_NUMBER)), Verdict.DEAD_LETTER, summary);
  }

  @Test
  void openSearch4ReportsAConflictWithItsStatusButNoType() {
    ClassifiedError conflict =
        classify(
            new Exception(
                "Encountered a version conflict when executing batch 16 of 1 records. Reporting this"
                    + " error to the errant record reporter and will keep an existing record. Rest"
                    + " status: 409, Action id: 0, Error message: [secret]: version conflict, current"
                    + " version [5] is higher or equal to the one provided [5]"));

    assertIs(conflict, Verdict.DEAD_LETTER, "Duplicate key (version_conflict_engine_exception)");
    assertThat(conflict.trait()).isEqualTo(Trait.DUPLICATE_KEY);
  }

  @Test
  void aReasonThatIsNewOrIsOnlyQuotedStaysUnknown() {
    assertThat(classify(openSearch4("something new")).trait()).isEqualTo(Trait.UNKNOWN);
    assertThat(classify(openSearch4("script says: failed to parse")).trait())
        .isEqualTo(Trait.UNKNOWN);
    assertThat(classify(new ConnectException("failed to parse")).trait()).isEqualTo(Trait.UNKNOWN);
    assertThat(CLASSIFIER.classify(openSearch4("closed"), at(Stage.TRANSFORMATION)).trait())
        .isEqualTo(Trait.UNKNOWN);
  }

  @Test
  void whatASearchClientRefusesToSendIsADeadLetter() {
    assertIs(
        classify(
            new ConnectException("Bulk request failed", new ActionRequestValidationException())),
        Verdict.DEAD_LETTER,
        "The target refuses a value (action_request_validation_exception)");
    assertIs(
        classify(new ConnectException("Bulk request failed", new NotXContentException())),
        Verdict.DEAD_LETTER,
        "The target refuses a value (mapper_parsing_exception): not a JSON object");
  }

  @Test
  void aBulkThatTakesTooLongMayBeLoad() {
    ClassifiedError slow =
        classify(new ConnectException("Flush timeout expired with unflushed records: 500"));

    assertIs(slow, Verdict.HOLD, "The connection failed or timed out: Flush timeout expired");
    assertThat(slow.ambiguity()).isEqualTo(Ambiguity.LOAD);
  }

  @Test
  void theShardLimitIsNamed() {
    String reason =
        "Validation Failed: 1: this action would add [2] total LOCAL_ONLY shards, but this cluster"
            + " currently has [1]/[1] maximum LOCAL_ONLY shards open;";
    Throwable error =
        new ConnectException("OpenSearch exception [type=validation_exception, reason=" + reason);
    ClassifiedError limit = classify(error);

    assertIs(
        limit,
        Verdict.HOLD,
        "The target is overloaded or out of room (validation_exception): the cluster is at its"
            + " shard limit");
    assertThat(limit.ambiguity()).isEqualTo(Ambiguity.REPEATABLE);
    assertThat(limit.advice()).contains("cluster.max_shards_per_node");
    assertThat(CLASSIFIER.classify(error, put(reason)).trait()).isEqualTo(Trait.UNKNOWN);
  }

  @Test
  void aivensHttpErrorMayBeAnOutageAndNoRuleIsSuggested() {
    ClassifiedError error =
        classify(new ConnectException("Sending failed and no retries remain, stopping"));

    assertIs(
        error, Verdict.RETRY, "The HTTP request failed, and the sink does not pass on the status");
    assertThat(error.trait()).isEqualTo(Trait.UNKNOWN);
    assertThat(error.failure().code()).isEqualTo("request-failed");
    assertThat(error.advice()).contains("worker's log").doesNotContain("sidetrack.rules");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          duplicate key value violates unique constraint "t_pkey" | DEAD_LETTER | Duplicate key (23505): constraint "t_pkey"
          new row for relation "t" violates check constraint "positive" | DEAD_LETTER | The row breaks a constraint (23514): constraint "positive"
          null value in column "n" of relation "t" violates not-null constraint | DEAD_LETTER | The row breaks a constraint (23502): column "n"
          insert or update on table "t" violates foreign key constraint "t_p_fkey" | RETRY | A row that this one depends on is missing, or one depends on it (23503): constraint "t_p_fkey"
          value too long for type character varying(5) | DEAD_LETTER | The record is too large for the target (22001): value too long for type character varying(5)
          smallint out of range | DEAD_LETTER | The target refuses a value (22003)
          no partition of relation "t" found for row | HOLD | The row breaks a constraint (23514): relation "t"
          cannot execute INSERT in a read-only transaction | HOLD | The target is read-only (25006)
          """)
  void aivenJdbcJoinsPostgresMessages(String error, Verdict verdict, String summary) {
    String withDetail = "ERROR: " + error + "\n  Detail: Failing row contains (secret).";

    assertIs(classify(aivenPostgres("secret".repeat(1000), withDetail)), verdict, summary);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          IntegrityConstraintViolation | Duplicate entry 'secret' for key 'PRIMARY' | DEAD_LETTER | Duplicate key (23000)
          IntegrityConstraintViolation | CONSTRAINT `positive` failed for `shop`.`t` | DEAD_LETTER | The row breaks a constraint (23000): CONSTRAINT `positive`
          IntegrityConstraintViolation | Column 'n' cannot be null | DEAD_LETTER | The row breaks a constraint (23000): Column 'n' cannot be null
          IntegrityConstraintViolation | Cannot add or update a child row: a foreign key constraint fails | RETRY | A row that this one depends on is missing, or one depends on it (23000)
          SyntaxError | Data too long for column 's' at row 1 | DEAD_LETTER | The record is too large for the target (22001): Data too long for column 's'
          SyntaxError | Out of range value for column 'd' at row 1 | DEAD_LETTER | The target refuses a value (22003): Out of range value for column 'd'
          """)
  void aivenJdbcJoinsMariaDbMessages(String type, String error, Verdict verdict, String summary) {
    String joined =
        "java.sql.BatchUpdateException: (conn=8) %s\njava.sql.SQL%sException: (conn=8) %1$s\n";

    assertIs(classify(aivenJdbc(joined.formatted(error, type))), verdict, summary);
  }

  @Test
  void aJoinedMessageThatProvesNothingStaysUnknown() {
    Throwable trigger = aivenJdbc("java.sql.SQLTransientConnectionException: (conn=20) Unlucky\n");
    assertThat(classify(trigger).trait()).isEqualTo(Trait.UNKNOWN);

    String row = "\n" + PG + "ERROR: cannot execute INSERT in a read-only transaction";
    assertThat(CLASSIFIER.classify(aivenPostgres(row, "ERROR: Unlucky"), put(row)).trait())
        .isEqualTo(Trait.UNKNOWN);

    SQLException confluent =
        new SQLException("Exception chain:\n" + PG + "ERROR: deadlock detected, says a trigger");
    confluent.setNextException(Errors.sql("P0001"));
    assertThat(classify(confluent).failure().code()).isEqualTo("P0001");
  }

  @Test
  void aivenJdbcsMissingTableOrColumnIsHeld() {
    assertIs(
        classify(new ConnectException("Table \"t\" is missing and auto-creation is disabled")),
        Verdict.HOLD,
        "The target lacks a table, column or index: Table \"t\" is missing");
    assertIs(
        classify(
            new ConnectException(
                "Table \"t\" is missing fields ([SinkRecordField{schema=Schema{INT32}, name='zz',"
                    + " isPrimaryKey=false}]) and auto-evolution is disabled")),
        Verdict.HOLD,
        "The target lacks a table, column or index: Table \"t\" is missing fields");
  }

  @Test
  void s3sErrorCodeTellsAnOutageFromABadRecord() {
    assertIs(
        classify(new AmazonS3Exception(404, "NoSuchBucket")),
        Verdict.HOLD,
        "The target lacks a table, column or index (NoSuchBucket): the bucket does not exist");

    String summary = "The target refuses a value (400)";
    assertIs(classify(new AmazonS3Exception(400, "KeyTooLongError")), Verdict.DEAD_LETTER, summary);
    assertIs(classify(new AmazonS3Exception(400, "RequestTimeout")), Verdict.HOLD, summary);
    ClassifiedError expired = classify(new AmazonS3Exception(400, "ExpiredToken"));
    assertIs(expired, Verdict.HOLD, summary);
    assertThat(expired.trait()).isEqualTo(Trait.WHOLE_SINK);
  }
}
