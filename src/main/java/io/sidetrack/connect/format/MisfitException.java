package io.sidetrack.connect.format;

import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.kafka.connect.errors.DataException;

/**
 * A value does not fit its format, its schema or the decoding limits. The message names the path to
 * the value, and never quotes the value. As the exception propagates, the reader of each enclosing
 * struct, map or array adds a field name or an index to the path.
 *
 * <p>Do not change this class's name, package or messages, because users can see them: when the
 * converter writes, this exception reaches the worker as the record's failure. When the converter
 * reads, the exception becomes a {@link PayloadFormat.Refusal} and never escapes.
 */
public final class MisfitException extends DataException {
  private static final long serialVersionUID = 1L;
  private static final int MAX_PATH_STEPS = 12;
  private static final int MAX_FIELD_NAME_CHARS = 64;

  private final String code;
  private final Deque<String> path = new ArrayDeque<>();

  private MisfitException(String code, String reason) {
    super(reason);
    this.code = code;
  }

  public static MisfitException malformed(String reason) {
    return new MisfitException("malformed", reason);
  }

  public static MisfitException mismatch(String reason) {
    return new MisfitException("schema-mismatch", reason);
  }

  public static MisfitException overLimit(String reason) {
    return new MisfitException("over-limit", reason);
  }

  public String code() {
    return code;
  }

  public boolean isOverLimit() {
    return code.equals("over-limit");
  }

  public MisfitException prependFieldToPath(String field) {
    return prependToPath(
        "."
            + (field.length() > MAX_FIELD_NAME_CHARS
                ? field.substring(0, MAX_FIELD_NAME_CHARS) + "..."
                : field));
  }

  public MisfitException prependIndexToPath(int index) {
    return prependToPath("[" + index + "]");
  }

  private MisfitException prependToPath(String step) {
    path.addFirst(step);
    return this;
  }

  @Override
  public String getMessage() {
    if (path.isEmpty()) {
      return String.valueOf(super.getMessage());
    }
    String joinedPath = String.join("", path.stream().limit(MAX_PATH_STEPS).toList());
    return joinedPath.substring(joinedPath.startsWith(".") ? 1 : 0)
        + (path.size() > MAX_PATH_STEPS ? "...: " : ": ")
        + super.getMessage();
  }

  /**
   * Records no stack trace. The path already locates the fault, and filling in a trace would slow
   * down a flood of bad records.
   */
  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
