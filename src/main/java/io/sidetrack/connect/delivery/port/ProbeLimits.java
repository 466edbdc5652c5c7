package io.sidetrack.connect.delivery.port;

/**
 * When probing begins, and how far it looks. Users cannot set these limits. The simulation tests
 * make them small, so that a short test reaches them.
 *
 * @param possibleOutageRun how many records in a row may fail with a possible outage before the
 *     topic holds
 * @param floodRun how many records in a row the sink may refuse before later records are probed
 * @param lookAheadRecords how many source records a task buffers to choose probes from
 * @param lookAheadBytes how many bytes those records may take
 */
public record ProbeLimits(
    int possibleOutageRun, int floodRun, int lookAheadRecords, long lookAheadBytes) {
  public static final ProbeLimits STANDARD = new ProbeLimits(10, 100, 20_000, 16L << 20);
}
