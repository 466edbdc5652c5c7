package io.sidetrack.connect.letter.journal;

import io.sidetrack.connect.letter.RecordAddress;
import org.jspecify.annotations.Nullable;

/**
 * Why a partition is not flowing. Release 0.1.0 writes none of the last three parts.
 *
 * @param since epoch milliseconds
 * @param error the root cause, as a dead letter's header would give it
 * @param advice what the person on call can do
 * @param record the record at which delivery is held, which {@code sidetrack skip} can set aside;
 *     null if no record has failed alone. It may lie in another partition than the one that is
 *     held.
 * @param fingerprint the fingerprint of the error
 * @param probes which other records were tried and what came of it, or why none was, as sentences
 */
public record Hold(
    long since,
    int task,
    String code,
    String error,
    String advice,
    @Nullable RecordAddress record,
    @Nullable String fingerprint,
    @Nullable String probes) {}
