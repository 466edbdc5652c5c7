/** Puts one batch at a time, splits a failed one, and routes a record that fails alone. */
@NullMarked
package io.sidetrack.connect.delivery.batch;

import org.jspecify.annotations.NullMarked;
