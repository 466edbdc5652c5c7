package io.sidetrack.connect.bench;

import java.util.Map;

/** A sink and the place that it writes to. It serves one run at a time. */
interface Target extends AutoCloseable {
  String name();

  /** Makes an empty place for the topic's orders, and gives the unwrapped sink's config. */
  Map<String, String> prepare(String topic);

  /** Cheap enough to ask every few milliseconds. */
  boolean hasAtLeast(long rows);

  long rows();

  /** Starts or stops refusing the first order, with SQLState 23514. */
  default void refuseFirst(boolean refuse) {
    throw new UnsupportedOperationException(name());
  }

  @Override
  default void close() {}
}
