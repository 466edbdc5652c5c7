package io.sidetrack.connect.triage.health;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/**
 * The state of a connector or of one of its tasks. The constants are in order of precedence: a
 * connector is in the last state that any of its tasks is in.
 */
public enum DeliveryState {
  /** No record waits, and none has come lately. */
  IDLE,
  FLOWING,
  /** Records move, but too slowly, or not in every partition. */
  BEHIND,
  /** The source's offsets cannot be read. */
  UNKNOWN,
  /** The task has not joined the consumer group or claimed its partitions yet. */
  STARTING,
  /** Records wait and nothing moves. In Kafka, a paused connector looks the same. */
  STALLED,
  /** The task is in the consumer group, but does not claim its partitions. */
  UNCLAIMED,
  HOLDING,
  /** Some of the connector's tasks run and others do not, for an unknown reason. */
  DEGRADED,
  /** It is not in the consumer group, for an unknown reason. */
  NOT_RUNNING,
  PAUSED,
  STOPPED,
  FAILED,
  /** The connector is still wrapped, but keeps its state in another journal. */
  REPLACED,
  UNWRAPPED,
  DELETED;

  /** Whether nothing is wrong. */
  public boolean isHealthy() {
    return this == IDLE || this == FLOWING;
  }

  /** Whether the journal belongs to no wrapped connector any more. */
  public boolean isRetired() {
    return this == REPLACED || this == UNWRAPPED || this == DELETED;
  }

  /**
   * The words that follow "is" in a sentence.
   *
   * @param knownToConnect false if only Kafka was asked, in which some states look alike
   */
  public String describe(boolean knownToConnect) {
    return switch (this) {
      case STALLED -> knownToConnect ? "stalled" : "paused or stalled";
      case UNCLAIMED -> knownToConnect ? "held at start" : "held at start or unwrapped";
      case UNKNOWN -> "in an unknown state";
      case DEGRADED -> "missing a task";
      default -> toString().replace('-', ' ');
    };
  }

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
