package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.triage.Case;
import io.sidetrack.connect.triage.Filter;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** A request that needs an open case, and not its bytes: a discard or a release. */
abstract class CaseCommand extends RequestCommand {
  private final Request.Action action;

  CaseCommand(Request.Action action) {
    super(action);
    this.action = action;
  }

  @Override
  final Filter validateOptions(Filter filter) {
    if (selectionOptions.topic() != null || selectionOptions.archived()) {
      throw new BadInputException(
          "Only an open case takes a " + action + ", so leave out --topic and --archived.");
    }
    return filter;
  }

  @Override
  final Plan createPlan(Site context, Selection selection, Filter filter) {
    return new Plan() {
      @Override
      public int size() {
        return selection.size();
      }

      @Override
      public void sample(int count, Consumer<Step> visitor) {
        selection.first(count).cases().forEach(c -> visitor.accept(stepFor(c)));
      }

      @Override
      public void forEach(Consumer<Step> visitor) {
        Set<Address> unseen = new HashSet<>(filter.ids());
        for (Case c : selection.cases()) {
          unseen.remove(c.id());
          visitor.accept(stepFor(c));
        }
        unseen.forEach(id -> visitor.accept(Step.Skip.unmatched(id)));
      }
    };
  }

  private Step stepFor(Case c) {
    String objection = c.refusalReason(action, false);
    return objection == null ? new Step.Ask(action, c) : Step.Skip.refused(c.id(), objection);
  }
}
