/**
 * Decides whether a failed record is replayed, and with which bytes. The CLI, the console and the
 * reprocessor all ask {@link io.sidetrack.connect.triage.replay.ReplayPlanner}. Nothing here writes
 * to Kafka.
 */
@NullMarked
package io.sidetrack.connect.triage.replay;

import org.jspecify.annotations.NullMarked;
