/**
 * Loads and runs the user's sink connector, which is called the delegate, with its converters and
 * transforms. It does for them what the worker does for a sink that is not wrapped.
 */
@NullMarked
package io.sidetrack.connect.delegate;

import org.jspecify.annotations.NullMarked;
