/** Loads and drives the user's sink, converters and transforms. */
@NullMarked
package io.sidetrack.connect.delegate;

import org.jspecify.annotations.NullMarked;
