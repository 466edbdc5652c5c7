/**
 * The entry points that the CLI, the console and the reprocessor call. Start at {@code DlqAdmin}.
 */
@NullMarked
package io.sidetrack.connect.triage.admin;

import org.jspecify.annotations.NullMarked;
