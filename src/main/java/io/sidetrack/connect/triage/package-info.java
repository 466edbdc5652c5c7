/**
 * Selects, groups and corrects records that were set aside, and asks their owner to act on them.
 * The CLI, the console and the reprocessor share it, so it neither prints nor prompts.
 */
@NullMarked
package io.sidetrack.connect.triage;

import org.jspecify.annotations.NullMarked;
