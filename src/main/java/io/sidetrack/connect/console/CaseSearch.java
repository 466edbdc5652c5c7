package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.FilterEvaluator;
import io.sidetrack.connect.triage.query.RecordFilter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The search criteria for the list of cases. Each of them is optional.
 *
 * @param q text to find
 * @param where a CEL condition
 */
record CaseSearch(
    @Nullable String state, @Nullable String cause, @Nullable String q, @Nullable String where) {
  private static final int FIRST_READ_SIZE = 1000;

  /** How long to go on counting matches once the page is full. */
  private static final Duration COUNTING_TIME = Duration.ofMillis(200);

  /**
   * A page of matches.
   *
   * @param evaluationErrors a warning that the CEL condition could not be evaluated for some
   *     records
   * @param hints what to type in place of comparisons that cannot be meant
   */
  record Result(Page<CaseSummary> cases, @Nullable String evaluationErrors, List<String> hints) {}

  /**
   * The record that the search text names, whether its case is open or closed. People often paste
   * ids from notifications. Other text of the same form may be a key or a header.
   */
  Optional<RecordAddress> searchedId(DlqAdmin dlqAdmin) {
    return Optional.ofNullable(q)
        .map(String::strip)
        .filter(RecordFilter::isId)
        .map(RecordAddress::parse)
        .filter(
            id ->
                dlqAdmin.connector().subscribesTo(id.topic())
                    || !dlqAdmin.journal().findCases(id).isEmpty());
  }

  RecordFilter toFilter(DlqAdmin dlqAdmin) {
    return searchedId(dlqAdmin)
        .map(id -> RecordFilter.ALL.withIds(Set.of(id)))
        .orElseGet(() -> RecordFilter.ALL.withText(requireNonNullElse(q, "")))
        .withStates(
            state == null
                ? Set.of(OpenCase.State.values())
                : Set.of(RequestParams.parseEnum(OpenCase.State.values(), "state", state)))
        .withCauses(cause == null ? Set.of() : Set.of(cause))
        .withWhere(where == null ? null : RecordFilter.compileCondition(where));
  }

  /**
   * Finds one page of matches. If the criteria need the records' bytes, it reads the records in
   * growing batches. It stops early once it has filled the page, knows that another page follows,
   * and has used up {@link #COUNTING_TIME}.
   */
  Result find(DlqAdmin dlqAdmin, int page) {
    RecordFilter filter = toFilter(dlqAdmin);
    FilterEvaluator evaluator = new FilterEvaluator(filter, dlqAdmin.codecs());
    List<CaseSummary> candidates = evaluator.selectCandidates(dlqAdmin.journal());
    if (!filter.needsBytes()) {
      return new Result(Page.of(candidates, page, true), null, List.of());
    }
    List<CaseSummary> matches = new ArrayList<>();
    Instant deadline = Instant.now().plus(COUNTING_TIME);
    int read = 0;
    while (read < candidates.size()
        && (matches.size() <= page * Page.SIZE || Instant.now().isBefore(deadline))) {
      int until = Math.min(candidates.size(), Math.max(FIRST_READ_SIZE, 2 * read));
      dlqAdmin
          .recordReader()
          .read(
              candidates.subList(read, until),
              stored -> {
                if (evaluator.test(stored)) {
                  matches.add(requireNonNull(stored.openCase()));
                }
              });
      read = until;
    }
    return new Result(
        Page.of(matches, page, read == candidates.size()),
        evaluator.describeErrors(),
        evaluator.hints());
  }
}
