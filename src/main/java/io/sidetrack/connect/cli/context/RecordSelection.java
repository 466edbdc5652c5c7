package io.sidetrack.connect.cli.context;

import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.option.SelectionOptions;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.FilterEvaluator;
import io.sidetrack.connect.triage.query.RecordFilter;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.UnmarkedEdits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The records that a command acts on: either a connector's open cases, or the dead letters of a
 * topic. To save memory it keeps only their positions, and reads the records from Kafka again each
 * time it is iterated.
 */
public final class RecordSelection {
  private static final Logger log = LoggerFactory.getLogger(RecordSelection.class);

  private final CommandContext context;
  private final List<CaseSummary> cases;
  private final List<RecordAddress> positions;
  private final @Nullable String originTopic;
  private final UnaryOperator<StoredRecord> markIfEdited;

  private RecordSelection(
      CommandContext context,
      List<CaseSummary> cases,
      List<RecordAddress> positions,
      @Nullable String originTopic,
      UnaryOperator<StoredRecord> markIfEdited) {
    this.markIfEdited = markIfEdited;
    this.context = context;
    this.cases = cases;
    this.positions = positions;
    this.originTopic = originTopic;
  }

  /** Selects these open cases, and the dead letters at these addresses. */
  public static RecordSelection of(
      CommandContext context, List<CaseSummary> cases, List<RecordAddress> letters) {
    return new RecordSelection(context, cases, letters, null, UnaryOperator.identity());
  }

  /**
   * Finds the records that match the filter.
   *
   * @param notes receives a warning if {@code --where} could not be evaluated for some records
   * @throws BadInputException if {@code --where} could not be evaluated for any record
   */
  public static RecordSelection select(
      CommandContext context,
      SelectionOptions options,
      RecordFilter filter,
      Consumer<String> notes) {
    FilterEvaluator evaluator = new FilterEvaluator(filter, context.codecs());
    List<CaseSummary> cases = List.of();
    List<RecordAddress> positions = new ArrayList<>();
    Consumer<StoredRecord> keepIfMatching =
        stored -> {
          if (evaluator.test(context.withOpenCase(stored))) {
            positions.add(stored.location());
          }
        };
    String topic = options.topic();
    if (topic != null) {
      context.recordReader().scan(topic, options.originTopic(), keepIfMatching);
    } else if (options.archived()) {
      context.recordReader().readAt(context.admin().findArchived(), null, keepIfMatching);
    } else {
      cases = context.admin().selectCases(evaluator);
    }
    log.debug(
        "The filter matches {} open cases and {} dead letters read from a DLQ",
        cases.size(),
        positions.size());
    evaluator.hints().forEach(notes);
    String evaluationErrors = evaluator.describeErrors();
    if (evaluationErrors != null && evaluator.failedForEveryRecord()) {
      throw new BadInputException(evaluationErrors);
    }
    if (evaluationErrors != null) {
      notes.accept(evaluationErrors + " They are left out.");
    }
    return new RecordSelection(
        context, cases, positions, options.originTopic(), UnaryOperator.identity());
  }

  public int size() {
    return cases.size() + positions.size();
  }

  /** The selected open cases. The list is empty with {@code --topic} or {@code --archived}. */
  public List<CaseSummary> cases() {
    return cases;
  }

  /** The same selection, with these open cases in place of its own. */
  public RecordSelection withCases(List<CaseSummary> others) {
    return new RecordSelection(context, others, positions, originTopic, markIfEdited);
  }

  /**
   * The selection for a restore. Each edited record has its original, even if it is not marked as
   * edited. A closed case is included only if the filter names its id, and Kafka holds its
   * original.
   *
   * @param notes receives a sentence for each closed case that is included
   */
  public RecordSelection forRestore(RecordFilter filter, Consumer<String> notes) {
    DlqAdmin admin = context.admin();
    Set<RecordAddress> closed = new HashSet<>(filter.ids());
    closed.removeIf(id -> !admin.journal().findCases(id).isEmpty());
    FilterEvaluator evaluator = new FilterEvaluator(filter, context.codecs());
    List<StoredRecord> originals = new ArrayList<>();
    Map<RecordAddress, List<Event>> histories =
        closed.isEmpty() ? Map.of() : admin.readHistories(closed, 0);
    histories.forEach(
        (id, history) -> {
          StoredRecord original = admin.readVersions(id, history).original();
          if (original != null && evaluator.test(original)) {
            originals.add(original);
            history.stream()
                .filter(event -> event.outcome() != null)
                .reduce((earlier, later) -> later)
                .ifPresent(
                    closing ->
                        notes.accept(
                            id
                                + " has closed as "
                                + closing.outcome()
                                + ". Its original is replayed as a new case."));
          }
        });
    originals.sort(Comparator.comparingLong(stored -> stored.id().offset()));
    return new RecordSelection(
        context,
        cases,
        originals.stream().map(StoredRecord::location).toList(),
        originTopic,
        new UnmarkedEdits(context.recordReader(), cases, ids -> admin.readHistories(ids, 0)));
  }

  public RecordSelection first(int count) {
    return new RecordSelection(
        context,
        cases.subList(0, Math.min(count, cases.size())),
        positions.subList(0, Math.min(count, positions.size())),
        originTopic,
        markIfEdited);
  }

  public void forEach(Consumer<StoredRecord> visitor) {
    context.recordReader().read(cases, stored -> visitor.accept(markIfEdited.apply(stored)));
    context
        .recordReader()
        .readAt(positions, originTopic, stored -> visitor.accept(context.withOpenCase(stored)));
  }

  public List<StoredRecord> readAll() {
    List<StoredRecord> records = new ArrayList<>();
    forEach(records::add);
    return records;
  }
}
