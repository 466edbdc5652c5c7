package io.sidetrack.connect.store;

import org.apache.kafka.connect.errors.ConnectException;

/**
 * Thrown when the journal is deleted or truncated while a task runs. The task must stop, because
 * the journal can no longer show which task owns a partition. Each owner is identified by its
 * epoch, which is an offset in the old journal, so the epochs no longer fence off former owners.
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
