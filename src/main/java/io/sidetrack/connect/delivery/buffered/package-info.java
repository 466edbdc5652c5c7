/**
 * Delivers records to a sink that keeps its own offsets, under {@code sidetrack.mode=buffered}.
 * Retries and replays reach such a sink through the replay topic.
 */
@NullMarked
package io.sidetrack.connect.delivery.buffered;

import org.jspecify.annotations.NullMarked;
