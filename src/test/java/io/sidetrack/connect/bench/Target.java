package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.ConnectorConfigs;
import java.util.Map;

/** A sink and the place that it writes to. It serves one run at a time. */
interface Target extends AutoCloseable {
  String name();

  /**
   * Creates an empty table or collection for the topic's orders, and returns the unwrapped sink's
   * config.
   */
  Map<String, String> prepare(String topic);

  /** The config of the connector of this name that wraps the sink. */
  default Map<String, String> wrap(Map<String, String> plain, Broker broker, String name) {
    return ConnectorConfigs.wrap(plain, broker);
  }

  /** Whether that many rows have arrived. It is cheap enough to call every few milliseconds. */
  boolean hasAtLeast(long rows);

  long rows();

  /** Starts or stops refusing the first order, with SQLState 23514. */
  default void refuseFirst(boolean refuse) {
    throw new UnsupportedOperationException(name());
  }

  @Override
  default void close() {}
}
