package io.sidetrack.connect.store;

import org.apache.kafka.connect.errors.ConnectException;

/**
 * Thrown when the journal is deleted or truncated while a task runs. The task must stop, because
 * its epochs are offsets in the old journal and no longer fence other tasks.
 */
public final class JournalLostException extends ConnectException {
  private static final long serialVersionUID = 1L;

  public JournalLostException(String journal) {
    super(
        "The journal "
            + journal
            + " was deleted or truncated while the connector ran. Restart the connector"
            + " to continue with what is left of the journal. If cases were lost with it, their records are still in the retry topics and the DLQ.");
  }
}
