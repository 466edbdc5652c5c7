/**
 * The formats that Sidetrack stores in Kafka. Stored records outlive a release, so each format is
 * written and read in one subpackage: {@code record} for failed records and operators' requests,
 * {@code journal} for the journal, {@code event} for events, and {@code foreign} for other tools'
 * dead letters. {@code ordering} has the ordering modes that a journal's description names.
 *
 * <p>This package holds what the formats share: a record's address and bytes, the header names, the
 * JSON mapper and the exceptions.
 */
@NullMarked
package io.sidetrack.connect.letter;

import org.jspecify.annotations.NullMarked;
