package io.sidetrack.connect.format;

/** Whether the formats adapt a payload to a configured schema when they read it. */
public enum ReadMode {
  /** Read as the connector's converter does, with all of its settings. */
  AS_CONFIGURED,

  /**
   * Read what the producer wrote, so that an operator can see and correct a record that does not
   * fit the configured schema. Avro is read with the writer's schema, even under {@code
   * use.latest.version}. Plain JSON and JSON Schema records are not coerced to a schema, and their
   * numbers keep every digit.
   */
  AS_WRITTEN
}
