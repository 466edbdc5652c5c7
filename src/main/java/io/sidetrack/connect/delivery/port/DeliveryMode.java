package io.sidetrack.connect.delivery.port;

import java.util.Locale;

/** The values of {@code sidetrack.mode}. */
public enum DeliveryMode {
  /** The sink confirms each batch before it gets the next. */
  CONFIRMED,
  /** The sink keeps its own offsets, and commits records when it chooses. */
  BUFFERED;

  public static final String KEY = "sidetrack.mode";

  /** The topic through which retries and replays reach the sink in buffered mode. */
  public static String replayTopicOf(String topicPrefix) {
    return topicPrefix + "-replay";
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
