package io.sidetrack.connect.delivery.port;

import io.sidetrack.connect.letter.RecordAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The cause of a {@link StoreException} for a write of which Kafka acknowledged some records. The
 * caller leaves those records out when it writes again.
 */
public final class PartialWriteException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient Map<Integer, RecordAddress> written;

  public PartialWriteException(Map<Integer, RecordAddress> written, @Nullable Throwable cause) {
    super("Kafka acknowledged " + written.size() + " of the records", cause);
    this.written = Map.copyOf(written);
  }

  /** The address of each acknowledged record, by its index in the list that was to be written. */
  public Map<Integer, RecordAddress> written() {
    return written;
  }
}
