package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.util.StackFrames;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.util.Optional;
import java.util.Set;

/**
 * Reads the errors that Confluent's S3 sink raises itself, none of which has a code. Those of the
 * store are for {@link AwsErrorReader} and {@link HttpErrorReader}.
 */
final class ConfluentS3ErrorReader implements ErrorReader {
  private static final ErrorSignal.Kind CODE = new ErrorSignal.Kind("S3 sink error");
  private static final String NULL_VALUE = "null-value";
  private static final String NO_PARTITION = "no-partition";
  private static final String NO_TIMESTAMP = "no-timestamp";
  private static final String UNWRITABLE_SCHEMA = "unwritable-schema";
  private static final String NO_SUCH_BUCKET = "NoSuchBucket";

  private static final String PARTITIONERS = "io.confluent.connect.storage.partitioner.";
  private static final String FIELD_TIMESTAMP_EXTRACTOR =
      PARTITIONERS + "TimeBasedPartitioner$RecordFieldTimestampExtractor";
  private static final String FORMATS = "io.confluent.connect.s3.format.";
  private static final Set<String> SCHEMA_ERRORS =
      Set.of("SchemaParseException", "InvalidSchemaException");

  private static final WordingTable WORDINGS =
      new WordingTable()
          .add(NULL_VALUE, "Null valued records are not writeable with current ")
          .add(NO_SUCH_BUCKET, "Non-existent S3 bucket: ");

  @Override
  public void registerErrorCodes(SignalTable table) {
    table
        .addRule(
            BuiltInRule.BAD_VALUE, CODE, NULL_VALUE, NO_PARTITION, NO_TIMESTAMP, UNWRITABLE_SCHEMA)
        .addRule(BuiltInRule.MISSING_TABLE, CODE, NO_SUCH_BUCKET);
  }

  @Override
  public Optional<InferredError> inferFromWording(Throwable error, ErrorContext context) {
    return WORDINGS
        .match(CauseChain.truncatedMessageOf(error))
        .map(WordingTable.Match::code)
        .or(() -> codeByThrowSite(error))
        .map(code -> InferredError.of(ErrorSignal.ofCode(CODE, code, error), ""));
  }

  /** The timestamp's extractor lets a null pointer or a parser's exception through as it is. */
  private static Optional<String> codeByThrowSite(Throwable error) {
    String className = ExceptionReflection.className(error);
    if (StackFrames.hasCall(error, FIELD_TIMESTAMP_EXTRACTOR, "extract")) {
      return Optional.of(NO_TIMESTAMP);
    } else if (className.equals("PartitionException")
        && StackFrames.hasClass(error, PARTITIONERS)) {
      return Optional.of(NO_PARTITION);
    } else if (SCHEMA_ERRORS.contains(className) && StackFrames.hasClass(error, FORMATS)) {
      return Optional.of(UNWRITABLE_SCHEMA);
    }
    return Optional.empty();
  }
}
