package io.sidetrack.connect.delivery.port;

/**
 * When probing begins, and how far it looks. Users cannot set these; the simulation makes them
 * small, so that a short schedule reaches them.
 *
 * @param possibleOutageRun how many failures in a row that may be an outage hold the topic
 * @param floodRun after how many records in a row that the sink refused later ones are probed
 * @param lookAheadRecords how many source records a task keeps in hand to choose probes from
 * @param lookAheadBytes the same, in bytes
 */
public record ProbeLimits(
    int possibleOutageRun, int floodRun, int lookAheadRecords, long lookAheadBytes) {
  public static final ProbeLimits STANDARD = new ProbeLimits(10, 100, 20_000, 16L << 20);
}
