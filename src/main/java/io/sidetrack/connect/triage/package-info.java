/**
 * What the CLI, the console and the reprocessor share to work with records that were set aside.
 * Nothing here prints or prompts.
 *
 * <p>Each subpackage uses only those that follow it in this list: {@code admin} has the entry
 * points, {@code request} sends operators' requests, {@code replay} decides what is replayed,
 * {@code query} reads the journal and the records, and {@code codec} decodes and corrects a record.
 */
@NullMarked
package io.sidetrack.connect.triage;

import org.jspecify.annotations.NullMarked;
