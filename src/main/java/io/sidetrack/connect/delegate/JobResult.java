package io.sidetrack.connect.delegate;

import org.jspecify.annotations.Nullable;

/**
 * What a job on a {@link DelegateTaskThread} returned or threw. An exception travels as a value,
 * because a future would unwrap or replace some kinds, and the verdict needs the sink's own.
 */
record JobResult<T>(@Nullable T value, @Nullable Throwable error) {}
