/**
 * Tries the configured formats in order. {@code FormatChain} serves the fallback converter, and
 * {@code RecordCodec} serves the CLI, the console and the reprocessor.
 */
@NullMarked
package io.sidetrack.connect.format.chain;

import org.jspecify.annotations.NullMarked;
