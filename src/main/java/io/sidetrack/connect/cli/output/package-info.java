/**
 * Formats records, holds and status as text for people and as JSON for scripts. Scripts rely on the
 * JSON field names, so those must not change.
 */
@NullMarked
package io.sidetrack.connect.cli.output;

import org.jspecify.annotations.NullMarked;
