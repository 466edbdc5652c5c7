package io.sidetrack.connect.verdict.classifier;

import java.sql.SQLException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The parts of an error that cannot hold a row's values. Nothing here masks a message: a mask fails
 * open. It picks names out of the shapes that it knows, and says less when it knows none.
 */
final class ErrorSummaries {
  /** Each is matched at the start of the message. A NAME is a name in the target's schema. */
  private static final List<Pattern> SHAPES =
      Stream.of(
              // Debezium and Confluent JDBC
              "(Cannot (?:create|alter) table NAME) because",
              "(Could not find table: NAME)",
              "(Table NAME is missing)",
              // PostgreSQL
              "ERROR: ((?:relation|column|schema) NAME(?: of relation NAME)? does not exist)",
              "ERROR: (permission denied for \\w+ NAME)",
              "ERROR: (value too long for type [a-z ]+\\(\\d+\\))",
              "ERROR: (invalid input syntax for type [a-z ]+):",
              // MySQL and MariaDB
              "(Column NAME cannot be null)",
              "(Check constraint NAME is violated)",
              "Data truncation: ((?:Data too long|Out of range value) for column NAME)",
              "Duplicate entry '.*' for (key NAME)$",
              "Cannot [a-z ]+: a foreign key constraint fails \\(NAME, (CONSTRAINT NAME)",
              // Oracle
              "ORA-\\d+: (\\w+ constraint \\(NAME\\))",
              "ORA-\\d+: (cannot insert NULL into \\(NAME\\))",
              // SQL Server
              "The \\w+ statement conflicted with the ([A-Z ]+ constraint NAME)",
              "Violation of ([A-Z ]+ constraint NAME)",
              "(Cannot insert the value NULL into column NAME)",
              // MongoDB
              "v=\\d+, code=11000, message=E11000 duplicate key error collection: \\S+ (index: NAME)",
              "v=\\d+, code=121, message=Document failed validation, details=\\{\"failingDocumentId\":"
                  + " (?:\\{[^{}]*}|[^{},]*), \"details\": \\{\"operatorName\": \"\\$jsonSchema\","
                  + " \"schemaRulesNotSatisfied\": \\[\\{\"operatorName\": \"properties\","
                  + " \"propertiesNotSatisfied\": \\[\\{(\"propertyName\": NAME)",
              // Elasticsearch and OpenSearch
              "[\\w :=,\\[\\]]{0,160}?(failed to parse field \\[NAME] of type \\[\\w+])")
          .map(shape -> shape.replace("NAME", "[\\w.\\$\"'`-]{1,200}"))
          .map(shape -> Pattern.compile(shape, Pattern.DOTALL))
          .toList();

  private ErrorSummaries() {}

  /** The constraint, column or table that a recognised error names, or nothing. */
  static String names(ErrorSignal signal) {
    Throwable error = signal.source();
    Object server = ExceptionReflection.callGetter(error, "getServerErrorMessage");
    if (ExceptionReflection.callGetter(server, "getConstraint") instanceof String constraint) {
      return "constraint \"" + constraint + '"';
    } else if (ExceptionReflection.callGetter(server, "getColumn") instanceof String column) {
      return "column \""
          + column
          + "\" of \""
          + ExceptionReflection.callGetter(server, "getTable")
          + '"';
    } else if (signal.kind() == ErrorSignal.Kind.CLASS && !signal.code().isEmpty()) {
      return "";
    }
    String message = CauseChain.message(error);
    for (Pattern shape : SHAPES) {
      Matcher matcher = shape.matcher(message);
      if (matcher.lookingAt()) {
        return matcher.group(1);
      }
    }
    if (error instanceof SQLException sql && sql.getErrorCode() != 0) {
      return "error " + sql.getErrorCode();
    }
    return signal.kind() == ErrorSignal.Kind.CLASS
        ? ExceptionReflection.classNames(error).get(0)
        : "";
  }

  /** An exception's class, and the first place outside the JDK that it passed through. */
  static String place(Throwable error, boolean withLine) {
    String name = ExceptionReflection.classNames(error).get(0);
    for (StackTraceElement frame : error.getStackTrace()) {
      if (frame.getModuleName() == null) {
        String type = frame.getClassName().substring(frame.getClassName().lastIndexOf('.') + 1);
        String line = withLine ? ":" + frame.getLineNumber() : "";
        return name + " in " + type + "." + frame.getMethodName() + line;
      }
    }
    return name;
  }
}
