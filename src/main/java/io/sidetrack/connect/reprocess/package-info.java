/**
 * The reprocessor, a source connector that reads a DLQ, selects and corrects dead letters, and
 * replays them into a wrapped connector or to a plain topic.
 */
@NullMarked
package io.sidetrack.connect.reprocess;

import org.jspecify.annotations.NullMarked;
