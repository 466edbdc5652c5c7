package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.triage.Case;
import io.sidetrack.connect.triage.Filter;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.Sieve;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The records that a command is about: open cases, or letters of a topic. It holds only where they
 * lie, and reads their bytes each time it is walked.
 */
final class Selection {
  private final Site context;
  private final List<Case> cases;
  private final List<Address> positions;
  private final @Nullable String originTopic;

  private Selection(
      Site context, List<Case> cases, List<Address> letters, @Nullable String originTopic) {
    this.context = context;
    this.cases = cases;
    this.positions = letters;
    this.originTopic = originTopic;
  }

  /**
   * Finds the records.
   *
   * @param remarks is told of records that the expression had no answer for
   */
  static Selection select(
      Site context, SelectionOptions options, Filter filter, Consumer<String> remarks) {
    Sieve evaluator = new Sieve(filter, context.codecs());
    List<Case> cases = List.of();
    List<Address> letters = new ArrayList<>();
    Consumer<Item> keep =
        stored -> {
          if (evaluator.test(context.withOpenCase(stored))) {
            letters.add(stored.location());
          }
        };
    String topic = options.topic();
    if (topic != null) {
      context.recordReader().scan(topic, options.originTopic(), keep);
    } else if (options.archived()) {
      context.recordReader().readAt(context.admin().findArchived(), null, keep);
    } else {
      cases = context.admin().select(evaluator);
    }
    String doubt = evaluator.describeErrors();
    if (doubt != null && evaluator.failedForEveryRecord()) {
      throw new BadInputException(doubt);
    }
    if (doubt != null) {
      remarks.accept(doubt + " They are left out.");
    }
    return new Selection(context, cases, letters, options.originTopic());
  }

  int size() {
    return cases.size() + positions.size();
  }

  /** Empty if the records are letters of a topic. */
  List<Case> cases() {
    return cases;
  }

  Selection first(int count) {
    return new Selection(
        context,
        cases.subList(0, Math.min(count, cases.size())),
        positions.subList(0, Math.min(count, positions.size())),
        originTopic);
  }

  void forEach(Consumer<Item> visitor) {
    context.recordReader().read(cases, visitor);
    context
        .recordReader()
        .readAt(positions, originTopic, stored -> visitor.accept(context.withOpenCase(stored)));
  }

  List<Item> readAll() {
    List<Item> items = new ArrayList<>();
    forEach(items::add);
    return items;
  }
}
