/** Delivers cases when they are due. */
@NullMarked
package io.sidetrack.connect.delivery.retry;

import org.jspecify.annotations.NullMarked;
