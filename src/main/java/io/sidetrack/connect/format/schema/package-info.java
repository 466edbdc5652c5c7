/**
 * Coerces parsed JSON and other loosely typed data to a Connect schema. A value that cannot be
 * coerced without loss is rejected.
 */
@NullMarked
package io.sidetrack.connect.format.schema;

import org.jspecify.annotations.NullMarked;
