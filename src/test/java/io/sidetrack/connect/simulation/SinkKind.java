package io.sidetrack.connect.simulation;

/** The ways in which real sinks apply a batch and report a failure. */
enum SinkKind {
  /** Applies all of the batch, or none of it and throws, like a JDBC batch. */
  ATOMIC,
  /** Like {@link #ATOMIC}, but its error points at a record, which is not always the bad one. */
  POINTING,
  /** Applies some of the good records and then throws, like an HTTP sink. */
  PARTIAL,
  /** Reports the first failed record and skips the rest, like MongoDB's ordered bulk write. */
  REPORTING_ORDERED,
  /** Reports each failed record, even during an outage, and applies the rest. */
  REPORTING,
  /** Buffers the batch, and writes it or fails later, like Debezium or Elasticsearch. */
  DEFERRED,
  /** Now and then applies some records and asks for a rewind, like DataStax's sink. */
  REWINDING,
  /** Tells of a failure only by asking for a rewind, so that the real error is never known. */
  REWIND_ONLY,
  /** Applies the good records, reports the failed ones and then throws, like Elasticsearch. */
  REPORTING_THEN_THROWING,
  /** Confirms a batch when it chooses to, which may be after Sidetrack's timeout. */
  OWNS_OFFSETS
}
