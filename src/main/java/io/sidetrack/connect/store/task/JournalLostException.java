package io.sidetrack.connect.store.task;

import org.apache.kafka.connect.errors.ConnectException;

/** The journal was deleted or cut short under a running task, whose stamps now mean nothing. */
final class JournalLostException extends ConnectException {
  private static final long serialVersionUID = 1L;

  JournalLostException(String journal) {
    super(
        "The journal "
            + journal
            + " was deleted or cut short while the connector ran. Restart the connector"
            + " to go on with what is left. The records of any cases that it forgot are still in the retry topics and the DLQ.");
  }
}
