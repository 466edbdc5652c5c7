/**
 * The records in the retry topics and the DLQ: failed records and operators' requests. Each is
 * stored as the original key, value and headers, followed by Sidetrack's own headers.
 */
@NullMarked
package io.sidetrack.connect.letter.record;

import org.jspecify.annotations.NullMarked;
