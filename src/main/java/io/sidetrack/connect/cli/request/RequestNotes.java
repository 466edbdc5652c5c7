package io.sidetrack.connect.cli.request;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.cli.output.HistoryText;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest.Action;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.text.SuggestedCommands;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.JournalView;
import io.sidetrack.connect.triage.query.UnblockedCases;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What an operator should know about other people's requests and other records, before confirming a
 * command.
 */
public final class RequestNotes {
  private static final int CASES_NAMED = 5;

  private RequestNotes() {}

  /** The sentences for this action on these cases; none if it affects nothing else. */
  public static List<String> of(Action action, List<CaseSummary> cases, JournalView journal) {
    List<String> notes = new ArrayList<>();
    List<CaseSummary> requested = cases.stream().filter(CaseSummary::hasPendingRequest).toList();
    requested.stream().limit(CASES_NAMED).forEach(c -> notes.add(describePending(action, c)));
    if (requested.size() > CASES_NAMED) {
      notes.add(
          "So it is with "
              + HumanFormat.countWithNoun(requested.size() - CASES_NAMED, "more case")
              + ".");
    }
    requested.stream()
        .filter(c -> c.requestEndedBy(action) == null && !c.isReplayUnderWay())
        .findFirst()
        .ifPresent(
            c ->
                notes.add(
                    "To put this %s in a pending request's place, add --replace. To take that request back, run: %s"
                        .formatted(
                            action,
                            SuggestedCommands.withdraw(
                                journal.connector().name(), c.id().toString()))));
    List<RecordAddress> beingRetried =
        cases.stream()
            .filter(c -> c.isInReplayTopic() && !c.isReplayUnderWay())
            .map(CaseSummary::id)
            .toList();
    if (action != Action.WITHDRAW && !beingRetried.isEmpty()) {
      notes.add(
          "A try of %s is already in the replay topic. The %s is carried out only if that try fails."
              .formatted(CommaLists.joinFirst(CASES_NAMED, beingRetried), action));
    }
    if (action == Action.DISCARD || action == Action.RELEASE) {
      List<CaseSummary> accepted =
          cases.stream().filter(c -> c.refusalReason(action, false) == null).toList();
      UnblockedCases unblocked = UnblockedCases.without(accepted, journal);
      if (unblocked.total() > 0) {
        notes.add(describeUnblocked(action, unblocked));
      }
    }
    return notes;
  }

  /** Why the requests to a connector in buffered mode take long; empty for any other connector. */
  public static Optional<String> aboutSinksCommits(JournalView journal) {
    if (!journal.connector().description().hasReplayTopic()) {
      return Optional.empty();
    }
    return Optional.of(
        "In buffered mode an outcome can take two of the sink's commits. "
            + journal
                .sinkCommitsWithin()
                .map(
                    within ->
                        "Each can take %s. To wait for the outcome next time, add --wait %dm."
                            .formatted(
                                HumanFormat.duration(within),
                                within.multipliedBy(2).toMinutes() + 2))
                .orElse("This sink may not commit until more records come."));
  }

  private static String describePending(Action action, CaseSummary c) {
    OpenCase.Note pending = requireNonNull(c.pendingRequest());
    String effect = action == Action.WITHDRAW ? "this withdraws the" : "this replaces the";
    return "%s: %s pending %s, %s"
        .formatted(
            c.id(),
            c.requestEndedBy(action) == null || c.isReplayUnderWay() ? "it has a" : effect,
            pending.action(),
            HistoryText.describeAsker(pending.asker()));
  }

  private static String describeUnblocked(Action action, UnblockedCases unblocked) {
    return "After the %s, %s will go ahead to the sink%s: %s%s."
        .formatted(
            action,
            HumanFormat.countWithNoun(unblocked.total(), "waiting record"),
            unblocked.tombstones() == 0
                ? ""
                : ", with "
                    + HumanFormat.countWithNoun(unblocked.tombstones(), "tombstone")
                    + " among them",
            CommaLists.joinFirst(CASES_NAMED, unblocked.examples()),
            unblocked.total() > unblocked.examples().size() ? " and more" : "");
  }
}
