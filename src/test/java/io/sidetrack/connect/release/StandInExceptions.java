package io.sidetrack.connect.release;

/**
 * Exceptions that have only the name of a library's class. The built-in rules match simple names,
 * so these do in place of classes that are not on the class path or are awkward to construct.
 */
@SuppressWarnings("serial")
public final class StandInExceptions {
  private StandInExceptions() {}

  /** This one takes a message, because the summary quotes the table's name from it. */
  public static final class TableAlterOrCreateException extends RuntimeException {
    public TableAlterOrCreateException(String message) {
      super(message);
    }
  }

  public static final class BsonInvalidOperationException extends RuntimeException {}

  public static final class BsonMaximumSizeExceededException extends RuntimeException {}

  public static final class BsonSerializationException extends RuntimeException {}

  public static final class CannotAcquireResourceException extends RuntimeException {}

  public static final class ConnectionClosedException extends RuntimeException {}

  public static final class JDBCConnectionException extends RuntimeException {}

  public static final class MongoConnectionPoolClearedException extends RuntimeException {}

  public static final class MongoNodeIsRecoveringException extends RuntimeException {}

  public static final class MongoNotPrimaryException extends RuntimeException {}

  public static final class MongoSecurityException extends RuntimeException {}

  public static final class MongoServerUnavailableException extends RuntimeException {}

  public static final class MongoSocketException extends RuntimeException {}

  public static final class MongoTimeoutException extends RuntimeException {}

  public static final class MongoWriteConcernException extends RuntimeException {}

  public static final class NoHttpResponseException extends RuntimeException {}

  public static final class ParseException extends RuntimeException {}

  public static final class WriteConcernException extends RuntimeException {}
}
