package io.sidetrack.connect.letter;

/** The names of the headers that Sidetrack writes. */
public final class HeaderNames {
  public static final String CONNECT = "__connect.errors.";
  public static final String TOPIC = CONNECT + "topic";
  public static final String PARTITION = CONNECT + "partition";
  public static final String OFFSET = CONNECT + "offset";
  public static final String CONNECTOR = CONNECT + "connector.name";
  public static final String TASK = CONNECT + "task.id";
  public static final String STAGE = CONNECT + "stage";
  public static final String COMPONENT = CONNECT + "class.name";
  public static final String EXCEPTION_CLASS = CONNECT + "exception.class.name";
  public static final String MESSAGE = CONNECT + "exception.message";
  public static final String STACK_TRACE = CONNECT + "exception.stacktrace";

  public static final String SIDETRACK = "__sidetrack.";
  public static final String VERSION = SIDETRACK + "version";
  public static final String ORIGINAL_HEADERS = SIDETRACK + "original.headers";
  public static final String TIMESTAMP = SIDETRACK + "timestamp";
  public static final String TIMESTAMP_TYPE = SIDETRACK + "timestamp.type";
  public static final String ATTEMPTS = SIDETRACK + "attempts";
  public static final String REPLAYS = SIDETRACK + "replays";
  public static final String FIRST_FAILURE = SIDETRACK + "first.failure";
  public static final String DUE = SIDETRACK + "due";
  public static final String CODE = SIDETRACK + "error.code";
  public static final String ROOT_CAUSE = SIDETRACK + "root.cause";
  public static final String SUMMARY = SIDETRACK + "summary";
  public static final String FINGERPRINT = SIDETRACK + "fingerprint";
  public static final String MAYBE_DELIVERED = SIDETRACK + "maybe.delivered";
  public static final String ASKED_ID = SIDETRACK + "asked.id";
  public static final String ASKED_BY = SIDETRACK + "asked.by";
  public static final String ASKED_REASON = SIDETRACK + "asked.reason";

  public static final String REQUEST = SIDETRACK + "request";
  public static final String REQUEST_SLOT = REQUEST + ".slot";
  public static final String REQUEST_ANSWERS = REQUEST + ".answers";
  public static final String REQUEST_ALLOW_STALE = REQUEST + ".allow.stale";
  public static final String REQUEST_CAUSE = REQUEST + ".cause";

  public static final String STAMP = SIDETRACK + "stamp";

  private HeaderNames() {}
}
