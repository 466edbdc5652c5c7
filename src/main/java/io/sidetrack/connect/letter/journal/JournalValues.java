package io.sidetrack.connect.letter.journal;

import java.util.Arrays;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Checks that parsed JSON has the fields that the journal's readers rely on. Any JSON object parses
 * as any of these types, because unknown fields are ignored and missing ones become null.
 */
final class JournalValues {
  private static final Pattern FINGERPRINT = Pattern.compile("\\p{XDigit}{1,8}");

  private JournalValues() {}

  static boolean isComplete(OpenCase c) {

    return c.state() != null
        && c.at() != null
        && (c.fingerprint() == null || isFingerprint(c.fingerprint()))
        && (c.probed() == null || isFingerprint(c.probed().fingerprint()))
        && (c.note() == null || isComplete(c.note()))
        && (c.replay() == null || isComplete(c.replay()))
        && (c.cancellation() == null || c.cancellation().at() != null);
  }

  private static boolean isComplete(OpenCase.Note note) {
    return allPresent(note.action(), note.at());
  }

  private static boolean isComplete(OpenCase.UntriedReplay replay) {
    OpenCase.BeforeReplay before = replay.before();
    return replay.request() != null
        && isComplete(replay.request())
        && (before == null || allPresent(before.state(), before.at()));
  }

  static boolean isComplete(JournalEntry.Progress progress) {
    return progress.topicId() != null
        && (progress.skips() == null || progress.skips().stream().allMatch(Objects::nonNull));
  }

  static boolean isComplete(JournalEntry.Permit permit) {
    return permit.origin() != null;
  }

  static boolean isComplete(ReplayAttempt attempt) {
    ReplayAttempt.SinkError error = attempt.error();
    return allPresent(attempt.origin(), attempt.state())
        && (error == null
            ? attempt.state() != ReplayAttempt.State.FAILED
            : allPresent(
                error.verdict(),
                error.trait(),
                error.ambiguity(),
                error.failure(),
                error.advice()));
  }

  static boolean isComplete(Hold hold) {
    return allPresent(hold.code(), hold.error(), hold.advice());
  }

  static boolean isComplete(ConnectorDescription d) {
    return allPresent(
            d.connector(),
            d.group(),
            d.topics(),
            d.retryTopics(),
            d.dlqTopic(),
            d.eventsTopic(),
            d.ordering(),
            d.formats())
        && d.partitions() > 0
        && !d.retryTopics().isEmpty();
  }

  private static boolean isFingerprint(@Nullable String text) {
    return text != null && FINGERPRINT.matcher(text).matches();
  }

  private static boolean allPresent(@Nullable Object... fields) {
    return Arrays.stream(fields).allMatch(Objects::nonNull);
  }
}
