/**
 * Reads a wrapped connector's journal, events, retry topics and DLQs, and selects and counts what
 * it finds there. Nothing here writes to Kafka.
 */
@NullMarked
package io.sidetrack.connect.triage.query;

import org.jspecify.annotations.NullMarked;
