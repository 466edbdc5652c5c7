package io.sidetrack.connect.delivery.source;

import io.sidetrack.connect.delivery.batch.SourceTopic;
import io.sidetrack.connect.delivery.port.StoreException;
import org.jspecify.annotations.Nullable;

/** A topic of which the task has a partition, as the task's event loop sees it in either mode. */
public interface AssignedTopic<R> {
  SourceTopic<R> topic();

  SkipRequestHandler<R> skips();

  /** Ends each hold whose records have been delivered, set aside or revoked. */
  void endFinishedHolds();

  /** Why Kafka refuses a read or a write that concerns this topic, or null if it refuses none. */
  @Nullable StoreException storeError();
}
