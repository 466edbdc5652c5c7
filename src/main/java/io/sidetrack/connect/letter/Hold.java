package io.sidetrack.connect.letter;

/**
 * Why a partition is not flowing.
 *
 * @param since epoch milliseconds
 * @param error the root cause, as a dead letter's header would give it
 * @param advice what the person on call can do
 */
public record Hold(long since, int task, String code, String error, String advice) {}
