package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/**
 * What Sidetrack knows about the exceptions of one kind of target, such as a SQL database. To add a
 * target, implement the methods that apply to it, and list the class in {@link ErrorReaders}.
 *
 * <p>Every reader is asked about every error, whichever sink threw it, because many sinks share a
 * driver. So a reader must give no answer for an exception that is not its target's. It has no
 * state, and is shared by all tasks. A driver's classes are in another plugin's class loader, so a
 * reader recognises them by name and reads them with {@link ExceptionReflection}.
 */
public interface ErrorReader {
  /** Declares which built-in rule each of the target's codes, classes and phrases selects. */
  default void registerErrorCodes(SignalTable table) {}

  /**
   * Reads the codes of one exception of the cause chain.
   *
   * @return whether the exception is this target's, so that no later reader is asked for its codes
   */
  default boolean readCodes(Throwable error, Consumer<ErrorSignal> found) {
    return false;
  }

  /**
   * Finds a code in an exception's message. This is asked only if no exception in the chain has a
   * code of its own. Text that a record contains must be ignored, since messages quote records.
   */
  default Optional<ErrorSignal> findCodeInMessage(Throwable error, ErrorContext context) {
    return Optional.empty();
  }

  /**
   * Infers the code of one exception of the chain from its wording, for a sink that passes on the
   * target's message but not its code. This is asked only about an error that would otherwise be
   * unknown, so an answer never changes the fingerprint of an error that a release recognised.
   */
  default Optional<InferredError> inferFromWording(Throwable error, ErrorContext context) {
    return Optional.empty();
  }

  /**
   * Whether to ignore this signal when the verdict is chosen, because its exception has a more
   * exact signal. For example, a JDBC exception's class is ignored in favour of its SQLState.
   */
  default boolean isOutranked(ErrorSignal signal) {
    return false;
  }

  /** Recognises an outage in an error to which the rules gave a verdict other than a hold. */
  default Optional<DisguisedOutage> findDisguisedOutage(ErrorEvidence evidence) {
    return Optional.empty();
  }

  /**
   * Whether an error with the verdict dead-letter could still be an outage: outages can have the
   * same code, and nothing else in the error shows that the record is at fault.
   */
  default boolean mayBeDisguisedOutage(ErrorEvidence evidence) {
    return false;
  }

  /**
   * Finds the constraint, column or table that the exception names, for the failure's summary. The
   * answer must never hold a value from a record. It goes into the fingerprint, so it must stay the
   * same for an error that a release already recognises.
   */
  default Optional<String> findSchemaNames(Throwable error) {
    return Optional.empty();
  }

  /**
   * Finds other text for the failure's summary, such as a vendor's error number. It is used when no
   * reader's {@link #findSchemaNames} has an answer, and must never hold a value from a record.
   */
  default Optional<String> findFallbackDetail(Throwable error) {
    return Optional.empty();
  }

  /** The index of the write that failed in the sink's own batch, if the exception tells it. */
  default OptionalInt findFailedIndex(Throwable error) {
    return OptionalInt.empty();
  }

  /**
   * Whether this error, which the sink gave its errant-record reporter, means only that the sink
   * did not try to write the record.
   */
  default boolean meansNotAttempted(Throwable reported) {
    return false;
  }
}
