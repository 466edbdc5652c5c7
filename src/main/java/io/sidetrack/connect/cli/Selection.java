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
  private final Site site;
  private final List<Case> cases;
  private final List<Address> letters;
  private final @Nullable String originTopic;

  private Selection(
      Site site, List<Case> cases, List<Address> letters, @Nullable String originTopic) {
    this.site = site;
    this.cases = cases;
    this.letters = letters;
    this.originTopic = originTopic;
  }

  /**
   * Finds the records.
   *
   * @param remarks is told of records that the expression had no answer for
   */
  static Selection of(
      Site site, SelectionOptions options, Filter filter, Consumer<String> remarks) {
    Sieve sieve = new Sieve(filter, site.codecs());
    List<Case> cases = List.of();
    List<Address> letters = new ArrayList<>();
    Consumer<Item> keep =
        item -> {
          if (sieve.test(site.attach(item))) {
            letters.add(item.at());
          }
        };
    String topic = options.topic();
    if (topic != null) {
      site.shelves().scan(topic, options.originTopic(), keep);
    } else if (options.archived()) {
      site.shelves().readAt(site.triage().archived(), null, keep);
    } else {
      cases = site.triage().select(sieve);
    }
    String doubt = sieve.doubt();
    if (doubt != null && sieve.baffled()) {
      throw new BadInputException(doubt);
    }
    if (doubt != null) {
      remarks.accept(doubt + " They are left out.");
    }
    return new Selection(site, cases, letters, options.originTopic());
  }

  int size() {
    return cases.size() + letters.size();
  }

  /** Empty if the records are letters of a topic. */
  List<Case> cases() {
    return cases;
  }

  Selection first(int count) {
    return new Selection(
        site,
        cases.subList(0, Math.min(count, cases.size())),
        letters.subList(0, Math.min(count, letters.size())),
        originTopic);
  }

  void forEach(Consumer<Item> visitor) {
    site.shelves().read(cases, visitor);
    site.shelves().readAt(letters, originTopic, item -> visitor.accept(site.attach(item)));
  }

  List<Item> read() {
    List<Item> items = new ArrayList<>();
    forEach(items::add);
    return items;
  }
}
