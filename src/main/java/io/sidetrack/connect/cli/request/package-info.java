/**
 * The plan of a command that sends requests (replay, discard, release or skip), the preview of that
 * plan, and the report of its results.
 */
@NullMarked
package io.sidetrack.connect.cli.request;

import org.jspecify.annotations.NullMarked;
