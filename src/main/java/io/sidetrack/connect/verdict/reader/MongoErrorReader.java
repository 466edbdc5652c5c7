package io.sidetrack.connect.verdict.reader;

import static io.sidetrack.connect.verdict.reader.ExceptionReflection.callGetter;
import static io.sidetrack.connect.verdict.reader.ExceptionReflection.classNames;
import static io.sidetrack.connect.verdict.rule.ErrorSignal.Kind.CLASS;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the errors that MongoDB's driver throws, and those that MongoDB's sink reports. */
final class MongoErrorReader implements ErrorReader {
  private static final ErrorSignal.Kind CODE = new ErrorSignal.Kind("MongoDB code");

  /** The sink reports a refused document with an exception that has its code only in the text. */
  private static final Pattern CODE_IN_REPORT = Pattern.compile("v=\\d+, code=(\\d+),");

  private static final MessageShapes SHAPES =
      new MessageShapes(
          "v=\\d+, code=11000, message=E11000 duplicate key error collection: \\S+ (index: NAME)",
          "v=\\d+, code=121, message=Document failed validation, details=\\{\"failingDocumentId\":"
              + " (?:\\{[^{}]*}|[^{},]*), \"details\": \\{\"operatorName\": \"\\$jsonSchema\","
              + " \"schemaRulesNotSatisfied\": \\[\\{\"operatorName\": \"properties\","
              + " \"propertiesNotSatisfied\": \\[\\{(\"propertyName\": NAME)");

  @Override
  public void registerErrorCodes(SignalTable table) {
    table
        .addRule(BuiltInRule.CONTENTION, CODE, "24", "50", "112", "262")
        .addRule(BuiltInRule.CREDENTIALS, CODE, "18")
        .addRule(BuiltInRule.CREDENTIALS, CLASS, "MongoSecurityException")
        .addRule(BuiltInRule.READ_ONLY, CODE, "189", "10107", "11602", "13435", "13436")
        .addRule(
            BuiltInRule.READ_ONLY,
            CLASS,
            "MongoNotPrimaryException",
            "MongoNodeIsRecoveringException")
        .addRule(BuiltInRule.OVERLOADED, CODE, "146", "14031")
        .addRule(BuiltInRule.UNAVAILABLE, CODE, "6", "7", "64", "89", "91", "100", "9001", "11600")
        .addRule(BuiltInRule.FORBIDDEN, CODE, "13")
        .addRule(BuiltInRule.DUPLICATE, CODE, "11000", "11001", "12582")
        .addRule(BuiltInRule.CONSTRAINT, CODE, "66", "121")
        .addRule(BuiltInRule.TOO_LARGE, CODE, "10334", "17280", "17419")
        .addRule(BuiltInRule.TOO_LARGE, CLASS, "BsonMaximumSizeExceededException")
        .addRule(
            BuiltInRule.BAD_VALUE, CODE, "2", "14", "28", "40", "52", "53", "56", "57", "16755")
        .addRule(
            BuiltInRule.BAD_VALUE,
            CLASS,
            "BsonInvalidOperationException",
            "BsonSerializationException")
        .addRule(
            BuiltInRule.UNREACHABLE,
            CLASS,
            "MongoSocketException",
            "MongoTimeoutException",
            "MongoServerUnavailableException",
            "MongoConnectionPoolClearedException",
            "MongoWriteConcernException",
            "WriteConcernException")
        // The server is shutting down or out of disk, or no connection could be opened. The codes
        // for an unreachable host are left out, because a router gives them for one dead shard.
        .setHoldAmbiguity(Ambiguity.NONE, CODE, "91", "11600", "14031")
        .setHoldAmbiguity(Ambiguity.NONE, CLASS, "MongoSocketOpenException");
  }

  @Override
  public boolean readCodes(Throwable error, Consumer<ErrorSignal> found) {
    List<String> names = classNames(error);
    if (!names.contains("MongoException") && !names.contains("NoStackTraceDlqException")) {
      return false;
    }
    List<?> writeErrors = writeErrorsOf(error);
    Object codeHolder = writeErrors.isEmpty() ? error : writeErrors.get(0);
    Matcher report = CODE_IN_REPORT.matcher(CauseChain.truncatedMessageOf(error));
    if (callGetter(codeHolder, "getCode") instanceof Integer code && code > 0) {
      found.accept(ErrorSignal.ofCode(CODE, code.toString(), error));
    } else if (report.lookingAt()) {
      found.accept(ErrorSignal.ofCode(CODE, report.group(1), error));
    }
    return true;
  }

  @Override
  public Optional<String> findSchemaNames(Throwable error) {
    return SHAPES.extractNames(error);
  }

  @Override
  public OptionalInt findFailedIndex(Throwable error) {
    List<?> writeErrors = writeErrorsOf(error);
    return !writeErrors.isEmpty()
            && callGetter(writeErrors.get(0), "getIndex") instanceof Integer index
        ? OptionalInt.of(index)
        : OptionalInt.empty();
  }

  /** An ordered bulk write stops at its first error, and the sink reports the rest as skipped. */
  @Override
  public boolean meansNotAttempted(Throwable reported) {
    return classNames(reported).contains("WriteSkippedException");
  }

  /** The errors of the single writes, if the exception is that of a bulk write. */
  private static List<?> writeErrorsOf(Throwable error) {
    return callGetter(error, "getWriteErrors") instanceof List<?> errors ? errors : List.of();
  }
}
