package io.sidetrack.connect.letter;

/**
 * The names of the headers that Sidetrack writes. Those under {@link #CONNECT_PREFIX} are the names
 * that Kafka Connect uses in its own DLQ, so that existing tools can read Sidetrack's dead letters.
 */
public final class HeaderNames {
  public static final String CONNECT_PREFIX = "__connect.errors.";
  public static final String TOPIC = CONNECT_PREFIX + "topic";
  public static final String PARTITION = CONNECT_PREFIX + "partition";
  public static final String OFFSET = CONNECT_PREFIX + "offset";
  public static final String CONNECTOR = CONNECT_PREFIX + "connector.name";
  public static final String TASK = CONNECT_PREFIX + "task.id";
  public static final String STAGE = CONNECT_PREFIX + "stage";
  public static final String COMPONENT = CONNECT_PREFIX + "class.name";
  public static final String EXCEPTION_CLASS = CONNECT_PREFIX + "exception.class.name";
  public static final String MESSAGE = CONNECT_PREFIX + "exception.message";
  public static final String STACK_TRACE = CONNECT_PREFIX + "exception.stacktrace";

  public static final String SIDETRACK_PREFIX = "__sidetrack.";
  public static final String VERSION = SIDETRACK_PREFIX + "version";
  public static final String ORIGINAL_HEADERS = SIDETRACK_PREFIX + "original.headers";
  public static final String TIMESTAMP = SIDETRACK_PREFIX + "timestamp";
  public static final String TIMESTAMP_TYPE = SIDETRACK_PREFIX + "timestamp.type";
  public static final String ATTEMPTS = SIDETRACK_PREFIX + "attempts";
  public static final String REPLAYS = SIDETRACK_PREFIX + "replays";
  public static final String FIRST_FAILURE = SIDETRACK_PREFIX + "first.failure";
  public static final String DUE = SIDETRACK_PREFIX + "due";
  public static final String CODE = SIDETRACK_PREFIX + "error.code";
  public static final String ROOT_CAUSE = SIDETRACK_PREFIX + "root.cause";
  public static final String SUMMARY = SIDETRACK_PREFIX + "summary";
  public static final String FINGERPRINT = SIDETRACK_PREFIX + "fingerprint";
  public static final String MAYBE_DELIVERED = SIDETRACK_PREFIX + "maybe.delivered";
  public static final String PUT_BEFORE = SIDETRACK_PREFIX + "put.before";
  public static final String CORRECTED_FROM = SIDETRACK_PREFIX + "corrected.from";
  public static final String ASKED_ID = SIDETRACK_PREFIX + "asked.id";
  public static final String ASKED_BY = SIDETRACK_PREFIX + "asked.by";
  public static final String ASKED_REASON = SIDETRACK_PREFIX + "asked.reason";
  public static final String ASKED_VERIFIED = SIDETRACK_PREFIX + "asked.verified";
  public static final String ASKED_CHANGED = SIDETRACK_PREFIX + "asked.changed";

  public static final String REQUEST = SIDETRACK_PREFIX + "request";
  public static final String REQUEST_SLOT = REQUEST + ".slot";
  public static final String REQUEST_ANSWERS = REQUEST + ".answers";
  public static final String REQUEST_ALLOW_STALE = REQUEST + ".allow.stale";
  public static final String REQUEST_CAUSE = REQUEST + ".cause";
  public static final String REQUEST_REPLACES = REQUEST + ".replaces";

  /**
   * The header that holds the epoch of the task that wrote a journal entry. The epoch is the
   * journal offset at which that task claimed the source partition, so a later owner has a higher
   * epoch.
   */
  public static final String STAMP = SIDETRACK_PREFIX + "stamp";

  private HeaderNames() {}
}
