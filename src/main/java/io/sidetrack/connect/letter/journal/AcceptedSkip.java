package io.sidetrack.connect.letter.journal;

import io.sidetrack.connect.letter.record.Requester;
import org.jspecify.annotations.Nullable;

/**
 * A skip request that a partition's owner has accepted and not yet finished. Either {@code slot} or
 * {@code cause} is set.
 *
 * @param slot the one record to set aside, identified by its {@linkplain
 *     JournalEntry.CaseEntry#slot slot}, which is normally its source offset
 * @param cause the fingerprint of an error. Every record that fails alone with this error is set
 *     aside.
 * @param asker who made the request
 */
public record AcceptedSkip(
    @Nullable Long slot, @Nullable String cause, @Nullable Requester asker) {}
