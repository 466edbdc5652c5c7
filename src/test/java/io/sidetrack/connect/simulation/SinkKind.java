package io.sidetrack.connect.simulation;

/** The ways in which real sinks take a batch and show a failure. */
enum SinkKind {
  /** All or nothing, then it throws: a JDBC batch. */
  ATOMIC,
  /** The same, and its error points at a record, though not always the right one. */
  POINTING,
  /** It applies what it can, in any order of keys, then throws: HTTP. */
  PARTIAL,
  /** It names the first failure and skips the rest: MongoDB's ordered bulk write. */
  REPORTING_ORDERED,
  /** It names each failure, during an outage too, and applies the rest. */
  REPORTING,
  /** It buffers, and writes or fails later: Debezium, Elasticsearch. */
  DEFERRED,
  /** Now and then it applies some records and asks for a rewind: DataStax. */
  REWINDING,
  /** It confirms when it chooses, which may be after the timeout. */
  OWNS_OFFSETS
}
