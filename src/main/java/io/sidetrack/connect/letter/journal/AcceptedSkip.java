package io.sidetrack.connect.letter.journal;

import io.sidetrack.connect.letter.record.Requester;
import org.jspecify.annotations.Nullable;

/**
 * A skip request that a partition's owner has accepted and not finished. It names either one record
 * or one cause.
 *
 * @param slot the {@linkplain JournalEntry.CaseEntry#slot slot} of the record to set aside
 * @param cause the fingerprint of the error for which every record is set aside
 */
public record AcceptedSkip(
    @Nullable Long slot, @Nullable String cause, @Nullable Requester asker) {}
