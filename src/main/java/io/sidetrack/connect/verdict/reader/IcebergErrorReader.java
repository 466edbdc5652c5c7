package io.sidetrack.connect.verdict.reader;

import static java.util.Map.entry;

import io.sidetrack.connect.util.StackFrames;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Knows the errors of Apache Iceberg's sink. It has no error codes, and wraps bad data and failed
 * I/O in the same {@code DataException}, so the codes here come from where the cause was thrown.
 */
final class IcebergErrorReader implements ErrorReader {
  private static final ErrorSignal.Kind CODE = new ErrorSignal.Kind("Iceberg error");
  private static final String NULL_VALUE = "null-in-required-column";
  private static final String WRONG_TYPE = "wrong-type";
  private static final String DOES_NOT_FIT = "value-does-not-fit";
  private static final String UNSUPPORTED_COLUMN = "unsupported-column";
  private static final String IO_ERROR = "io-error";
  private static final String COMMIT_FAILED = "commit-failed";
  private static final String CATALOG_ERROR = "catalog-error";
  private static final String NO_SUCH_TABLE = "no-such-table";
  private static final String NOT_AUTHORIZED = "catalog-login";
  private static final String FORBIDDEN = "catalog-forbidden";

  private static final String ICEBERG = "org.apache.iceberg.";
  private static final String CONVERTER = ICEBERG + "connect.data.RecordConverter";
  private static final String WRITE_FAILED = "An error occurred converting record, topic: ";

  /** Other libraries have classes with these names, so they count only if Iceberg threw them. */
  private static final Map<String, String> CODES_BY_CLASS =
      Map.ofEntries(
          entry("NotRunningException", COMMIT_FAILED),
          entry("CommitFailedException", COMMIT_FAILED),
          entry("CommitStateUnknownException", COMMIT_FAILED),
          entry("ForbiddenException", FORBIDDEN),
          entry("NoSuchIcebergTableException", NO_SUCH_TABLE),
          entry("NoSuchNamespaceException", NO_SUCH_TABLE),
          entry("NoSuchTableException", NO_SUCH_TABLE),
          entry("NotAuthorizedException", NOT_AUTHORIZED),
          entry("NotFoundException", IO_ERROR),
          entry("RESTException", CATALOG_ERROR),
          entry("ServiceFailureException", CATALOG_ERROR),
          entry("ServiceUnavailableException", CATALOG_ERROR),
          entry("RuntimeMetaException", CATALOG_ERROR),
          entry("UncheckedSQLException", CATALOG_ERROR));

  /** What each method of the sink's converter makes of a value. */
  private static final Map<String, String> TYPES_BY_METHOD =
      Map.ofEntries(
          entry("convert", "a row"),
          entry("convertStructValue", "a struct"),
          entry("convertListValue", "a list"),
          entry("convertMapValue", "a map"),
          entry("convertInt", "an int"),
          entry("convertLong", "a long"),
          entry("convertFloat", "a float"),
          entry("convertDouble", "a double"),
          entry("convertDecimal", "a decimal"),
          entry("convertBoolean", "a boolean"),
          entry("convertString", "a string"),
          entry("convertUUID", "a UUID"),
          entry("convertBase64Binary", "binary"),
          entry("convertDateValue", "a date"),
          entry("convertTimeValue", "a time"),
          entry("convertTimestampValue", "a timestamp"),
          entry("convertVariantValue", "a variant"));

  /** The classes that write a row's values, one column after another, in each file format. */
  private static final List<String> VALUE_WRITERS =
      List.of(
          ICEBERG + "parquet.ParquetValueWriters",
          ICEBERG + "avro.ValueWriters",
          ICEBERG + "data.orc.GenericOrcWriters");

  private static final DisguisedOutage REFUSED_REQUEST =
      new DisguisedOutage(
          "iceberg-request-refused",
          Ambiguity.REPEATABLE,
          "The storage or the catalog refused a request. Check the sink's iceberg.catalog."
              + " settings, and the table that the record is routed to.");

  @Override
  public void registerErrorCodes(SignalTable table) {
    table
        .addRule(BuiltInRule.CONSTRAINT, CODE, NULL_VALUE)
        .addRule(BuiltInRule.BAD_VALUE, CODE, WRONG_TYPE, DOES_NOT_FIT)
        .addRule(BuiltInRule.MISCONFIGURED, CODE, UNSUPPORTED_COLUMN)
        .addRule(BuiltInRule.STORAGE, CODE, IO_ERROR, COMMIT_FAILED, CATALOG_ERROR)
        .addRule(BuiltInRule.MISSING_TABLE, CODE, NO_SUCH_TABLE)
        .addRule(BuiltInRule.CREDENTIALS, CODE, NOT_AUTHORIZED)
        .addRule(BuiltInRule.FORBIDDEN, CODE, FORBIDDEN);
  }

  @Override
  public boolean readCodes(Throwable error, Consumer<ErrorSignal> found) {
    String code =
        error instanceof UncheckedIOException
            ? IO_ERROR
            : CODES_BY_CLASS.get(ExceptionReflection.className(error));
    // The converter does no I/O, but wraps the errors of its JSON writer as if it did.
    if (code == null || !StackFrames.hasClass(error, ICEBERG) || isFromConverter(error)) {
      return false;
    }
    found.accept(ErrorSignal.ofCode(CODE, code, error));
    return true;
  }

  @Override
  public Optional<InferredError> inferFromWording(Throwable error, ErrorContext context) {
    if (CauseChain.truncatedMessageOf(error).startsWith(WRITE_FAILED)) {
      return explainFailedWrite(new CauseChain(error));
    } else if (StackFrames.hasCall(
        error, ICEBERG + "connect.data.RecordUtils", "extractFromRecordValue")) {
      return inferred(WRONG_TYPE, error, "the route field is not inside a struct or a map");
    } else if (StackFrames.hasClass(error, ICEBERG + "connect.channel.Channel")) {
      return inferred(COMMIT_FAILED, error, "");
    }
    return Optional.empty();
  }

  private static Optional<InferredError> explainFailedWrite(CauseChain causes) {
    Throwable root = causes.root();
    if (isFromEarlierRow(root)) {
      return Optional.empty();
    } else if (isNullValue(root)) {
      // There is no detail, so that the fingerprint is the same with and without a stack trace.
      return inferred(NULL_VALUE, root, "");
    } else if (isFromConverter(root)) {
      return CauseChain.truncatedMessageOf(root).startsWith("Unsupported type: ")
          ? inferred(UNSUPPORTED_COLUMN, root, "the sink cannot write a column of this type")
          : inferred(WRONG_TYPE, root, "it cannot be converted to " + wantedType(root));
    } else if (root instanceof IllegalArgumentException && isFromValueWriter(root)) {
      return inferred(DOES_NOT_FIT, root, "it does not have its column's precision or length");
    }
    return Optional.empty();
  }

  /**
   * A writer that shreds variants keeps a file's first rows, and writes them during a later one.
   */
  private static boolean isFromEarlierRow(Throwable root) {
    return StackFrames.hasCall(root, ICEBERG + "io.BufferedFileAppender", "initialize");
  }

  /**
   * The JVM leaves out the message and the stack trace of a {@code NullPointerException} that one
   * place has thrown many times. One from another place than these is held or retried with a
   * back-off, so it is not thrown that often.
   */
  private static boolean isNullValue(Throwable root) {
    return root instanceof NullPointerException
        ? root.getStackTrace().length == 0 || isFromValueWriter(root) || isFromConverter(root)
        : isFromValueWriter(root)
            && CauseChain.truncatedMessageOf(root).startsWith("Cannot write null to required");
  }

  private static boolean isFromConverter(Throwable error) {
    return StackFrames.hasCall(error, CONVERTER, "convert");
  }

  private static boolean isFromValueWriter(Throwable error) {
    return VALUE_WRITERS.stream().anyMatch(writers -> StackFrames.hasClass(error, writers));
  }

  private static String wantedType(Throwable error) {
    return Arrays.stream(error.getStackTrace())
        .filter(frame -> frame.getClassName().equals(CONVERTER))
        .map(frame -> TYPES_BY_METHOD.get(frame.getMethodName()))
        .filter(Objects::nonNull)
        .findFirst()
        .orElseThrow();
  }

  private static Optional<InferredError> inferred(String code, Throwable source, String detail) {
    return Optional.of(InferredError.of(ErrorSignal.ofCode(CODE, code, source), detail));
  }

  /**
   * The sink checks a row's values itself, and sends only whole files. So an HTTP 400 or an
   * SQLState comes from the storage or the catalog, and says nothing about the row.
   */
  @Override
  public Optional<DisguisedOutage> findDisguisedOutage(ErrorEvidence evidence) {
    boolean refused =
        evidence.signals().stream().anyMatch(signal -> signal.hasCode() && !signal.hasKind(CODE))
            && StackFrames.hasClass(evidence.causes().outermost(), ICEBERG + "connect.");
    return refused ? Optional.of(REFUSED_REQUEST) : Optional.empty();
  }
}
